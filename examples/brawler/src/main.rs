//! The server, with `client`, `prediction`, `loadtest` and Tickwire's other commands.

fn main() -> std::process::ExitCode {
    tickwire::run(tickwire::Games::new().with::<brawler::Brawler>())
}
