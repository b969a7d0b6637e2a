//! Replication: how a client in `snapshots` sync gets the server's entities over a link that loses,
//! repeats and reorders packets.
//!
//! ```text
//! game ──publish──▶ Table ──▶ Sender ── datagrams ──▶ Replica ──sample──▶ screen
//!               one a room   one a client ◀── acks ──
//! ```
//!
//! | Word | Meaning |
//! |---|---|
//! | Group | Fields of an entity that are sent together, and to the same clients |
//! | Version | A group's values from some tick on |
//! | Delta | A moving group's version, as its difference from the one before |
//! | Slot | An entity's small number on the wire. One slot holds different entities in turn |
//! | Record | What a packet says about one slot: a spawn, a new version of one group, or a despawn |
//! | Snapshot | The records that one client is sent for one tick, in one packet or several |
//!
//! The room's [`Table`] encodes each version once, however many clients there are. A client's [`Sender`]
//! copies the bits of the versions that this client lacks. The client's [`Replica`] applies them, and
//! interpolates between them to draw. A full snapshot is just what a sender writes for a client that has
//! nothing.
//!
//! A snapshot only ever carries the versions current at its tick, so that tick orders them: the replica
//! keeps, per slot and group, the tick of the last snapshot that it took, and ignores anything older. This
//! also separates the entities that use one slot in turn. So each packet can be used alone, in any order.
//!
//! # The sender
//!
//! A lost packet is never sent again as it was, because its values are old by then. The sender keeps a bit
//! for each group that the client lacks, and a list of what each packet in flight carried. An ack clears
//! those bits. A packet that the ack skips makes them due again, and the *current* versions go out. This is
//! the "most recent state" delivery of Frohnmayer and Gift's *The TRIBES Engine Networking Model*. Quake 3
//! sends a delta from the last acknowledged snapshot instead, which has to be encoded for each client. Here a
//! version has one delta, for the clients that have acknowledged the version before. All others get it whole.
//!
//! # Dead reckoning
//!
//! A field can name another as its [rate](crate::Field::rate), as a position names its velocity. The client
//! extrapolates from the last version. The table runs the same integer arithmetic, and makes a new version
//! only when the truth has left the field's [tolerance](crate::Field::tolerance). A bullet in straight flight
//! costs one record for its whole life, and a ball in free fall no more. Dead reckoning with an error
//! threshold comes from military simulators (IEEE 1278.1, Distributed Interactive Simulation). Its price is
//! that a client may be wrong by the tolerance.
//!
//! # Interest and priority
//!
//! A client is sent the entities within its [`Focus`], its own, and those with no position. This is area of
//! interest filtering, which TRIBES calls scoping. An entity leaves the circle a little farther out than it
//! enters, so that one on the edge is not spawned and despawned on every tick.
//!
//! When more is due than fits a packet, each waiting slot adds its weight to a sum. The highest sums go
//! first, and start again from zero. A near or important entity is so sent more often, and none waits for
//! ever. This is the priority accumulator of Glenn Fiedler's *State Synchronization*. The entities that a
//! client predicts go before all others, in every snapshot until they are acknowledged.
//!
//! # The order of calls
//!
//! On the server, for each snapshot: [`Table::update`], then for each client [`Sender::observe`], and
//! [`Sender::write`] for as many packets as its link has room for. Give each ack to [`Sender::handle_ack`]
//! when it comes. On a client: [`Replica::apply`] for each packet, and for each frame that it draws
//! [`Replica::play_to`] and [`Replica::sample`].

mod bits_by_kind;
mod cadence;
mod generation;
mod history;
mod id_map;
mod in_flight;
mod interest;
mod record;
mod replica;
mod send_queue;
mod sender;
mod slots;
mod table;
mod table_slot;
mod version;

pub use bits_by_kind::{KindBits, SnapshotBits};
pub use cadence::Cadence;
pub use generation::{Generation, GenerationTracker};
pub use replica::{Applied, Replica};
pub use sender::{PacketOptions, Sender};
pub use table::{MAX_ENTITIES, PublishError, Table};

pub use crate::blend::{Gap, blend, wrap_angle};
pub use crate::viewer::{Focus, Viewer};
