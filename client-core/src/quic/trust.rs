//! Where a server is, and how it proves that it is the right one.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::ClientConfig;
use quinn_proto::crypto::rustls::QuicClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, SignatureScheme};
use tickwire_proto::message::Contact;
use tickwire_proto::quic::{ALPN, KeyPin, crypto_provider, transport_config};

const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// Keeps a quiet turn-based connection, and its NAT mapping, alive.
const HEARTBEAT: Duration = Duration::from_secs(3);

/// How to verify a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// By the system's root certificates. A loopback address is not verified.
    #[default]
    System,
    /// By the key whose pin the server printed.
    Pin(KeyPin),
}

/// A server to dial. Cheap to clone, so many clients can share one.
#[derive(Clone, Debug)]
pub struct Target {
    pub(super) address: SocketAddr,
    pub(super) host: String,
    pub(super) config: ClientConfig,
    trust: Trust,
}

impl Target {
    /// The server at `address`, whose certificate is to be valid for `host`.
    pub fn new(address: SocketAddr, host: &str, trust: Trust) -> Result<Self, Error> {
        let provider = crypto_provider();
        let verifier: Arc<dyn ServerCertVerifier> = match trust {
            Trust::Pin(pin) => Arc::new(ByKey(Some(pin), provider.clone())),
            Trust::System if address.ip().to_canonical().is_loopback() => {
                Arc::new(ByKey(None, provider.clone()))
            }
            Trust::System => Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?),
        };
        let builder = rustls::ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])?;
        let mut tls = builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        let mut config = ClientConfig::new(Arc::new(
            QuicClientConfig::try_from(tls).map_err(|error| Error::General(error.to_string()))?,
        ));
        let mut transport = transport_config(IDLE_TIMEOUT);
        // A game that draws 30 frames a second reads two snapshots at once, and more after a hitch.
        transport.keep_alive_interval(Some(HEARTBEAT)).datagram_receive_buffer_size(Some(64 << 10));
        config.transport_config(Arc::new(transport));
        Ok(Self { address, host: host.to_owned(), config, trust })
    }

    /// The shard that this server, or one that it has named, sends a client to. A host's name is looked up.
    pub(super) fn follow(&self, contact: &Contact) -> Result<Self, String> {
        let Some(host) = &contact.host else {
            return Ok(Self { address: (self.address.ip(), contact.port).into(), ..self.clone() });
        };
        let found = (host.as_str(), contact.port).to_socket_addrs().map_err(|error| error.to_string())?;
        let address =
            found.min_by_key(|found| found.is_ipv6() != self.address.is_ipv6()).ok_or("it has no address")?;
        let pin = contact.pin.as_deref().map(str::parse).transpose()?;
        Self::new(address, host, pin.map_or(self.trust, Trust::Pin)).map_err(|error| error.to_string())
    }

    /// The server's address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The QUIC and TLS settings that a client dials with.
    pub fn quic_config(&self) -> &ClientConfig {
        &self.config
    }
}

/// Accepts the certificate with the pinned key, or any if there is no pin. The handshake's
/// signature is checked either way, so the server must hold the key.
#[derive(Debug)]
struct ByKey(Option<KeyPin>, Arc<CryptoProvider>);

impl ServerCertVerifier for ByKey {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match (self.0, KeyPin::of(certificate)?) {
            (Some(pin), found) if pin != found => {
                Err(Error::General(format!("the server's key has the pin {found}, not {pin}")))
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.1.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.signature_verification_algorithms.supported_schemes()
    }
}
