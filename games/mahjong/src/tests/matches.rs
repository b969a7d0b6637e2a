//! Seeded whole matches, checked after every step and then replayed from their log.

use serde_json::json;
use tickwire_proto::frame::{Command, Entry, Frame, Identity, Span};
use tickwire_sim::log::{Block, Header, Reader, Replay, Writer};
use tickwire_sim::{Game, GameType, Rng, Seat, Seed, Skill, Thinker, Tick, World};

use super::scene::assert_sheet_adds_up;
use crate::deal::{Deal, Phase, STICK};
use crate::engine::Engine;
use crate::meld::tiles_of;
use crate::variant::Variant;
use crate::{Riichi, RiichiRules, Taiwanese, TaiwaneseRules};

pub trait Mahjong: Game {
    type Rules: Variant;

    fn engine(&self) -> &Engine<Self::Rules>;
}

impl Mahjong for Riichi {
    type Rules = RiichiRules;

    fn engine(&self) -> &Engine<RiichiRules> {
        &self.0
    }
}

impl Mahjong for Taiwanese {
    type Rules = TaiwaneseRules;

    fn engine(&self) -> &Engine<TaiwaneseRules> {
        &self.0
    }
}

/// `TICKWIRE_GAMES`, or the default.
pub fn games(default: u64) -> u64 {
    std::env::var("TICKWIRE_GAMES").map_or(default, |games| games.parse().unwrap())
}

pub fn join(seat: u16, member: u64) -> Entry {
    Entry::Join(Seat(seat), Identity { name: format!("p{seat}").into(), data: "null".into(), member })
}

pub fn command(seat: usize, text: &str) -> Entry {
    Entry::Command(Command { seat: Some(Seat(seat as u16)), seq: 1, json: json!(text).to_string().into() })
}

pub fn empty_room<G: Game>(options: &str, seed: u64) -> World {
    World::starting_at(
        &GameType::of::<G>().configure_json(options).unwrap(),
        Seed::from(seed),
        Tick(5_000_000),
    )
}

/// Plays to the end, and shows each step to `stepped`. A seat without a skill plays at random, and now and
/// then lets its time run out.
pub fn play<G: Mahjong>(
    world: &mut World,
    seed: u64,
    skills: [Option<Skill>; 4],
    mut stepped: impl FnMut(&World, Vec<Entry>),
) {
    let mut rng = Rng::new(Seed::from(!seed));
    let (mut tick, mut entries) = (world.tick() + 1, Vec::from([0, 1, 2, 3].map(|seat| join(seat, 1))));
    for _ in 0..100_000 {
        assert_eq!(world.step(tick, &entries).refusals, [], "seed {seed}");
        stepped(world, entries);
        let Some(deadline) = world.next_deadline() else { return assert!(world.result().is_some()) };
        let (engine, first) = (world.game::<G>().unwrap().engine(), rng.below(4) as usize);
        let asked = crate::deal::seats_from(first).find(|&seat| !engine.legal(seat).is_empty());
        let answer = asked.and_then(|seat| {
            let text = match skills[seat] {
                Some(skill) => engine.decision(seat)?.make(&mut Thinker::with_budget(skill, rng.seed(), 200)),
                None if rng.chance(0.02) => return None,
                None => {
                    let legal = engine.legal(seat);
                    legal[rng.below(legal.len() as u64) as usize].command(engine.ply)
                }
            };
            Some(command(seat, &text))
        });
        tick = if answer.is_some() { tick + 1 + rng.below(50) } else { deadline };
        (tick, entries) =
            if tick < deadline { (tick, Vec::from_iter(answer)) } else { (deadline, Vec::new()) };
    }
    panic!("seed {seed} did not end");
}

fn assert_conserved<V: Variant>(rules: &V, deal: &Deal, seed: u64) {
    let mut tiles: Vec<_> = deal.wall.iter().chain(&deal.indicators).copied().collect();
    for player in &deal.players {
        tiles.extend(player.concealed().chain(tiles_of(&player.melds)).chain(player.flowers.iter().copied()));
        tiles.extend(player.discards.iter().filter(|discard| !discard.called).map(|discard| discard.tile));
        let beyond_the_sets = player.concealed().count() + 3 * player.melds.len() - 3 * V::SETS;
        assert!(beyond_the_sets == 1 || beyond_the_sets == 2, "seed {seed}");
    }
    let mut expected = rules.tiles();
    tiles.sort_unstable();
    expected.sort_unstable();
    assert_eq!(tiles, expected, "seed {seed}");
    let points: i64 = deal.players.iter().map(|player| player.score).sum();
    assert_eq!(points + STICK * i64::from(deal.round.sticks), 4 * rules.start_points(), "seed {seed}");
}

