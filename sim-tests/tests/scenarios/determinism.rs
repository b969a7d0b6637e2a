//! The determinism harness passes sound games and names what is wrong with unsound ones.

use serde::{Deserialize, Serialize};
use tickwire_drones::Drones;
use tickwire_sim::{EntityId, Frame, Game, Outcome, Seed, Setup, Tick};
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
    assert!(found.first.field.ends_with("position.translation[0]"), "{found}");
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
#[should_panic(expected = "peer 1 differs from the server at tick 901: entity 42, game[0].mana")]
fn the_check_names_state_that_is_not_saved() {
    check::<Leaky<false>>();
}

#[test]
#[should_panic(expected = "peer 0 differs from the server at tick 6: entity 42, game[0].mana")]
fn the_check_names_state_that_a_rollback_loses() {
    check::<Leaky<true>>();
}
