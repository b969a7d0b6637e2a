//! The determinism harness passes sound games and names what is wrong with unsound ones.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickwire_drones::Drones;
use tickwire_sim::prelude::*;
use tickwire_sim_tests::{Determinism, Link, Scenario, check};

fn lossy<G: Game>() -> Scenario {
    Scenario::new::<G>().link(Link::rtt_ms(200).jitter_ms(20).loss(0.1))
}

#[test]
fn drones_pass_the_one_call_check() {
    check::<Drones>();
}

#[test]
fn a_seed_gives_one_run() {
    let checksum = |seed| Determinism::new(lossy::<Drones>().seed(seed)).ticks(900).run().unwrap().checksum;
    assert_eq!(checksum(1), checksum(1));
    assert_ne!(checksum(1), checksum(2));
}

#[test]
fn every_entity_of_interest_is_within_two_centimetres_on_a_lossless_link() {
    for seats in [64, 200] {
        let scenario = Scenario::new::<Drones>()
            .option("seats", seats)
            .server(|config| config.rooms.bots = seats)
            .link(Link::rtt_ms(100));
        let verdict = Determinism::new(scenario).ticks(600).run().unwrap();
        assert_eq!(verdict.divergence, None);
        assert!((0.005..=0.02).contains(&verdict.max_stale_error), "{}", verdict.max_stale_error);
    }
}

#[test]
fn one_flipped_bit_is_reported_at_its_tick_with_entity_and_field() {
    let found = Determinism::new(lossy::<Drones>())
        .ticks(600)
        .inject_fault(Tick(333))
        .run()
        .unwrap()
        .divergence
        .unwrap();
    assert_eq!((found.tick, found.peer, found.first.entity.is_some()), (Tick(333), 1, true));
    assert_eq!(found.first.field, "x", "{found}");
    let bits = |hex: &str| u32::from_str_radix(&hex[2..], 16).unwrap();
    assert_eq!(bits(&found.first.left) ^ bits(&found.first.right), 1);
}

#[derive(Serialize, Deserialize)]
struct Unit {
    id: EntityId,
    mana: u32,
    #[serde(skip)]
    unsaved: u32,
    uncloned: u32,
}

impl Clone for Unit {
    fn clone(&self) -> Self {
        Self { uncloned: self.uncloned & !1, ..*self }
    }
}

/// A game whose unpublished state depends on a field that is not saved, or that is cloned wrongly.
#[derive(Clone, Serialize, Deserialize)]
struct Leaky<const CLONES_WRONGLY: bool>(Vec<Unit>);

impl<const CLONES_WRONGLY: bool> Game for Leaky<CLONES_WRONGLY> {
    const NAME: &'static str = "leaky";

    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(2, []))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self(vec![Unit { id: EntityId(42), mana: 0, unsaved: 0, uncloned: 0 }])
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        let unit = &mut self.0[0];
        if CLONES_WRONGLY {
            unit.uncloned += 1;
            unit.mana += unit.uncloned;
        } else {
            unit.unsaved += 1;
            unit.mana += unit.unsaved;
        }
    }
}

#[test]
#[should_panic(expected = "peer 1 differs from the server at tick 2: entity 42, game[0].mana")]
fn the_check_names_state_that_is_not_saved() {
    check::<Leaky<false>>();
}

#[test]
#[should_panic(expected = "peer 0 differs from the server at tick 6: entity 42, game[0].mana")]
fn the_check_names_state_that_a_rollback_loses() {
    check::<Leaky<true>>();
}

/// A small state and its rule, which [`Toy`] makes a game of.
trait Part: Clone + Default + Serialize + DeserializeOwned + Send + 'static {
    fn advance(&mut self, tick: u64);

    /// The x and the ammunition of the game's one entity.
    fn shown(&self) -> (f32, i64) {
        (0.0, 0)
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Toy<P>(P);

impl<P: Part> Game for Toy<P> {
    const NAME: &'static str = "toy";

    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        let fields = [Field::number("x", -10.0..=10.0, 0.01), Field::integer("ammo", 0..=9)];
        Ok(Setup::real_time(2, [Kind::new("tank").group(fields)]))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self(P::default())
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        self.0.advance(frame.tick().0);
    }

    fn publish(&self, entities: &mut Entities) {
        let (x, ammo) = self.0.shown();
        entities.add("tank", EntityId(7)).with(x).with(ammo);
    }
}

/// What the one-call check says of a game that fails it.
fn complaint<P: Part>() -> String {
    let payload = std::panic::catch_unwind(check::<Toy<P>>).expect_err("the game passed");
    *payload.downcast::<String>().unwrap()
}

#[track_caller]
fn assert_says(complaint: &str, expected: &str) {
    assert!(complaint.contains(expected), "{complaint}");
}