fn sweep<G: Mahjong>(options: &str, games: u64, skills: [Option<Skill>; 4]) {
    for seed in 0..games {
        let mut world = empty_room::<G>(options, seed);
        let (rules, mut file) = (world.rules().clone(), Vec::new());
        let writer = Writer::begin(&Header::new(&rules, Seed::from(seed)), &mut file);
        writer.block(&Block::keyframe(&world), &mut file);
        let (mut span, mut copy) = (Span::after(world.tick()), world.clone());
        play::<G>(&mut world, seed, skills, |world, entries| {
            let (engine, tick) = (world.game::<G>().unwrap().engine(), world.tick());
            assert_conserved(&engine.rules, engine.deal.as_ref().unwrap(), seed);
            if engine.deal.as_ref().is_some_and(|deal| matches!(deal.phase, Phase::End(_))) {
                assert_sheet_adds_up(&world.view(None)["hand_end"]);
            }
            copy.step(tick, &entries);
            if span.frames.len() % 7 == 0 || world.result().is_some() {
                copy = World::load(&rules, &copy.keyframe()).unwrap();
                assert_eq!(copy.checksum(), world.checksum(), "seed {seed}");
                span.checksums.push((tick, world.checksum()));
            }
            span.through = tick;
            span.frames.push(Frame { tick, entries });
        });
        assert_eq!(copy.view(Some(Seat(0))), world.view(Some(Seat(0))));
        assert_eq!(world.view(None)["standings"][0]["seat"], json!(world.result().unwrap().winners[0]));

        let checksums = span.checksums.len() as u64;
        writer.block(&Block::Frames(span), &mut file);
        let (mut reader, mut replay) = (Reader::open(&file[..]).unwrap(), Replay::new(&rules));
        while let Some(block) = reader.next_block().unwrap() {
            replay.play(&block, |_, _| ()).unwrap();
        }
        assert_eq!(
            (replay.checksums_checked(), replay.world().unwrap().checksum()),
            (checksums, world.checksum())
        );
    }
}

#[test]
fn random_riichi_matches_end_conserve_and_replay() {
    sweep::<Riichi>("", games(10), [None; 4]);
}

#[test]
fn random_taiwanese_matches_end_conserve_and_replay() {
    // Random hands are nearly all drawn, and each draw is a repeat.
    sweep::<Taiwanese>(r#"{"max_repeats": 1}"#, games(10), [None; 4]);
}

const MIXED: [Option<Skill>; 4] =
    [Some(Skill::EASY), Some(Skill::MEDIUM), Some(Skill::EASY), Some(Skill::MEDIUM)];

#[test]
fn computers_riichi_matches_end_conserve_and_replay() {
    sweep::<Riichi>(r#"{"min_call_seconds": 0}"#, games(3), MIXED);
}

#[test]
fn computers_taiwanese_matches_end_conserve_and_replay() {
    sweep::<Taiwanese>(r#"{"min_call_seconds": 0}"#, games(3), MIXED);
}

#[test]
fn seats_are_free_until_the_deal_and_a_table_of_computers_alone_ends() {
    let mut world = empty_room::<Riichi>("", 1);
    world.step(world.tick() + 1, &[join(0, 1), join(1, 1), join(2, 0), Entry::Leave(Seat(1))]);
    assert!(
        world.view(None)["waiting_for"] == 2 && world.is_open(Seat(1)) && world.next_deadline().is_none()
    );
    world.step(world.tick() + 1, &[join(1, 0), join(3, 0)]);
    assert!(world.view(None)["phase"] == "turn" && !world.is_open(Seat(1)));
    world.step(world.tick() + 1, &[command(0, "resign")]);
    assert_eq!(world.result().unwrap().reason, "resignation");
    assert_eq!(world.view(None)["standings"][3]["seat"], 0);
}
