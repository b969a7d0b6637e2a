//! A client on the browser's event loop and clock.

use std::cell::{Cell, RefCell, RefMut};
use std::ops::{Deref, DerefMut};
use std::rc::{Rc, Weak};
use std::time::Duration;

use tickwire_sim::Timestamp;
use wasm_bindgen::JsCast;

use super::browser::{self, Listener, Timer};
use super::dialer::{BrowserDialer, Usage};
use super::server_url::{ConnectError, ServerUrl};
use super::transport::TransportKind;
use super::webtransport;
use crate::client::Client;

/// A browser's timers are no finer than this, so one is not set again for less.
const TIMER_RESOLUTION: Duration = Duration::from_millis(1);

/// What the game and the browser's callbacks share.
struct ConnectionCore {
    dialer: RefCell<BrowserDialer>,
    origin: Duration,
    timer: RefCell<Timer>,
    /// When the timer is set for.
    timer_due: Cell<Option<Timestamp>>,
    on_events: RefCell<Option<Rc<dyn Fn()>>>,
}

impl ConnectionCore {
    fn new(server: ServerUrl, only: Option<TransportKind>, client: Client) -> Rc<Self> {
        let client = client.with_stopwatch(super::browser::monotonic);
        Rc::new_cyclic(|this: &Weak<Self>| {
            let on_event = Rc::new({
                let this = this.clone();
                move |id, event| Self::react(&this, |_, dialer, now| dialer.handle_event(now, id, event))
            });
            let timer = Timer::new({
                let this = this.clone();
                move || Self::react(&this, |core, _, _| core.timer_due.set(None))
            });
            Self {
                dialer: RefCell::new(BrowserDialer::new(server, only, client, on_event)),
                origin: browser::monotonic(),
                timer: RefCell::new(timer),
                timer_due: Cell::new(None),
                on_events: RefCell::new(None),
            }
        })
    }

    fn now(&self) -> Timestamp {
        browser::monotonic().saturating_sub(self.origin).into()
    }

    fn borrow(&self) -> ClientGuard<'_> {
        let now = self.now();
        let mut dialer = self.dialer.borrow_mut();
        dialer.wake(now);
        ClientGuard { core: self, dialer, since: now }
    }

    /// Runs one of the browser's callbacks and then advances the dialer, unless the connection is gone.
    fn react(this: &Weak<Self>, act: impl FnOnce(&Self, &mut BrowserDialer, Timestamp)) {
        let Some(core) = this.upgrade() else { return };
        let mut guard = core.borrow();
        let now = guard.since;
        act(&core, &mut guard.dialer, now);
        guard.dialer.advance(now);
        let has_events = guard.has_events();
        // The game's callback will borrow the client, and may replace itself.
        drop(guard);
        let on_events = core.on_events.borrow().clone();
        if has_events && let Some(on_events) = on_events {
            on_events();
        }
    }

    /// Sets the timer for `wake`, unless it will fire by then.
    fn wake_by(&self, now: Timestamp, wake: Timestamp) {
        if self.timer_due.get().is_none_or(|due| wake + TIMER_RESOLUTION < due) {
            self.timer_due.set(Some(wake));
            self.timer.borrow_mut().set(wake - now);
        }
    }
}

/// Lets go of the controls whenever the page is hidden. `None` in a worker, which has no document.
fn release_inputs_when_hidden(core: Weak<ConnectionCore>) -> Option<Listener> {
    let document = browser::global("document");
    if !document.is_object() {
        return None;
    }
    Some(Listener::new(document.unchecked_ref(), "visibilitychange", move |_| {
        ConnectionCore::react(&core, |_, dialer, now| {
            if browser::is_hidden() {
                dialer.client.release_inputs(now);
            }
        });
    }))
}

