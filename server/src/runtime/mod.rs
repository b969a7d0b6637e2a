//! The server's threads: how they are started, wired together and stopped. Nothing else imports this module.
//!
//! | Thread | How many | Job |
//! |---|---|---|
//! | `shard` | `threads` | One UDP port, its connections and its rooms. It never waits for a disk or a peer |
//! | `storage` | One for each shard | Waits for the store on that shard's behalf |
//! | `tasks` | One | tokio: the page, WebSockets, the admin API and the backend's hooks |
//! | `archive`, `pruner` | One each | Write match files, and delete old ones |
//! | `computer` | A few | Computer players' searches |
//! | `inspector` | One for each open page | Its clients, and its pictures |
//! | `watchdog` | One | Finds a thread that is stuck in a game's code |

mod listeners;
mod port;
mod restart;
mod server;
mod service;
mod shard;
mod signals;
mod startup;
mod watchdog;

pub use self::listeners::dialable;
pub use self::server::Server;
pub use self::service::Service;
pub use self::signals::serve;
