//! How other threads reach a shard.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mio::Waker;
use tickwire_proto::{Code, Reason, Timestamp};
use tokio::sync::{mpsc, oneshot};

use super::Shard;
use crate::Host;

pub(super) type Job = Box<dyn FnOnce(&mut Shard, Timestamp) + Send>;

#[derive(Clone)]
pub(crate) struct Remote {
    pub(super) jobs: mpsc::Sender<Job>,
    pub(super) stop: Arc<AtomicBool>,
    pub(super) waker: Arc<Waker>,
}

impl Remote {
    /// Runs `job` on the shard's thread, once its queue has room.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Shard, Timestamp) -> Result<T, Reason> + Send + 'static,
    ) -> Result<T, Reason> {
        let (answer, answered) = oneshot::channel();
        // If either fails, the shard has gone and has dropped the job.
        let _ = self.jobs.send(Box::new(move |shard, now| drop(answer.send(job(shard, now))))).await;
        let _ = self.waker.wake();
        answered.await.unwrap_or_else(|_| Err(Code::TRY_AGAIN.because("the server is stopping")))
    }

    /// The same for a job on the rooms.
    pub async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Host, Timestamp) -> Result<T, Reason> + Send + 'static,
    ) -> Result<T, Reason> {
        self.run(move |shard, now| job(shard.quic.host_mut(), now)).await
    }

    /// The same for a job without an answer.
    pub async fn tell(&self, job: impl FnOnce(&mut Host, Timestamp) + Send + 'static) {
        let _ = self
            .ask(move |host, now| {
                job(host, now);
                Ok(())
            })
            .await;
    }

    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.waker.wake();
    }
}
