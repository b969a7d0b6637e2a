//! The computer players' measure of a hand, their choices and their strength.

use serde_json::json;
use tickwire_sim::{Rng, Seed, Skill, Thinker};

use super::matches::{Mahjong, empty_room, games, play};
use super::scene::{Scene, stack, tiles};
use crate::computer::Ruler;
use crate::shape::{is_sets_and_pair, with};
use crate::tile::{KINDS, Tile, count};
use crate::{Riichi, RiichiRules, Taiwanese};

type Table = Scene<RiichiRules>;

fn choice(table: &Table, seat: usize, skill: &str) -> String {
    let mut thinker = Thinker::with_budget(skill.parse().unwrap(), Seed::from(1), 0);
    let command = table.engine.decision(seat).unwrap().make(&mut thinker);
    command.split(" @").next().unwrap().to_owned()
}

#[test]
fn distance_counts_the_missing_tiles() {
    let mut ruler = Ruler::default();
    for (hand, distance) in [
        ("123m456p789s1111z", 2),
        ("147m147p147s1234z", 9),
        ("123456789m1245p", 2),
        ("123567m234678p2355s", 1),
    ] {
        assert_eq!(ruler.distance(&count(tiles(hand)), tiles(hand).len() / 3), distance, "{hand}");
    }
    // Hands of one suit are the hardest to split.
    let (mut rng, mut suit) = (Rng::new(Seed::from(1)), Vec::from_iter(Tile::set().take(36)));
    for sets in (0..600).map(|round| round % 6) {
        rng.shuffle(&mut suit);
        let hand = count(suit[..3 * sets + 1].iter().copied());
        let is_ready = (0..KINDS).any(|kind| hand[kind] < 4 && is_sets_and_pair(&with(&hand, kind)));
        assert_eq!(ruler.distance(&hand, sets) == 1, is_ready, "{hand:?}");
    }
}

#[test]
fn it_declares_riichi_on_the_wider_wait() {
    let table = Table::new(stack(["123567m234p2499s", "", "", ""], "5s"));
    assert_eq!(choice(&table, 0, "hard"), "riichi 2s");
}

#[test]
fn it_calls_only_with_a_yaku_in_view() {
    for (hand, tile, expected) in [
        ("123m56p2378s1z9p77z", "7z", "pon 7z 7z"),
        ("123m56p2378s1z9p33z", "3z", "pass"),
        ("234m56p3477s468s1z", "7p", "chi 5p 6p"),
        ("123m56p789s99m45s1z", "7p", "pass"),
    ] {
        let mut table = Table::new(stack(["", hand, "", ""], tile));
        assert_eq!(choice(table.play("0 -"), 1, "hard"), expected, "{hand}");
    }
}

#[test]
fn only_a_deep_computer_breaks_a_poor_hand_to_defend() {
    let mut table = Table::new(stack(["123567m234p2355s", "189m1678p159s235z", "", ""], "7p9p")).later();
    table.play("0 riichi 7p").pass();
    assert_eq!(choice(&table, 1, "hard"), "discard 7p");
    assert_ne!(choice(&table, 1, "easy,near_best=0"), "discard 7p");
}

/// The share of matches that a hard computer wins against three such rivals.
fn share_won<G: Mahjong>(games: u64, rival: Option<Skill>) -> f64 {
    let (mut firsts, mut ranks, mut points) = (0.0, 0, 0);
    for seed in 0..games {
        let mut world = empty_room::<G>(r#"{"min_call_seconds": 0}"#, seed);
        play::<G>(&mut world, seed, [Some(Skill::HARD), rival, rival, rival], |_, _| ());
        let (view, engine) = (world.view(None), world.game::<G>().unwrap().engine());
        let rank =
            view["standings"].as_array().unwrap().iter().position(|row| row["seat"] == json!(0)).unwrap();
        firsts += f64::from(rank == 0);
        ranks += rank + 1;
        points += engine.deal.as_ref().unwrap().players[0].score;
    }
    let (rival, rank) = (rival.map_or("random", |skill| skill.level()), ranks as f64 / games as f64);
    let score = points / games as i64;
    println!(
        "{}, against {rival}: first in {firsts} of {games}, mean rank {rank:.2}, mean score {score}",
        G::NAME
    );
    firsts / games as f64
}

#[test]
fn hard_beats_random_play() {
    assert!(share_won::<Riichi>(games(4), None) >= 0.75);
    assert!(share_won::<Taiwanese>(games(2), None) >= 0.75);
}

#[test]
#[ignore = "takes a thousand matches to tell skill from luck"]
fn hard_beats_easy_in_riichi() {
    assert!(share_won::<Riichi>(games(1000), Some(Skill::EASY)) > 0.3);
}

#[test]
#[ignore = "takes hundreds of matches to tell skill from luck"]
fn hard_beats_easy_in_taiwanese() {
    assert!(share_won::<Taiwanese>(games(300), Some(Skill::EASY)) > 0.3);
}
