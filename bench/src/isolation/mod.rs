//! What one room, one client or too many of them can do to the other rooms of a server.

mod figure;
mod games;
mod hang;
mod honest;
mod neighbours;
mod overload;
mod slow;
mod squeeze;
mod strangers;
mod visitor;

pub use self::games::games;
pub use self::hang::run as hang;
pub use self::neighbours::{names as neighbour_names, run as neighbours};
pub use self::overload::run as overload;
pub use self::slow::run as slow;
pub use self::squeeze::run as squeeze;
