//! A server and its clients, joined by modelled links and driven by a virtual clock.
//!
//! This is a discrete-event simulation. Each part says when it next has something to do, and the clock jumps to
//! the earliest of those times. Nothing sleeps, and the seed decides every fault, so a run can be repeated.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use tickwire_client_core::quic::{Dialer, Target, Trust};
use tickwire_client_core::{Client, Event, Sample};
use tickwire_host::{Host, Record, SearchResult};
use tickwire_server::test_hooks::{QuicHost, Secret, ServerCertificate, UdpPacket};
use tickwire_sim::{Code, Reason, Rng, Timestamp, World};

use crate::device::{Device, NEVER};
use crate::link::Link;
use crate::scenario::Scenario;

/// From a range reserved for documentation. No socket is ever opened.
const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 4433);
/// A computer player's search takes this long on the virtual clock.
const SEARCH_TIME: Duration = Duration::from_millis(200);
/// A search is told to stop once it has asked this often, so that its result does not depend on the machine.
const SEARCH_POLLS: u32 = 20;
const JOIN_TIMEOUT: Duration = Duration::from_secs(60);

/// One client's frame, after it has read its packets and before it sends any.
#[non_exhaustive]
pub struct Turn<'a> {
    /// The client's number.
    pub index: usize,
    /// The time on the client's own clock.
    pub now: Timestamp,
    /// The client.
    pub client: &'a mut Client,
    /// The real time that the client has taken since its last frame, to send then and to read now.
    pub netcode_time: Duration,
}

/// A running [`Scenario`]. Clients are numbered from 0 in the order in which they connect.
pub struct Network {
    scenario: Scenario,
    server: QuicHost,
    target: Target,
    devices: Vec<Device>,
    now: Timestamp,
    server_stalled_until: Timestamp,
    rng: Rng,
    records: Vec<Record>,
    /// Searches that have been run, each with the time at which the server gets its result.
    searches: VecDeque<(Timestamp, SearchResult)>,
}

/// Puts a packet of the server's on the link of the device that it is for.
fn route(devices: &mut [Device], now: Timestamp, packet: UdpPacket<'_>) {
    for device in devices {
        if let Some(path) = device.path_at(packet.to) {
            device.down.send_labelled(now, path, packet.bytes);
            return;
        }
    }
}

impl Network {
    /// The scenario's server, with no clients yet.
    ///
    /// # Panics
    /// If TLS cannot be set up, or an auth key cannot be read.
    pub fn new(scenario: Scenario) -> Self {
        let mut rng = Rng::new(scenario.seed.into());
        let identity = ServerCertificate::ephemeral().expect("a test certificate");
        let secret = Secret::new(rng.seed().0);
        let settings = scenario.config.host_settings().expect("the server's auth keys");
        let mut host = Host::new(scenario.games.clone(), settings, secret.resume_key(), rng.seed());
        host.start_matches_at(scenario.first_tick);
        Self {
            server: QuicHost::new(host, &scenario.config, &identity, &secret, Some(rng.seed()))
                .expect("the server's TLS"),
            target: Target::new(SERVER, "localhost", Trust::Pin(identity.pin())).expect("the clients' TLS"),
            scenario,
            devices: Vec::new(),
            now: Timestamp::ZERO,
            server_stalled_until: Timestamp::ZERO,
            rng,
            records: Vec::new(),
            searches: VecDeque::new(),
        }
    }

    /// The description that this network was made from.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// Adds a client, which dials at once, and returns its number.
    pub fn connect(&mut self, client: Client) -> usize {
        let index = self.devices.len();
        let dialer = Dialer::new(self.target.clone(), client);
        let Scenario { link, fps, .. } = self.scenario;
        self.devices.push(Device::new(index, dialer, link, fps, self.now, &mut self.rng));
        index
    }

