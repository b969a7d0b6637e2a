//! Runs a server until the process is asked to end.

use std::io;
use std::time::Duration;

use super::restart::Restart;
use super::server::{Server, new_runtime};
use super::service::Service;
use crate::config::Config;
use crate::error::ServerError;

/// Long enough for the runtime to pass on a signal that came while it did not run.
const SIGNAL_DELAY: Duration = Duration::from_millis(5);

/// Registers for the signals that ask a process to end, and returns the wait for the next one.
fn termination() -> io::Result<impl AsyncFnMut()> {
    #[cfg(unix)]
    use tokio::signal::unix::{SignalKind, signal};

    #[cfg(unix)]
    let mut terminate = signal(SignalKind::terminate())?;
    #[cfg(unix)]
    let mut interrupt = signal(SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    #[cfg(windows)]
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Runs a server until it has [drained](crate::Backend::drain), which SIGTERM or Ctrl-C asks for. A second
/// signal shuts it down at once. `ready` is called once it listens. It is an error if the last save failed.
///
/// If a game's code hangs, the process replaces itself on Unix with a new run of the same program and
/// arguments, which sets that room aside and resumes the others. Elsewhere it returns [`ServerError::Hung`].
pub fn serve(
    service: impl Into<Service>,
    mut config: Config,
    ready: impl FnOnce(&Server),
) -> Result<(), ServerError> {
    let mut restart = Restart::prepare(&mut config);
    new_runtime()?.block_on(async {
        let mut signal = termination()?;
        let mut is_ending = false;
        let outcome = match Server::start(service, config) {
            Ok(server) => {
                restart.addresses = Some(server.addresses());
                ready(&server);
                let backend = server.backend();
                let outcome = run_until_stopped(server, &mut signal).await;
                is_ending = backend.node().is_draining();
                outcome
            }
            Err(error) => Err(error),
        };
        if matches!(outcome, Err(ServerError::Hung(_)))
            && !is_ending
            && tokio::time::timeout(SIGNAL_DELAY, signal()).await.is_err()
        {
            let error = restart.exec();
            tracing::error!(%error, "the server cannot restart itself");
        }
        outcome
    })
}

async fn run_until_stopped(mut server: Server, signal: &mut impl AsyncFnMut()) -> Result<(), ServerError> {
    let backend = server.backend();
    let signals = async {
        signal().await;
        backend.drain();
        signal().await;
    };
    let stopped = tokio::select! {
        () = signals => Ok(()),
        stopped = server.stopped() => stopped,
    };
    stopped.and(server.shutdown())
}
