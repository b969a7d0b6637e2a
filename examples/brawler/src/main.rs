//! The server, with `client`, `prediction`, `loadtest` and Tickwire's other commands.

use brawler::Brawler;

fn main() -> std::process::ExitCode {
    tickwire::run(tickwire::Games::new().with::<Brawler>().describe_events::<Brawler>())
}
