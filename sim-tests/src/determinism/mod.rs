//! A server and two peers at different frame rates, compared on every tick.
//!
//! Rollback, recovery and replays all need a game to reach the same state from the same frames. So synthetic
//! players play a match, the server logs a checksum for every tick, and two peers simulate that log again. One
//! can be rolled back on every tick, as in the sync test of GGPO and `ggrs`, which finds state that `Clone`
//! misses. The other is saved and loaded on every tick, which finds state that `Serialize` misses.

mod history;
mod peer;
mod run;
mod snapshot;
mod verdict;

use std::time::Duration;

use tickwire_client_core::Client;
use tickwire_server::Seconds;
use tickwire_sim::{Code, Game, Reason, Rules, SyncMode, Tick};

use self::peer::{ReplayPeer, Stress};
use self::run::{DeterminismRun, FirstMatchFile};
pub use self::verdict::{Divergence, Verdict};
use crate::link::Link;
use crate::network::Network;
use crate::scenario::Scenario;

/// A real-time room gets at least this many bots, so that more happens than two players can cause.
const MIN_BOTS: u16 = 6;
/// Longer than any run, so that a match is logged as one part.
const ENDLESS: Duration = Duration::from_secs(1 << 30);
/// How long a spectator waits for a player to open the room.
const OPEN_TIMEOUT: Duration = Duration::from_secs(60);

/// A determinism test. Two synthetic players play the scenario; beside each runs a peer that
/// simulates the server's log at that player's frame rate, the second through a save and a load on
/// every tick.
///
/// A turn-based game gets as many players as it needs to start, and wherever a number of ticks is
/// asked for or given, it counts that game's steps.
#[derive(Clone, Debug)]
pub struct Determinism {
    scenario: Scenario,
    ticks: u64,
    fps: [u32; 2],
    fault_at: Option<Tick>,
    forced_rollback: usize,
    records: bool,
}

impl Determinism {
    /// A run of 3,600 ticks at 30 and 144 frames a second.
    pub fn new(scenario: Scenario) -> Self {
        Self { scenario, ticks: 3600, fps: [30, 144], fault_at: None, forced_rollback: 0, records: false }
    }

    /// Sets how many ticks to compare.
    pub fn ticks(self, ticks: u64) -> Self {
        Self { ticks, ..self }
    }

    /// Sets the two peers' frame rates.
    pub fn fps(self, fps: [u32; 2]) -> Self {
        Self { fps, ..self }
    }

    /// Flips the lowest bit of one body's position in the second peer, between this tick's step and its checksum.
    pub fn inject_fault(self, tick: Tick) -> Self {
        Self { fault_at: Some(tick), ..self }
    }

    /// Makes the first peer go back this many ticks on every tick, and simulate them again.
    pub fn forced_rollback(self, ticks: usize) -> Self {
        Self { forced_rollback: ticks, ..self }
    }

    /// Keeps the first match as [`Verdict::file`].
    pub fn record(self) -> Self {
        Self { records: true, ..self }
    }

    /// Runs the test. The error says why it could not be run to its end. Its code is `game_fault` if the
    /// game panicked, could not be saved, held a NaN or published a value outside its field's range.
    pub fn run(&self) -> Result<Verdict, Reason> {
        self.run_with_progress(|_| {})
    }

    /// The same. It calls `on_progress` again and again, with the number of ticks that have been played.
    pub fn run_with_progress(&self, mut on_progress: impl FnMut(u64)) -> Result<Verdict, Reason> {
        let rules = Rules::for_room(self.scenario.game, self.scenario.options.clone(), self.scenario.sync)?;
        let network = self.connect_players(&rules)?;
        let rolled_back = Stress { rollback: self.forced_rollback, ..Stress::default() };
        let reloaded = Stress { reloads: true, fault_at: self.fault_at, ..Stress::default() };
        let peers = [ReplayPeer::new(&rules, rolled_back), ReplayPeer::new(&rules, reloaded)];
        let first_match = if self.records { FirstMatchFile::Wanted } else { FirstMatchFile::Closed };
        let run = DeterminismRun::new(network, peers, self.ticks, first_match);
        run.into_verdict(&mut |ticks_left| on_progress(self.ticks - ticks_left))
    }

    /// A network whose server logs every tick, with the synthetic players dialling it.
    fn connect_players(&self, rules: &Rules) -> Result<Network, Reason> {
        let scenario = self.scenario.clone().autoplay().server(|config| {
            config.rooms.checksum_seconds = Seconds(Duration::ZERO);
            // The state of every tick must be there to be looked at.
            config.rooms.batch_ticks = false;
            config.rooms.bots = config.rooms.bots.max(MIN_BOTS);
            config.recording.enabled = true;
            config.recording.part_seconds = Seconds(ENDLESS);
        });
        // Nobody can take a turn for an empty seat.
        let is_turn_based = rules.sync(scenario.sync)?.is_none();
        let players = if is_turn_based { rules.players_to_start().max(2) } else { 2 };

        let mut network = Network::new(scenario.clone());
        for index in 0..usize::from(players) {
            let mut join = scenario.join(&format!("player{index}"));
            join.spectate = index >= rules.schema().seats().into();
            if join.spectate {
                // A spectator cannot open the room. If the player fails to, the run says why.
                network.run_until(OPEN_TIMEOUT, |network| network.host().rooms().next().is_some());
            }
            network.connect(
                Client::new(join).with_game_type(scenario.game).autoplay(scenario.autoplay_seed(index)),
            );
            network.set_fps(index, self.fps[index % self.fps.len()]);
        }
        Ok(network)
    }
}

/// Tests that a game is deterministic: two peers at different frame rates on a lossy link, one saved and
/// loaded and one rolled back on every tick, in each sync mode that the game allows. The
/// game's [`bot`](Game::bot) plays, so write one that does all that a player can. In a turn-based game
/// the players pick from the `legal` arrays of their views.
///
/// # Panics
/// If a peer differs from the server, the state cannot be saved or holds a NaN, or a published value is
/// outside its field's range. The message names the tick, the entity and the field.
pub fn check<G: Game>() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let scenario = Scenario::new::<G>().sync(mode).link(Link::rtt_ms(100).jitter_ms(20).loss(0.05));
        let rules = Rules::for_room(scenario.game, scenario.options.clone(), Some(mode));
        let how = match &rules {
            Ok(rules) if rules.is_turn_based() => String::new(),
            _ => format!(" in {mode} sync"),
        };
        if mode == SyncMode::Inputs && rules.is_ok_and(|rules| rules.sync(Some(mode)).is_err()) {
            continue;
        }
        match Determinism::new(scenario).ticks(1800).forced_rollback(4).run() {
            Ok(Verdict { divergence: None, .. }) => {}
            Ok(Verdict { divergence: Some(divergence), .. }) => {
                panic!("{} is not deterministic{how}: {divergence}", G::NAME)
            }
            Err(reason) if reason.code == Code::GAME_FAULT => {
                panic!("{} has a fault{how}: {}", G::NAME, reason.message)
            }
            Err(reason) => panic!("{} could not be tested{how}: {}", G::NAME, reason.message),
        }
    }
}
