//! The `tickwire` command, with the bundled games.

use std::process::ExitCode;

use tickwire::{Page, Service};
use tickwire_sim::Games;

const PAGE: Page = Page::from_gzipped(include!(concat!(env!("OUT_DIR"), "/page.rs")));

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let games = Games::new()
        .with::<tickwire_drones::Drones>()
        .with::<tickwire_fruit::FruitMerge>()
        .with::<tickwire_board::TicTacToe>()
        .with::<tickwire_board::Gomoku>();
    tickwire::run(Service::new(games).page(PAGE))
}
