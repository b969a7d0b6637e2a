//! A turn-based match file grows in proportion to its steps, and still gives every view.

use tickwire_board::Go;
use tickwire_host::Record;
use tickwire_sim::log::{Block, Reader, Replay, Writer};
use tickwire_sim::{Rng, Seed};
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::{ALICE, BOB, play};

/// A game of Go between two clients, and its file.
struct RecordedGame {
    network: Network,
    rng: Rng,
    writer: Option<Writer>,
    file: Vec<u8>,
    /// A spectator's view after each command that was accepted.
    views: Vec<String>,
}

impl RecordedGame {
    fn start() -> Self {
        let scenario = Scenario::new::<Go>().option("size", 19).option("clock_seconds", 3600);
        let scenario = scenario.server(|config| config.recording.enabled = true);
        let network = scenario.clients(2).fps(None).link(Link::rtt_ms(100)).start();
        Self { network, rng: Rng::new(Seed::from(1)), writer: None, file: Vec::new(), views: Vec::new() }
    }

    /// Returns whether the command was accepted.
    fn command(&mut self, client: usize, command: &str) -> bool {
        let is_accepted = play(&mut self.network, client, command).is_none();
        if is_accepted {
            self.views.push(self.network.world().view(None).to_string());
        }
        self.network.take_events(client);
        for record in self.network.take_records() {
            match record {
                Record::Begin(_, header) => self.writer = Some(Writer::begin(&header, &mut self.file)),
                Record::Block(_, block) => self.writer.as_ref().unwrap().block(&block, &mut self.file),
                _ => {}
            }
        }
        is_accepted
    }

    fn play_stones(&mut self, count: usize) {
        for _ in 0..count {
            let game = self.network.world().game::<Go>().unwrap();
            let seat = game.turn().unwrap();
            let client = if self.network.client(ALICE).seat() == Some(seat) { ALICE } else { BOB };
            let view = self.network.world().view(Some(seat));
            // The last legal move is the pass, which is played only if there is no other.
            let stones = view["legal"].as_array().unwrap().len() as u64 - 1;
            let chosen = view["legal"][self.rng.below(stones.max(1)) as usize].as_str().unwrap();
            assert!(self.command(client, chosen));
        }
    }

    /// Replays the file, and checks that its track ends with the views that were played.
    fn assert_reads_back(&self) {
        let mut reader = Reader::open(&self.file[..]).unwrap();
        let mut replay = Replay::new(self.network.world().rules());
        let mut track = Vec::new();
        while let Some(block) = reader.next_block().unwrap() {
            replay.play(&block, |_, _| {}).unwrap();
            if let Block::Track(tick, view) = block {
                assert_eq!(tick, replay.world().unwrap().tick());
                track.push(String::from_utf8(view).unwrap());
            }
        }
        assert!(track.ends_with(&self.views));
        assert_eq!(replay.world().unwrap().checksum(), self.network.world().checksum());
    }
}

#[test]
fn twice_the_moves_take_twice_the_bytes() {
    let mut game = RecordedGame::start();
    game.play_stones(1000);
    let half = game.file.len();
    game.play_stones(1000);
    let whole = game.file.len();
    println!("1,000 moves take {half} bytes, and 2,000 take {whole}");
    assert!(whole * 10 <= half * 22 && whole <= 2000 * 150, "{half} bytes, then {whole}");
    game.assert_reads_back();
}

#[test]
fn refused_commands_in_a_late_position_cost_only_their_frames() {
    let mut game = RecordedGame::start();
    game.play_stones(1980);
    let before = game.file.len();
    for _ in 0..1000 {
        assert!(!game.command(ALICE, "z99"));
    }
    let added = game.file.len() - before;
    println!("1,000 refused commands add {added} bytes");
    assert!(added <= 1000 * 80, "{added} bytes");
    game.play_stones(1);
    game.assert_reads_back();
}
