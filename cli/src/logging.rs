//! Logs on stderr.

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Logging")]
pub struct Flags {
    /// The least severe level to log
    #[arg(long, global = true, env = "TICKWIRE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    /// Log lines for people, or JSON objects
    #[arg(long, global = true, env = "TICKWIRE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Off,
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Flags {
    /// Starts logging, unless the program has installed a subscriber of its own.
    pub fn install(&self) {
        let level = match self.log_level {
            Level::Off => LevelFilter::OFF,
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        // Reporting a failed write would print to the same closed stderr, and panic.
        let logger = tracing_subscriber::fmt().log_internal_errors(false);
        let logger = logger.with_writer(std::io::stderr).with_max_level(level).with_target(false);
        let _ = match self.log_format {
            Format::Text => logger.try_init(),
            Format::Json => logger.json().flatten_event(true).try_init(),
        };
    }
}
