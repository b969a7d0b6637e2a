//! Logs on stderr.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};

use clap::{Args, ValueEnum};
use tickwire_server::LogQueue;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::MakeWriter;

#[derive(Args)]
#[command(next_help_heading = "Logging")]
pub struct LogFlags {
    /// The least severe level to log
    #[arg(long, global = true, env = "TICKWIRE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
    /// Log lines for people, or JSON objects
    #[arg(long, global = true, env = "TICKWIRE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Off,
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl LogFlags {
    /// Starts logging, unless the program has installed a subscriber of its own.
    pub fn install(&self) {
        self.install_with(io::stderr);
    }

    /// The same for a server, whose rooms must not wait for whoever reads its stderr.
    pub fn install_queued(&self) -> io::Result<LogQueue> {
        let queue = LogQueue::start(io::stderr())?;
        let writer = queue.clone();
        if self.install_with(move || writer.clone()) {
            // A game's panic is reported on its shard's thread too.
            let writer = queue.clone();
            std::panic::set_hook(Box::new(move |panic| {
                let backtrace = Backtrace::capture();
                let mut report = format!("{panic}\n");
                if backtrace.status() == BacktraceStatus::Captured {
                    report += &backtrace.to_string();
                }
                let _ = writer.clone().write_all(report.as_bytes());
            }));
        }
        Ok(queue)
    }

    /// Says whether it was the first to install a subscriber.
    fn install_with(&self, writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) -> bool {
        let level = match self.log_level {
            LogLevel::Off => LevelFilter::OFF,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
        };
        // Reporting a failed write would print to the same closed stderr, and panic.
        let logger = tracing_subscriber::fmt().log_internal_errors(false);
        let logger = logger.with_writer(writer).with_max_level(level).with_target(false);
        let installed = match self.log_format {
            LogFormat::Text => logger.try_init(),
            LogFormat::Json => logger.json().flatten_event(true).try_init(),
        };
        installed.is_ok()
    }
}
