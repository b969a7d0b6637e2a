//! A connection's way into a room.
//!
//! A join is checked against its token ([`vetting`]), may wait for that token's key ([`key_waits`]), is put to
//! the studio's backend ([`screening`]), is looked up in the directory ([`routing`]), waits for its turn
//! ([`line`](mod@line)), and then enters a room here ([`entry`]). Each of the waits is a part that holds only its own
//! queue, and [`Lobby`] moves a join from one to the next.

mod attempts;
mod entry;
mod key_waits;
mod line;
mod listings;
mod pipeline;
mod routing;
mod screening;
mod vetting;

pub(crate) use self::pipeline::Lobby;
pub(crate) use self::vetting::check_may_list;
