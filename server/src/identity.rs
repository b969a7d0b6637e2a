//! The certificate and key by which a server proves who it is.

use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use tickwire_proto::quic::{ALPN, KeyPin, crypto_provider};

use crate::ServerError;

/// A certificate chain and its private key.
pub struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    pin: KeyPin,
}

impl Identity {
    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self, String> {
        let pin = KeyPin::of(chain.first().ok_or("it holds no PEM certificate")?)
            .map_err(|error| error.to_string())?;
        let identity = Self { chain, key, pin };
        match identity.tls_config() {
            Err(rustls::Error::InconsistentKeys(_)) => {
                Err("the key does not belong to this certificate".to_owned())
            }
            checked => checked.map(|_| identity).map_err(|error| error.to_string()),
        }
    }

    /// Reads a certificate chain and its key from PEM files.
    pub fn from_pem_files(cert: &Path, key: &Path) -> Result<Self, ServerError> {
        let chain = CertificateDer::pem_slice_iter(&read_pem(cert)?).collect::<Result<_, _>>();
        let chain =
            chain.map_err(|error| ServerError::file(cert, format!("it is not valid PEM: {error}")))?;
        let secret = PrivateKeyDer::from_pem_slice(&read_pem(key)?)
            .map_err(|_| ServerError::file(key, "it holds no unencrypted PEM private key"))?;
        Self::new(chain, secret).map_err(|what| ServerError::file(cert, what))
    }

    /// Signs a certificate for `localhost` with a PEM key.
    pub(crate) fn self_signed(key_pem: &str) -> Result<Self, String> {
        Self::sign(
            &rcgen::KeyPair::from_pem(key_pem)
                .map_err(|error| format!("it is not a PEM private key: {error}"))?,
        )
    }

    /// A new identity that is stored nowhere. Its signatures all have one length, so a test's packets do too.
    pub fn ephemeral() -> Result<Self, ServerError> {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).map_err(|error| error.to_string());
        key.and_then(|key| Self::sign(&key)).map_err(ServerError::Tls)
    }

    fn sign(key: &rcgen::KeyPair) -> Result<Self, String> {
        let mut params =
            rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(|error| error.to_string())?;
        params.serial_number = Some(1.into());
        let certificate = params.self_signed(key).map_err(|error| error.to_string())?;
        Self::new(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())
    }

    /// The hash by which a client can verify this server without an authority.
    pub fn pin(&self) -> KeyPin {
        self.pin
    }

    pub(crate) fn tls_config(&self) -> Result<rustls::ServerConfig, rustls::Error> {
        let builder = rustls::ServerConfig::builder_with_provider(crypto_provider())
            .with_protocol_versions(&[&rustls::version::TLS13])?;
        let mut config =
            builder.with_no_client_auth().with_single_cert(self.chain.clone(), self.key.clone_key())?;
        config.alpn_protocols = vec![ALPN.to_vec()];
        // Resuming saves no round trip without early data, and each ticket would cost memory.
        config.send_tls13_tickets = 0;
        Ok(config)
    }
}

fn read_pem(path: &Path) -> Result<Vec<u8>, ServerError> {
    let bytes = std::fs::read(path).map_err(|error| ServerError::file(path, error))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(bytes))
}
