//! A TCP link to a Valkey of the tests, which can be cut and mended.

use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::harness::ANY_PORT;
use crate::valkey::Valkey;

pub struct Relay {
    address: SocketAddr,
    /// The open streams; `None` while the link is cut.
    streams: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Relay {
    pub fn to(valkey: &Valkey) -> Self {
        let (listener, target) = (TcpListener::bind(ANY_PORT).unwrap(), valkey.url().replace("redis://", ""));
        let relay =
            Self { address: listener.local_addr().unwrap(), streams: Arc::new(Some(Vec::new()).into()) };
        let streams = Arc::downgrade(&relay.streams);
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Some(streams) = streams.upgrade() else { return };
                let Some(streams) = &mut *streams.lock().unwrap() else { continue };
                let far = TcpStream::connect(&target).unwrap();
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().unwrap());
                    to.set_nodelay(true).unwrap();
                    std::thread::spawn(move || std::io::copy(&mut from, &mut to));
                }
                streams.extend([near, far]);
            }
        });
        relay
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn cut(&self) {
        for stream in self.streams.lock().unwrap().take().into_iter().flatten() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    pub fn mend(&self) {
        self.streams.lock().unwrap().get_or_insert_default();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.cut();
        self.streams = Arc::default();
        // Wakes the listener, which then ends.
        let _ = TcpStream::connect(self.address);
    }
}
