//! One room: who is in it, what they have been told, and the match that they play.
//!
//! A [`Room`] is a few parts that each own their state: the roster, the reliable log, the match, the roll call
//! and the saver. The functions in [`flow`] take a room through one event, such as a join or a tick. They do
//! no I/O, and put what the world should learn into the effects of their [`RoomContext`].

mod computer;
mod context;
mod entrant;
mod fault;
mod feed;
pub(crate) mod flow;
mod member;
mod occupant;
mod play;
mod recovery;
mod reliable_log;
mod roster;
mod saved;
mod saver;
mod spec;
mod state;
mod vacancy;
pub(crate) mod waiting;

pub(crate) use self::context::{Resources, RoomContext};
pub(crate) use self::entrant::Entrant;
pub(crate) use self::fault::RoomFault;
pub(crate) use self::member::{ClientInfo, Wish};
pub use self::recovery::{RecoveredRoom, RecoveryError};
pub(crate) use self::spec::{RoomSpec, code_name, queue_name};
pub(crate) use self::state::Room;
pub(crate) use self::vacancy::{has_vacancy, held_for};
