//! The `tickwire` command, with the bundled games.

use std::process::ExitCode;

use tickwire_sim::Games;

fn main() -> ExitCode {
    tickwire::run(Games::new().with::<tickwire_drones::Drones>())
}
