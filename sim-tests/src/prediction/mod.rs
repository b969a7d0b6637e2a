//! Measures a game's prediction: each picture that its clients draw is compared with the server's truth.

mod report;
mod truth;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tickwire_client_core::Scene;
use tickwire_sim::{Code, Game, Reason, SyncMode};

use self::report::Measurements;
pub use self::report::{Picture, PredictionReport, Spread};
pub use self::truth::Truth;
use crate::link::Link;
use crate::network::{Network, Turn};
use crate::scenario::Scenario;

/// Before this, the clients' clocks are still settling.
const WARM_UP: Duration = Duration::from_secs(2);
const SLICE: Duration = Duration::from_millis(100);

/// Lets two bots of `G` play for 20 s at 100 ms RTT, 10 ms jitter and 2% loss.
///
/// # Panics
/// Unless a player's own entity is drawn within `max_error` of its true place on 99% of the frames.
#[track_caller]
pub fn check_prediction<G: Game>(max_error: f32) {
    let link = Link::rtt_ms(100).jitter_ms(10).loss(0.02);
    let report = match Prediction::new(Scenario::new::<G>().clients(2).link(link).autoplay()).run() {
        Ok(report) => report,
        Err(reason) => panic!("{} cannot be tested: {reason}", G::NAME),
    };
    let Some(error) = report.own_error_m else {
        panic!("no client of {} predicted an entity of its own", G::NAME)
    };
    assert!(
        error.p99 <= max_error,
        "{} predicts its own entity {:.3} m off at p99, above {max_error}. State that a client lacks, and that \
         changes the outcome: {:?}",
        G::NAME,
        error.p99,
        report.unsent_state
    );
}

/// A measurement of prediction, in `snapshots` sync.
pub struct Prediction {
    scenario: Scenario,
    length: Duration,
}

/// One client's scenes that wait for the truth. The first has been judged already.
type Reel = VecDeque<Scene>;

impl Prediction {
    /// Measures the scenario's clients for 20 s. Give it [`Scenario::autoplay`], or play in [`Self::run_with`].
    pub fn new(scenario: Scenario) -> Self {
        let scenario = scenario.sync(SyncMode::Snapshots).server(|config| config.recording.enabled = true);
        Self { scenario, length: Duration::from_secs(20) }
    }

    /// Sets the measured time.
    pub fn length(self, length: Duration) -> Self {
        Self { length, ..self }
    }

    /// The error says why a client was refused or closed.
    pub fn run(&self) -> Result<PredictionReport, Reason> {
        self.run_with(|_| {}, |_| {})
    }

    /// The same. It calls `on_turn` on each client's every frame, before that is drawn, and `on_picture` for
    /// each measured frame, once the server has reached it.
    pub fn run_with(
        &self,
        mut on_turn: impl FnMut(&mut Turn<'_>),
        mut on_picture: impl FnMut(&Picture<'_>),
    ) -> Result<PredictionReport, Reason> {
        let mut network = self.start()?;
        let clients = self.scenario.clients;
        let mut truth = Truth::new(network.world().rules());
        network.run_with(WARM_UP, |mut turn| on_turn(&mut turn));
        let bytes_before: u64 = (0..clients).map(|client| network.bytes(client).0).sum();
        for client in 0..clients {
            network.take_samples(client);
        }

        let mut measurements = Measurements::default();
        let mut reels = vec![Reel::new(); clients];
        let began = network.now();
        while network.now() - began < self.length {
            network.run_with(SLICE, |mut turn| {
                on_turn(&mut turn);
                let drawing = Instant::now();
                let scene = turn.client.scene(turn.now);
                measurements.note_frame(turn.netcode_time + drawing.elapsed());
                reels[turn.index].extend(scene.cloned());
            });
            truth.follow(network.take_records())?;
            for (client, reel) in reels.iter_mut().enumerate() {
                if let Some(reason) = network.client(client).closed() {
                    return Err(reason.clone());
                }
                network.take_events(client);
                measurements.note_samples(network.take_samples(client));
                let seat = network.client(client).seat().unwrap_or_default();
                while reel.get(1).is_some_and(|scene| truth.has_reached(scene.own_tick)) {
                    let picture = Picture { client, seat, scene: &reel[1], before: &reel[0], truth: &truth };
                    measurements.note_picture(&picture);
                    on_picture(&picture);
                    reel.pop_front();
                }
            }
        }
        let bytes: u64 = (0..clients).map(|client| network.bytes(client).0).sum();
        let client_seconds = clients as f64 * (network.now() - began).as_secs_f64();
        Ok(measurements.into_report((bytes - bytes_before) as f64 / client_seconds, truth.unsent_state()))
    }

    fn start(&self) -> Result<Network, Reason> {
        let scenario = &self.scenario;
        if scenario.clients == 0 || scenario.game.configure(scenario.options.clone())?.is_turn_based() {
            return Err(Code::BAD_REQUEST
                .because("prediction is measured in a real-time game, with a player or more"));
        }
        let mut network = Network::new(scenario.clone());
        for number in 0..scenario.clients {
            let index = network.connect(scenario.client(number));
            network.run_until_playing(index)?;
        }
        Ok(network)
    }
}
