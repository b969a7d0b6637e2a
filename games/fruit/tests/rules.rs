//! The rules of fruit merge, played through frames.

use serde_json::{Value, json};
use tickwire_fruit::{Config, Event, FruitMerge, TOO_SOON};
use tickwire_proto::frame::{Command, Entry, Identity};
use tickwire_proto::snapshot::{PacketOptions, Sender, Table, Viewer};
use tickwire_proto::{BitWriter, datagram::Ack};
use tickwire_sim::{Entity, GameType, Rng, Seat, StepReport, World};

const WIDTH: f32 = 704.0 / 35.0;

#[derive(Clone)]
struct Match {
    world: World,
    events: Vec<Event>,
}

fn join(seat: u16) -> Entry {
    Entry::Join(
        Seat(seat),
        Identity { name: "player".into(), data: "null".into(), member: 1 + u64::from(seat) },
    )
}

fn drop_at(seat: u16, across: f32) -> Entry {
    Entry::Command(Command {
        seat: Some(Seat(seat)),
        seq: 1,
        json: json!({"drop": across}).to_string().into(),
    })
}

impl Match {
    fn with_options(options: &Value, seed: u64) -> Self {
        let rules = GameType::of::<FruitMerge>().configure_json(&options.to_string()).unwrap();
        Self { world: World::new(&rules, seed.into()), events: Vec::new() }
    }

    fn new(players: u16, seed: u64) -> Self {
        let mut game = Self::with_options(&json!({"seats": players}), seed);
        game.step(&(0..players).map(join).collect::<Vec<_>>());
        game
    }

    fn step(&mut self, entries: &[Entry]) -> StepReport {
        let report = self.world.step(self.world.tick() + 1, entries);
        self.events
            .extend(report.events.iter().map(|(_, json)| serde_json::from_str::<Event>(json).unwrap()));
        report
    }

    fn wait(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| drop(self.step(&[])));
    }

    fn drop_and_wait(&mut self, across: f32, ticks: u32) {
        assert_eq!(self.step(&[drop_at(0, across)]).refusals, []);
        self.wait(ticks);
    }

    fn all(&self, kind: &str, seat: u16) -> Vec<Entity> {
        self.world
            .entities()
            .of_kind(kind)
            .filter(|entity| entity.owner() == Some(Seat(seat)))
            .cloned()
            .collect()
    }

    fn assert_in_the_box(&self) {
        for fruit in self.world.entities().of_kind("fruit") {
            let ([x, y], reach) = (fruit.position(), fruit.number("radius") * 0.5);
            assert!(
                (reach..WIDTH - reach).contains(&x) && (reach..80.0).contains(&y),
                "{fruit:?} at tick {}",
                self.world.tick()
            );
        }
    }

    fn is_asleep(&self) -> bool {
        self.all("fruit", 0).iter().all(|fruit| fruit.number("vx") == 0.0 && fruit.number("vy") == 0.0)
    }

    /// Each fruit must rest on the floor or on a fruit below it.
    fn assert_nothing_hangs(&self) {
        let fruits = self.all("fruit", 0);
        for fruit in &fruits {
            let touches = |other: &Entity| {
                other.distance_to(fruit) < other.number("radius") + fruit.number("radius") + 0.05
            };
            let is_carried =
                fruits.iter().any(|other| other.number("y") < fruit.number("y") && touches(other));
            assert!(is_carried || fruit.number("y") < fruit.number("radius") + 0.05, "{fruit:?}");
        }
    }
}

#[test]
fn a_drop_starts_on_the_line_inside_the_walls_and_falls_at_ten_metres_a_second_squared() {
    for (across, x) in
        [(0.5, WIDTH / 2.0), (0.0, 26.0 / 35.0), (-3.0, 26.0 / 35.0), (1e30, WIDTH - 26.0 / 35.0)]
    {
        let mut game = Match::new(1, 1);
        game.drop_and_wait(across, 59);
        let [at_x, at_y] = game.all("fruit", 0)[0].position();
        assert!((at_x - x).abs() < 0.005 && (at_y - (1258.0 / 35.0 - 5.0)).abs() < 0.02, "{at_x} {at_y}");
    }
}

#[test]
fn drops_are_a_tenth_of_a_second_apart() {
    let mut game = Match::new(1, 1);
    game.drop_and_wait(0.1, 4);
    assert_eq!(game.step(&[drop_at(0, 0.5)]).refusals[0].2.code, TOO_SOON);
    game.drop_and_wait(0.9, 0);
    assert_eq!(game.all("fruit", 0).len(), 2);
}

