//! The `tickwire` command, with the bundled games.

use std::process::ExitCode;

use tickwire_sim::Games;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    tickwire::run(
        Games::new()
            .with::<tickwire_drones::Drones>()
            .with::<tickwire_fruit::FruitMerge>()
            .with::<tickwire_board::TicTacToe>()
            .with::<tickwire_board::Gomoku>(),
    )
}
