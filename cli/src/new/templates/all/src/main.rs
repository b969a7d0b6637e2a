//! The server, with `client`, `loadtest`, `determinism`, `replay` and Tickwire's other commands.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tickwire::run(my_game::games())
}
