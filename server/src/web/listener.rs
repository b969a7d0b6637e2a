//! The players' TCP port: who may connect, with or without TLS, and for how long they may say nothing.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::Web;
use super::proxies::is_proxy;
use crate::gate::{Gate, Verdict};

/// The first byte of a TLS handshake.
const TLS: u8 = 0x16;
const PAUSE: Duration = Duration::from_millis(20);
/// A connection that has not become a WebSocket is ended after this long, however slowly it reads.
const LIFETIME: Duration = Duration::from_secs(300);
const MAX_HEAD: usize = 32 << 10;
const USE_TLS: &[u8] =
    b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-length: 24\r\n\r\nthis port needs https:\r\n";

/// A connection's share of the limits, until it is dropped.
pub(super) struct Slot {
    pub peer: IpAddr,
    counted_as: IpAddr,
    gate: Arc<Mutex<Gate>>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gate.lock().unwrap_or_else(PoisonError::into_inner).release(self.counted_as);
    }
}

pub(super) async fn listen(web: Arc<Web>, listener: TcpListener, routes: Router, tls: Option<TlsAcceptor>) {
    let (gate, origin) = (Arc::<Mutex<Gate>>::default(), Instant::now());
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok((stream, peer)) => (stream, peer.ip().to_canonical()),
            Err(error) => {
                tracing::warn!(%error, "a TCP connection cannot be accepted");
                sleep(50 * PAUSE).await;
                continue;
            }
        };
        // A proxy speaks for many, who are counted when they open a WebSocket.
        let counted_as =
            if is_proxy(&web.config.web.proxies, peer) { Ipv4Addr::LOCALHOST.into() } else { peer };
        let judge = || {
            let mut gate = gate.lock().unwrap_or_else(PoisonError::into_inner);
            gate.judge(origin.elapsed().into(), &web.config.limits, counted_as, true)
        };
        let verdict = loop {
            match judge() {
                Verdict::Postpone => sleep(PAUSE).await,
                verdict => break verdict,
            }
        };
        if matches!(verdict, Verdict::Accept) {
            let slot = Arc::new(Slot { peer, counted_as, gate: gate.clone() });
            tokio::spawn(timeout(LIFETIME, greet(web.clone(), stream, slot, routes.clone(), tls.clone())));
        } else {
            web.refused.increment(1);
        }
    }
}

async fn greet(
    web: Arc<Web>,
    mut stream: TcpStream,
    slot: Arc<Slot>,
    routes: Router,
    tls: Option<TlsAcceptor>,
) -> Option<()> {
    let (patience, mut first) = (web.config.limits.join_seconds.0, [0]);
    stream.set_nodelay(true).ok()?;
    timeout(patience, stream.peek(&mut first)).await.ok()?.ok()?;
    match tls {
        Some(tls) if first == [TLS] => {
            speak(timeout(patience, tls.accept(stream)).await.ok()?.ok()?, slot, routes, patience).await
        }
        // Plain HTTP is for proxies and for this machine, once there is a certificate.
        Some(_) if !slot.counted_as.is_loopback() => stream.write_all(USE_TLS).await.ok(),
        _ => speak(stream, slot, routes, patience).await,
    }
}

async fn speak(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    slot: Arc<Slot>,
    routes: Router,
    patience: Duration,
) -> Option<()> {
    let service = TowerToHyperService::new(tower::Layer::layer(&Extension(slot), routes));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(MAX_HEAD);
    http.serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok()
}