/// Two balls whose rope is tied or cut every 7 ticks, after the physics has stepped.
#[derive(Clone, Serialize, Deserialize)]
struct Rope {
    physics: Physics,
    balls: [RigidBodyHandle; 2],
    rope: Option<ImpulseJointHandle>,
}

impl Default for Rope {
    fn default() -> Self {
        let mut physics = Physics::new(Vector::ZERO, 1.0 / 60.0);
        let balls = [(0, -1.0), (1, 1.0)].map(|(id, side)| {
            let ball = RigidBodyBuilder::dynamic().translation(Vector::X * side).linvel(Vector::Y * side);
            physics.spawn(EntityId(id), ball, ColliderBuilder::ball(0.5))
        });
        Self { physics, balls, rope: None }
    }
}

impl Part for Rope {
    fn advance(&mut self, tick: u64) {
        self.physics.step();
        if !tick.is_multiple_of(7) {
            return;
        }
        if let Some(rope) = self.rope.take() {
            self.physics.remove_impulse_joint(rope);
        } else {
            let [first, second] = self.balls;
            self.rope = Some(self.physics.insert_impulse_joint(first, second, RopeJointBuilder::new(2.0)));
        }
    }
}

#[test]
fn a_game_that_edits_joints_after_its_physics_step_passes_the_check() {
    check::<Toy<Rope>>();
}

#[test]
fn the_check_finds_state_that_is_unsaved_for_a_single_tick() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Fuse {
        #[serde(skip)]
        lit: bool,
        bangs: u32,
    }

    impl Part for Fuse {
        fn advance(&mut self, tick: u64) {
            self.bangs += u32::from(self.lit);
            self.lit = tick == 123;
        }
    }

    assert_says(&complaint::<Fuse>(), "peer 1 differs from the server at tick 124: game.bangs");
}

#[test]
fn the_check_names_a_hash_map_or_set_as_the_cause() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Scores {
        by_name: HashMap<u64, u8>,
    }

    impl Part for Scores {
        fn advance(&mut self, tick: u64) {
            self.by_name.insert(tick % 50, 1);
        }
    }

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Visited {
        cells: Vec<HashSet<u64>>,
    }

    impl Part for Visited {
        fn advance(&mut self, tick: u64) {
            self.cells = vec![HashSet::new(), (0..tick % 50).collect()];
        }
    }

    assert_says(&complaint::<Scores>(), "the likely cause: game.by_name is a `HashMap`, whose order");
    assert_says(&complaint::<Visited>(), "the likely cause: game.cells[1] is a `HashSet`, whose order");
}

#[test]
fn the_check_names_a_nan_whether_or_not_it_is_published() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Tank<const SHOWS_IT: bool> {
        heading: f32,
        id: EntityId,
    }

    impl<const SHOWS_IT: bool> Default for Tank<SHOWS_IT> {
        fn default() -> Self {
            Self { heading: 0.0, id: EntityId(7) }
        }
    }

    impl<const SHOWS_IT: bool> Part for Tank<SHOWS_IT> {
        fn advance(&mut self, tick: u64) {
            self.heading = Vector::new(tick as f32 - 41.0, 0.0).normalize().x;
        }

        fn shown(&self) -> (f32, i64) {
            (if SHOWS_IT { self.heading } else { 0.0 }, 0)
        }
    }

    let published =
        "toy has a fault in snapshots sync: at tick 41, entity 7 of kind \"tank\", field \"x\" is NaN";
    assert_says(&complaint::<Tank<true>>(), published);
    assert_says(&complaint::<Tank<false>>(), "at tick 41, entity 7, game.heading is NaN");
}

#[test]
fn the_check_names_a_value_outside_its_range() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Runaway<const MOVES: bool>(u16);

    impl<const MOVES: bool> Part for Runaway<MOVES> {
        fn advance(&mut self, _: u64) {
            self.0 += 1;
        }

        fn shown(&self) -> (f32, i64) {
            if MOVES { (f32::from(self.0) / 4.0, 0) } else { (0.0, self.0.into()) }
        }
    }

    assert_says(&complaint::<Runaway<true>>(), "field \"x\" is 10.25, outside its range -10..=10");
    assert_says(&complaint::<Runaway<false>>(), "field \"ammo\" is 10, outside its range 0..=9");
}

#[test]
fn the_check_names_a_value_that_cannot_be_loaded_however_briefly_it_is_held() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Guest {
        profile: Option<serde_json::Value>,
    }

    impl Part for Guest {
        fn advance(&mut self, tick: u64) {
            self.profile = (tick == 77).then(|| serde_json::json!({"skin": "red"}));
        }
    }

    let complaint = complaint::<Guest>();
    assert_says(&complaint, "at tick 77");
    assert_says(&complaint, "`game.profile`: its type needs a format with type tags");
}
