//! The specimen's server, and its `types`.

use tickwire_test_rules::Specimen;

fn main() -> std::process::ExitCode {
    tickwire::run(tickwire::Games::new().describe_events::<Specimen>())
}