/// A [`Client`] connected over WebTransport or WebSocket. Dropping it leaves the room.
///
/// It reads, answers and reconnects from the browser's event loop, with or without frames. When the page is
/// hidden it lets go of the controls.
///
/// ```ignore
/// let connection = Connection::open("/", None, Client::new(Join::new("race", "ada")).with_game::<Race>())?;
/// // On each frame:
/// let now = connection.now();
/// let mut client = connection.client();
/// while let Some(event) = client.poll_event() { /* … */ }
/// if let Some(scene) = client.scene(now) { /* … */ }
/// ```
pub struct Connection {
    core: Rc<ConnectionCore>,
    _visibility: Option<Listener>,
}

impl Connection {
    /// Starts to dial the server at `url`, which may be relative to the page. How that ends comes as the
    /// client's events. Unless `only` names a transport, it is WebTransport, and WebSocket where that fails.
    pub fn open(url: &str, only: Option<TransportKind>, client: Client) -> Result<Self, ConnectError> {
        let server = ServerUrl::new(url)?;
        if only == Some(TransportKind::WebTransport)
            && let Some(why) = webtransport::why_unavailable()
        {
            return Err(ConnectError::NoWebTransport(why));
        }
        let core = ConnectionCore::new(server, only, client);
        let weak = Rc::downgrade(&core);
        // The first advance dials.
        ConnectionCore::react(&weak, |_, _, _| {});
        Ok(Self { core, _visibility: release_inputs_when_hidden(weak) })
    }

    /// Sets how long the first join waits for a server that says nothing: 10 s by default. One that answers
    /// slowly is given the round trips that a join takes.
    pub fn set_join_timeout(&self, timeout: Duration) {
        self.core.borrow().dialer.redial.join_timeout = timeout;
    }

    /// Closes the client once it has been without its room for this long. By default there is no limit, since
    /// only a server knows whether the seat is still held.
    pub fn set_reconnect_timeout(&self, timeout: Option<Duration>) {
        self.core.borrow().dialer.redial.reconnect_timeout = timeout;
    }

    /// The time, for the client's methods that ask for it.
    pub fn now(&self) -> Timestamp {
        self.core.now()
    }

    /// Borrows the client. What it queues is sent when the guard is dropped.
    ///
    /// # Panics
    /// If a guard is still held, here or when the browser's event loop next runs. The connection's other
    /// methods need the guard dropped too, except [`Self::now`].
    pub fn client(&self) -> ClientGuard<'_> {
        self.core.borrow()
    }

    /// Has `call` told, from the event loop, whenever events wait to be polled. A hidden page has no frames
    /// on which to look.
    pub fn on_events(&self, call: impl Fn() + 'static) {
        self.core.on_events.replace(Some(Rc::new(call)));
    }

    /// The transport in use, or last used; `None` before the first has connected.
    pub fn transport(&self) -> Option<TransportKind> {
        self.core.dialer.borrow().transport
    }

    /// Why the connection has fallen back to WebSocket, in words for the player.
    pub fn fallback_reason(&self) -> Option<String> {
        self.core.dialer.borrow().fallback_reason.clone()
    }

    /// The bytes and the time that the connection has used.
    pub fn usage(&self) -> Usage {
        self.core.dialer.borrow().usage
    }

    /// Makes the link worse: adds `rtt` to the round trip, and loses a share of the datagrams each way.
    pub fn simulate(&self, rtt: Duration, loss: f32) {
        self.core.borrow().dialer.simulate(rtt, loss);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.client().leave();
    }
}

/// A [`Connection`]'s client, to which it dereferences.
pub struct ClientGuard<'a> {
    core: &'a ConnectionCore,
    dialer: RefMut<'a, BrowserDialer>,
    since: Timestamp,
}

impl Deref for ClientGuard<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.dialer.client
    }
}

impl DerefMut for ClientGuard<'_> {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.dialer.client
    }
}

impl Drop for ClientGuard<'_> {
    fn drop(&mut self) {
        self.dialer.flush(self.since);
        let now = self.core.now();
        if let Some(wake) = self.dialer.next_wake(now) {
            self.core.wake_by(now, wake);
        }
        self.dialer.usage.busy += now - self.since;
    }
}