    /// The true time.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Moves to the next moment at which anything happens, but not past `limit`, and lets it happen.
    pub fn step(&mut self, limit: Timestamp, mut on_turn: impl FnMut(Turn<'_>)) {
        let server_due = self.server_due();
        let devices_due = self.devices.iter().map(Device::due).min().unwrap_or(NEVER);
        self.now = self.now.max(server_due.min(devices_due).min(limit));
        let now = self.now;
        if server_due <= now {
            self.deliver_to_server();
            self.run_server();
        }
        for (index, device) in self.devices.iter_mut().enumerate() {
            if device.due() <= now {
                let reading = Instant::now();
                device.begin_turn(now);
                let netcode_time = device.sending_time + reading.elapsed();
                on_turn(Turn {
                    index,
                    now: device.local_time(now),
                    client: device.dialer.client_mut(),
                    netcode_time,
                });
                let sending = Instant::now();
                device.end_turn(now);
                device.sending_time = sending.elapsed();
            }
        }
    }

    fn server_due(&self) -> Timestamp {
        let arrival = self.devices.iter().filter_map(|device| device.up.next_arrival()).min();
        let search_end = self.searches.front().map(|(end, _)| *end);
        let earliest = [arrival, search_end, self.server.next_wake()].into_iter().flatten().min();
        earliest.unwrap_or(NEVER).max(self.server_stalled_until)
    }

    fn deliver_to_server(&mut self) {
        let now = self.now;
        for index in 0..self.devices.len() {
            while let Some((path, bytes)) = self.devices[index].up.receive_labelled(now) {
                let from = self.devices[index].address_of(path);
                let mut send = |packet: UdpPacket<'_>| route(&mut self.devices, now, packet);
                self.server.handle_packet(now, from, None, &bytes, &mut send);
            }
        }
    }

    fn run_server(&mut self) {
        let now = self.now;
        while let Some((_, result)) = self.searches.pop_front_if(|(end, _)| *end <= now) {
            self.server.host_mut().handle_search_result(now, result);
        }
        let mut send = |packet: UdpPacket<'_>| route(&mut self.devices, now, packet);
        while self.server.advance(now, &mut send).is_some() {}
        self.records.append(&mut self.server.host_mut().take_records());
        for search in self.server.host_mut().take_searches() {
            let mut polls = 0;
            let result = search.run(|| {
                polls += 1;
                polls > SEARCH_POLLS
            });
            self.searches.push_back((now + SEARCH_TIME, result));
        }
    }

    /// Lets `time` pass.
    pub fn run(&mut self, time: Duration) {
        self.run_with(time, |_| {});
    }

    /// Lets `time` pass, and calls `on_turn` on each client's every frame.
    pub fn run_with(&mut self, time: Duration, mut on_turn: impl FnMut(Turn<'_>)) {
        let end = self.now + time;
        while self.now < end {
            self.step(end, &mut on_turn);
        }
    }

    /// Runs until `done`, and returns how long that took; `None` if it took longer than `patience`.
    pub fn run_until(&mut self, patience: Duration, mut done: impl FnMut(&Self) -> bool) -> Option<Duration> {
        let start = self.now;
        let end = start + patience;
        while !done(self) {
            if self.now >= end {
                return None;
            }
            self.step(end, |_| {});
        }
        Some(self.now - start)
    }

    /// Runs until a client has the match's state, and returns how long that took.
    pub fn run_until_playing(&mut self, index: usize) -> Result<Duration, Reason> {
        let in_play =
            |client: &Client| client.is_flowing() || client.start().is_some_and(|start| start.sync.is_none());
        let took = self.run_until(JOIN_TIMEOUT, |network| {
            in_play(network.client(index)) || network.client(index).closed().is_some()
        });
        match self.client(index).closed() {
            Some(reason) => Err(reason.clone()),
            None => took.ok_or(Code::TIMEOUT.because("the match did not begin")),
        }
    }

    /// A client.
    pub fn client(&self, index: usize) -> &Client {
        self.devices[index].dialer.client()
    }

    /// Does something with a client between its frames, at the time on its own clock, and sends the result.
    pub fn act<T>(&mut self, index: usize, action: impl FnOnce(&mut Client, Timestamp) -> T) -> T {
        let device = &mut self.devices[index];
        let local = device.local_time(self.now);
        let result = action(device.dialer.client_mut(), local);
        device.flush(self.now);
        result
    }

    /// A client's events since they were last taken.
    pub fn events(&self, index: usize) -> &[Event] {
        &self.devices[index].events
    }

    /// Takes a client's events.
    pub fn take_events(&mut self, index: usize) -> Vec<Event> {
        std::mem::take(&mut self.devices[index].events)
    }

    /// Takes a client's measurements.
    pub fn take_samples(&mut self, index: usize) -> Vec<Sample> {
        std::mem::take(&mut self.devices[index].samples)
    }

    /// Takes what the server has logged, if recording is on.
    pub fn take_records(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.records)
    }

    /// The UDP payload sent so far to a client, and by it.
    pub fn bytes(&self, index: usize) -> (u64, u64) {
        (self.devices[index].down.bytes_sent(), self.devices[index].up.bytes_sent())
    }

    /// Changes both directions of a client's link.
    pub fn set_link(&mut self, index: usize, link: Link) {
        self.devices[index].up.set_link(link);
        self.set_downlink(index, link);
    }

    /// Changes the direction from the server to a client.
    pub fn set_downlink(&mut self, index: usize, link: Link) {
        self.devices[index].down.set_link(link);
    }

    /// Changes a client's frame rate.
    pub fn set_fps(&mut self, index: usize, fps: u32) {
        self.devices[index].set_fps(self.now, fps);
    }

    /// Gives a client's sockets new addresses, as a NAT does.
    pub fn change_address(&mut self, index: usize) {
        self.devices[index].rebind_ports();
    }

    /// Moves a client to another network, as from Wi-Fi to a hotspot. The sockets that it has open carry
    /// nothing from now on, so it must dial again.
    pub fn change_network(&mut self, index: usize) {
        self.devices[index].leave_network();
    }

    /// Makes a client close once it has been without its room for this long.
    pub fn set_reconnect_timeout(&mut self, index: usize, timeout: Option<Duration>) {
        self.devices[index].dialer.set_reconnect_timeout(timeout);
    }

    /// Stops a client for `time`, as when its laptop sleeps. Packets wait for it.
    pub fn suspend(&mut self, index: usize, time: Duration) {
        self.devices[index].sleep_until(self.now + time);
    }

    /// Stops the server for `time`. Packets wait for it.
    pub fn stall_server(&mut self, time: Duration) {
        self.server_stalled_until = self.now + time;
    }

    /// The server's rooms.
    pub fn host(&self) -> &Host {
        self.server.host()
    }

    /// Does something with the server, at the true time, and sends the result.
    #[cfg(feature = "test-hooks")]
    pub fn operate<T>(&mut self, action: impl FnOnce(&mut QuicHost, Timestamp) -> T) -> T {
        let result = action(&mut self.server, self.now);
        self.run_server();
        result
    }

    /// The server's state of the scenario's room.
    ///
    /// # Panics
    /// If that room has no match.
    pub fn world(&self) -> &World {
        self.host().world(self.scenario.game.name(), Scenario::ROOM).expect("the scenario's room has a match")
    }
}

impl Scenario {
    /// Starts the server and joins the clients one after another, so that client n has seat n. Then
    /// it runs for a second, in which their clocks settle.
    ///
    /// # Panics
    /// If a client is refused, or is not in play within a minute.
    pub fn start(self) -> Network {
        let mut network = Network::new(self.clone());
        for number in 0..self.clients {
            let index = network.connect(self.client(number));
            if let Err(reason) = network.run_until_playing(index) {
                panic!("client {number} did not get into the match: {reason}");
            }
        }
        network.run(Duration::from_secs(1));
        network
    }
}