#[test]
fn every_player_gets_the_announced_sequence_with_its_weights() {
    let mut counts = [[0_u32; 6]; 24];
    for seed in 0..200 {
        let mut game = Match::new(2, seed);
        for (number, count) in counts.iter_mut().enumerate() {
            let announced = game.all("board", 0)[0].clone();
            game.step(&[drop_at(0, number as f32 * 0.37 % 1.0), drop_at(1, 0.5)]);
            let [own, rival] = [0, 1].map(|seat| game.all("board", seat)[0].clone());
            assert_eq!(
                (own.integer("current"), own.integer("next")),
                (announced.integer("next"), rival.integer("next"))
            );
            count[announced.integer("current") as usize] += 1;
            game.wait(5);
        }
    }
    for (drops, weights) in [
        (0..2, [1, 0, 0, 0, 0]),
        (2..5, [1, 1, 0, 0, 0]),
        (5..9, [1, 1, 1, 0, 0]),
        (9..17, [1, 2, 2, 2, 0]),
        (17..24, [1, 2, 2, 2, 1]),
    ] {
        for (tier, weight) in weights.into_iter().enumerate() {
            let share = counts[drops.clone()].iter().map(|count| count[tier + 1]).sum::<u32>() as f32
                / (200 * drops.len()) as f32;
            let expected = weight as f32 / weights.iter().sum::<i32>() as f32;
            assert!(
                (share - expected).abs() <= expected.min(0.05),
                "drops {drops:?}, tier {}: {share}",
                tier + 1
            );
        }
    }
}

#[test]
fn the_lower_of_two_equal_fruits_grows_and_scores() {
    let mut game = Match::new(1, 1);
    game.drop_and_wait(0.5, 600);
    let lower = game.all("fruit", 0)[0].id();
    game.drop_and_wait(0.5, 600);
    let [fruit] = &game.all("fruit", 0)[..] else { panic!("they did not merge") };
    assert_eq!((fruit.id(), fruit.integer("tier"), fruit.number("radius")), (lower, 2, 39.0 / 35.0));
    assert_eq!(game.all("board", 0)[0].integer("score"), 3);
    assert!(matches!(game.events.last(), Some(Event::Merge { fruit, tier: 2, .. }) if *fruit == lower));
    game.assert_nothing_hangs();
}

#[test]
fn fruit_dropped_at_one_x_or_as_fast_as_allowed_stays_in_the_box_until_it_overflows() {
    for (across, gap) in [(0.5, 5), (0.0, 5), (1.0, 30), (0.5, 30)] {
        let mut game = Match::new(1, 3);
        while game.world.result().is_none() {
            game.step(&[drop_at(0, across)]);
            for _ in 0..gap {
                game.step(&[]);
                game.assert_in_the_box();
            }
        }
        assert_eq!(game.world.result().unwrap().reason, "overflow");
        assert!(
            game.all("fruit", 0).len() > 10,
            "{across} {gap}: lost with {} fruit",
            game.all("fruit", 0).len()
        );
        let merged = |event: &Event| {
            if let Event::Merge { tier, .. } = event { i64::from(tier * (tier + 1) / 2) } else { 0 }
        };
        assert_eq!(game.all("board", 0)[0].integer("score"), game.events.iter().map(merged).sum::<i64>());
        assert!(game.all("fruit", 0).iter().all(|fruit| fruit.integer("tier") <= 11));
    }
}

#[test]
fn the_fastest_spins_fit_their_field() {
    let mut fastest = 0.0_f32;
    for seed in 0..4 {
        let mut game = Match::with_options(&json!({"seats": 1, "gravity": 30}), seed);
        let mut rng = Rng::new(seed.into());
        game.step(&[join(0)]);
        while game.world.result().is_none() {
            game.step(&[drop_at(0, rng.between(0.0, 1.0))]);
            for _ in 0..10 {
                game.step(&[]);
                let entities = game.world.entities();
                assert_eq!(entities.out_of_range().map(|value| value.to_string()), None);
                fastest = entities.iter().map(|entity| entity.number("spin").abs()).fold(fastest, f32::max);
            }
        }
    }
    assert!(fastest > 20.0, "{fastest}");
}

#[test]
fn a_merge_inside_a_sleeping_pile_leaves_nothing_in_mid_air() {
    let (mut game, mut rng, mut merges) = (Match::new(1, 5), Rng::new(5.into()), 0);
    (0..40).for_each(|_| game.drop_and_wait(rng.between(0.0, 1.0), 30));
    for _ in 0..25 {
        let before = game.events.len();
        game.drop_and_wait(rng.between(0.0, 1.0), 60);
        for _ in 0..120 {
            if !game.is_asleep() {
                game.wait(30);
            }
        }
        assert!(game.is_asleep());
        game.assert_nothing_hangs();
        merges += game.events.len() - before - 1;
    }
    assert!(merges >= 5, "{merges}");
}

