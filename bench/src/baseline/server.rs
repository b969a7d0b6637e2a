//! A `quinn` server as its examples would have it: a task per connection and the default transport config.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use cpu_time::ProcessTime;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, Incoming, ServerConfig};
use rustls::pki_types::PrivatePkcs8KeyDer;
use tickwire_proto::quic::{ALPN, crypto_provider};

use super::{BYTES_DOWN, PERIOD};

/// Prints its address, then answers each line on stdin with the process's CPU time in nanoseconds.
/// It ends with stdin, so it cannot outlive the benchmark.
pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let config = config()?;
    let endpoint = runtime.block_on(async { Endpoint::server(config, (Ipv4Addr::LOCALHOST, 0).into()) })?;
    writeln!(io::stdout(), "{}", endpoint.local_addr()?)?;
    std::thread::spawn(move || {
        runtime.block_on(async {
            while let Some(incoming) = endpoint.accept().await {
                tokio::spawn(exchange(incoming));
            }
        });
    });
    for line in io::stdin().lines() {
        line?;
        writeln!(io::stdout(), "{}", ProcessTime::try_now()?.as_duration().as_nanos())?;
    }
    Ok(())
}

fn config() -> Result<ServerConfig> {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let mut tls = rustls::ServerConfig::builder_with_provider(crypto_provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into())?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    Ok(ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?)))
}

async fn exchange(incoming: Incoming) -> Result<()> {
    let connection = incoming.await?;
    let mut timer = tokio::time::interval(PERIOD);
    loop {
        tokio::select! {
            _ = timer.tick() => connection.send_datagram(Bytes::from_static(&[0; BYTES_DOWN]))?,
            datagram = connection.read_datagram() => drop(datagram?),
        }
    }
}
