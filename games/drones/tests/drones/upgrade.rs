//! A state that version 1 of the rules saved, against what those rules went on to publish.

use std::collections::BTreeMap;

use tickwire_drones::Drones;
use tickwire_sim::log::{Block, Reader, TrackPlayer, stepped_ticks};
use tickwire_sim::{GameType, World};

/// Recorded under version 1, and never again. Its last keyframe is from the middle of the match.
const MATCH: &[u8] = include_bytes!("rules-1.twm");
/// Half a second.
const COMPARED_TICKS: u64 = 30;

#[test]
fn an_upgraded_match_plays_on_with_every_drone_bullet_and_score() {
    let mut reader = Reader::open(MATCH).unwrap();
    let header = reader.header().clone();
    let rules = GameType::of::<Drones>().reconfigure(&header.config).unwrap();
    assert!(*rules.schema() == header.schema);

    let mut track = TrackPlayer::new(&header.schema);
    let mut recorded = BTreeMap::new();
    let mut played = BTreeMap::new();
    let mut world = None;
    while let Some(block) = reader.next_block().unwrap() {
        match (block, &mut world) {
            (Block::Track(tick, bytes), _) => {
                recorded.insert(tick, track.play(tick, &bytes).unwrap().clone());
            }
            (Block::Keyframe(_, keyframe), world) => {
                *world = Some(World::resume(&rules, 1, &keyframe).unwrap());
                played.clear();
            }
            (Block::Frames(span), Some(world)) => {
                for tick in stepped_ticks(&rules, &span) {
                    world.step(tick, span.entries(tick));
                    played.insert(tick, world.entities());
                }
            }
            _ => {}
        }
    }

    let first = *played.keys().next().unwrap();
    let mut bullets = 0;
    for (tick, old) in recorded.range(first..first + COMPARED_TICKS) {
        let new = &played[tick];
        assert_eq!(new.len(), old.len());
        for old in old.iter() {
            let new = new.by_id(old.id()).unwrap();
            assert!(new.owner() == old.owner() && new.distance_to(old) < 0.05, "{new:?} was {old:?}");
            for field in ["hp", "kills", "deaths"] {
                if old.kind().field(field).is_some() {
                    assert_eq!(new.integer(field), old.integer(field), "{field} of {old:?}");
                }
            }
        }
        bullets += new.of_kind("bullet").count();
    }
    assert!(first.0 > 100 && bullets > 0, "{bullets} bullets after tick {first}");
}