#[test]
fn a_sleeping_pile_costs_nothing_and_a_rolling_fruit_tells_its_spin() {
    let (mut game, mut rng) = (Match::new(1, 2), Rng::new(2.into()));
    (0..20).for_each(|_| game.drop_and_wait(rng.between(0.4, 0.6), 30));
    assert!(game.all("fruit", 0).iter().any(|fruit| fruit.number("spin").abs() > 0.1));
    let (mut table, mut sender, viewer) =
        (Table::new(game.world.rules().schema()), Sender::default(), Viewer::default());
    let sizes: Vec<_> = (0..3000)
        .map(|seq| {
            let mut writer = BitWriter::default();
            game.wait(2);
            table.update(game.world.tick(), &game.world.entities(), false).unwrap();
            sender.observe(&table, &viewer);
            sender.write(
                &table,
                &viewer,
                PacketOptions { seq, max_bits: usize::MAX, repeat: false },
                &mut writer,
            );
            sender.handle_ack(&table, Ack { latest: seq, earlier: 0 });
            writer.bit_len()
        })
        .collect();
    assert!(
        game.is_asleep() && sizes[0] > 500 && sizes[2500..].iter().all(|&bits| bits == 10),
        "{:?}",
        &sizes[2990..]
    );
}

#[test]
fn the_last_one_standing_wins_and_a_leaver_has_lost() {
    let mut game = Match::new(3, 1);
    game.step(&[Entry::Leave(Seat(1))]);
    assert!(game.world.result().is_none() && !game.world.is_open(Seat(1)));
    while game.world.result().is_none() {
        game.drop_and_wait(0.5, 5);
    }
    assert_eq!(game.world.result().unwrap().winners, [Seat(2)]);
    assert_eq!(
        game.events.iter().filter(|event| matches!(event, Event::Lost { .. })).collect::<Vec<_>>(),
        [&Event::Lost { seat: Seat(1) }, &Event::Lost { seat: Seat(0) }]
    );
}

/// A frame of a match that alternates between busy spells and spells long enough for all to sleep.
fn scripted(tick: u64) -> Vec<Entry> {
    let drops = tick % 3000 < 900 && tick.is_multiple_of(40);
    drops.then(|| drop_at(0, (tick * 37 % 101) as f32 / 100.0)).into_iter().collect()
}

#[test]
fn a_peer_that_loaded_joined_late_or_rolled_back_agrees_on_every_tick() {
    let mut original = Match::new(1, 7);
    let (mut loaded, mut rolled_back, mut slept, mut saved_after_merge) =
        (Vec::<World>::new(), original.world.clone(), false, false);
    for tick in 2..=13_000 {
        let merged = original.step(&scripted(tick)).events.iter().any(|(_, json)| json.contains("merge"));
        if tick % 100 == 0 {
            let (saved, mut wrong) = (rolled_back.clone(), rolled_back);
            (0..12).for_each(|ahead| drop(wrong.step(saved.tick() + 1 + ahead, &[drop_at(0, 0.3)])));
            rolled_back = saved;
        }
        let checksum = original.world.checksum();
        for world in loaded.iter_mut().chain([&mut rolled_back]) {
            world.step(world.tick() + 1, &scripted(tick));
            assert_eq!(world.checksum(), checksum, "tick {tick}: {:?}", original.world.diff(world).first());
        }
        // Saved with a body just removed, with everything asleep, and as a late joiner.
        let is_first_merge = merged && tick > 600 && !std::mem::replace(&mut saved_after_merge, true);
        if is_first_merge || tick == 2999 || tick == 5000 {
            slept |= original.is_asleep();
            loaded.push(World::load(original.world.rules(), &original.world.keyframe()).unwrap());
        }
    }
    assert!(slept && loaded.len() == 3 && original.world.result().is_none());
}

#[test]
fn a_bad_option_is_named() {
    let error = |options: &str| GameType::of::<FruitMerge>().configure_json(options).unwrap_err().message;
    assert_eq!(error(r#"{"seats": 5}"#), r#"fruit: option "seats" is 5; use 1 to 4"#);
    assert_eq!(error(r#"{"width": 200}"#), r#"fruit: option "radii" is 115; use 15 to 100"#);
    assert_eq!(Config::default().seats, 2);
}

#[test]
fn against_others_a_fruit_that_is_held_for_five_seconds_drops_by_itself() {
    let drops = |game: &Match| {
        game.events.iter().filter(|event| matches!(event, Event::Drop { seat: Seat(1), .. })).count()
    };
    let mut game = Match::new(2, 1);
    for expected in 1..=2 {
        game.wait(299);
        assert_eq!(drops(&game), expected - 1);
        game.wait(1);
        assert_eq!(drops(&game), expected);
    }

    let mut alone = Match::new(1, 1);
    alone.wait(700);
    assert_eq!(alone.events, []);
}

#[test]
fn a_match_that_its_only_player_leaves_is_abandoned() {
    let mut game = Match::new(1, 1);
    game.step(&[Entry::Leave(Seat(0))]);
    assert_eq!(game.world.result().unwrap().reason, "abandoned");
}
