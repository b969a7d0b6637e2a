//! The data folder: what is where in it, its lock, and the keys that are made on first start and kept.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rcgen::KeyPair;

use crate::error::ServerError;
use crate::files::{create_folder, private_file, restrict, restrict_all, write_whole};
use crate::secret::Secret;
use crate::system::random_bytes;

const LOCK: &str = "lock";
const MATCHES: &str = "matches";
const RESULTS: &str = "results";
const SET_ASIDE: &str = "set-aside";
const CRASH_MARKERS: &str = "running";
const ROOMS: &str = "rooms.log";
const SECRET: &str = "secret.key";
const TLS_KEY: &str = "tls-key.pem";

/// A data folder that no other server is using.
pub(crate) struct DataFolder {
    path: PathBuf,
    lock: Option<File>,
}

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self, ServerError> {
        let lock = create_folder(path)
            .and_then(|()| private_file().create(true).truncate(true).open(path.join(LOCK)))
            .map_err(|error| ServerError::file(path, error))?;
        match lock.try_lock() {
            Ok(()) => {
                restrict_own(path);
                Ok(Self { path: path.to_owned(), lock: Some(lock) })
            }
            Err(TryLockError::WouldBlock) => {
                Err(ServerError::file(path, "another server is using this data folder; give each its own"))
            }
            Err(TryLockError::Error(error)) => Err(ServerError::file(path, error)),
        }
    }

    /// Holds the lock for as long as the process lasts, for a stuck thread that may yet wake up and write.
    pub fn keep_locked(&mut self) {
        std::mem::forget(self.lock.take());
    }

    /// The folder of match files.
    pub fn matches(&self) -> PathBuf {
        self.path.join(MATCHES)
    }

    /// The write-ahead log of running rooms, on a server without Valkey.
    pub fn rooms(&self) -> PathBuf {
        self.path.join(ROOMS)
    }

    pub fn crash_markers(&self) -> PathBuf {
        self.path.join(CRASH_MARKERS)
    }

    /// The folder of results that the backend has yet to take.
    pub fn results(&self) -> PathBuf {
        self.path.join(RESULTS)
    }

    /// The folder of rooms that could not be resumed.
    pub fn set_aside(&self) -> PathBuf {
        self.path.join(SET_ASIDE)
    }

    pub fn secret(&self) -> Result<Secret, ServerError> {
        let path = self.path.join(SECRET);
        let bytes = read_or_create(&path, || random_bytes().map(Vec::from))?;
        match bytes.try_into() {
            Ok(bytes) => Ok(Secret::new(bytes)),
            Err(_) => Err(ServerError::file(&path, "it is not 32 bytes long; delete it to make a new one")),
        }
    }

    /// The key of the server's self-signed certificates. It is kept, so that the pin lasts. P-256 is the only
    /// kind that browsers accept by hash, and signs several times faster than the library's default.
    pub fn tls_key(&self) -> Result<KeyPair, ServerError> {
        let path = self.path.join(TLS_KEY);
        let pem = read_or_create(&path, || {
            KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
                .map(|key| key.serialize_pem().into_bytes())
                .map_err(|error| ServerError::Tls(error.to_string()))
        })?;
        KeyPair::from_pem(&String::from_utf8_lossy(&pem))
            .map_err(|error| ServerError::file(&path, format!("it is not a PEM private key: {error}")))
    }
}

/// The contents of a file that only its owner may read, made by `make` if it does not exist.
fn read_or_create(
    path: &Path,
    make: impl FnOnce() -> Result<Vec<u8>, ServerError>,
) -> Result<Vec<u8>, ServerError> {
    match fs::read(path) {
        Ok(bytes) => Ok(bytes),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let bytes = make()?;
            write_whole(path, &bytes).map_err(|error| ServerError::file(path, error))?;
            Ok(bytes)
        }
        Err(error) => Err(ServerError::file(path, error)),
    }
}

/// Closes to other users what is already in a data folder. The folder itself is left as it is if it also
/// holds what is not the server's. Match files are many, so the pruner's thread sees to them.
fn restrict_own(folder: &Path) {
    let mut is_all_own = true;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match &*entry.file_name().to_string_lossy() {
            MATCHES => restrict(&entry.path()),
            RESULTS | SET_ASIDE | CRASH_MARKERS | LOCK => restrict_all(&entry.path()),
            // Drafts and copies of these have longer names.
            name if [ROOMS, SECRET, TLS_KEY].iter().any(|own| name.starts_with(own)) => {
                restrict(&entry.path())
            }
            _ => is_all_own = false,
        }
    }
    if is_all_own {
        restrict(folder);
    }
}
