//! The rules of Japanese mahjong.

mod calculator;
mod settle;
mod value;
mod yaku;

use serde::{Deserialize, Serialize};
use tickwire_sim::check_options;

pub use self::calculator::{RiichiHand, RiichiScore, score_riichi};
use crate::deal::{Deal, HandEnd, Item, Player, Reason, STICK, Scored, Source, Win};
use crate::meld::{Meld, MeldKind, tiles_of};
use crate::moves::Move;
use crate::shape::is_sets_and_pair;
use crate::tile::{Counts, Kind, Kinds, Tile, count};
use crate::variant::Variant;

/// The options of [`Riichi`](crate::Riichi).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RiichiRules {
    /// Each seat's first score.
    pub start_points: u32,
    /// Whether a score below zero ends the match.
    pub bust: bool,
    /// Whether one five of each suit is red, and counts as a dora.
    pub red_fives: bool,
}

impl Default for RiichiRules {
    fn default() -> Self {
        Self { start_points: 25_000, bust: true, red_fives: true }
    }
}

fn is_seven_pairs(counts: &Counts) -> bool {
    counts.iter().all(|&held| held == 0 || held == 2) && Kinds::held(counts).len() == 7
}

fn is_thirteen_orphans(counts: &Counts) -> bool {
    counts[0] > 0 && Kinds::held(counts) == Kinds::ORPHANS && counts.iter().sum::<u8>() == 14
}

/// The player's waits once these tiles have left the hand, for a kan or as a discard.
fn waits_without(player: &Player, tiles: &[Tile], kan: Option<&Meld>) -> Kinds {
    let (hand, melds) = (player.concealed().collect(), player.melds.iter().chain(kan).cloned().collect());
    let mut after = Player { hand, melds, ..Player::default() };
    after.give_up(tiles);
    after.waits::<RiichiRules>()
}

impl Variant for RiichiRules {
    const SETS: usize = 4;
    const INDICATORS: usize = 10;
    const RESERVE: usize = 4;

    fn check(&self) -> Result<(), String> {
        check_options([("start_points", self.start_points as f32, 0.0..=1e6)])
    }

    fn start_points(&self) -> i64 {
        self.start_points.into()
    }

    fn tiles(&self) -> Vec<Tile> {
        let mut tiles: Vec<_> = Tile::set().collect();
        for five in [4, 13, 22].into_iter().filter(|_| self.red_fives) {
            tiles[4 * five] = Tile::of(five).reddened();
        }
        tiles
    }

    fn is_complete(counts: &Counts) -> bool {
        is_sets_and_pair(counts) || is_seven_pairs(counts) || is_thirteen_orphans(counts)
    }

    fn missed(player: &Player) -> Kinds {
        player.discarded() | player.let_go
    }

    fn lets_go(_player: &Player, kind: Kind) -> Kinds {
        Kinds::of(kind)
    }

    fn still_let_go(player: &Player) -> Kinds {
        if player.riichi.is_some() { player.let_go } else { Kinds::NONE }
    }

    fn may_win(&self, deal: &Deal, win: &Win) -> bool {
        (win.source() != Some(Source::ClosedKan) || is_thirteen_orphans(&win.hand(deal).concealed))
            && settle::appraise(deal, win).is_some()
    }

    fn may_kan(deal: &Deal, seat: usize, kan: &Meld) -> bool {
        let player = &deal.players[seat];
        let keeps_waits = || {
            player.drawn.is_some_and(|drawn| drawn.kind() == kan.first())
                && waits_without(player, &kan.tiles, Some(kan)) == player.waits::<Self>()
        };
        deal.kans() < 4 && (player.riichi.is_none() || keeps_waits())
    }

    fn declarations(&self, deal: &Deal, seat: usize) -> Vec<Move> {
        let (player, mut moves) = (&deal.players[seat], Vec::new());
        if player.riichi.is_none()
            && !player.melds.iter().any(Meld::is_open)
            && (player.score >= STICK || !self.bust)
            && deal.tiles_left::<Self>() >= 4
        {
            let mut tiles: Vec<_> = player.concealed().collect();
            tiles.sort();
            tiles.dedup();
            tiles.retain(|&tile| !waits_without(player, &[tile], None).is_empty());
            moves.extend(tiles.into_iter().map(Move::Riichi));
        }
        if deal.is_first_turn(seat) && (Kinds::held(&count(player.concealed())) & Kinds::ORPHANS).len() >= 9 {
            moves.push(Move::Abort);
        }
        moves
    }

    fn barred_after(meld: &Meld) -> Kinds {
        let Some(called) = meld.called.map(|(tile, _)| tile.kind()) else { return Kinds::NONE };
        let other_end = match (meld.kind, called - meld.first(), meld.first() % 9) {
            (MeldKind::Chi, 0, ..6) => called + 3,
            (MeldKind::Chi, 2, 1..) => called - 3,
            _ => called,
        };
        Kinds::of(called) | Kinds::of(other_end)
    }

    fn shows(_kind: MeldKind) -> bool {
        true
    }

    fn abortion(deal: &Deal) -> Option<HandEnd> {
        let players = || deal.players.iter();
        let is_four_winds = || {
            let discarded = players().fold(Kinds::NONE, |all, player| all | player.discarded());
            deal.has_no_melds() && discarded.len() == 1 && discarded.within(Kinds::WINDS)
        };
        if players().all(|player| player.riichi.is_some()) {
            Some(HandEnd { shown: [true; 4], ..HandEnd::with_counter(Reason::FourRiichi, deal) })
        } else if players().all(|player| player.discards.len() == 1) && is_four_winds() {
            Some(HandEnd::with_counter(Reason::FourWinds, deal))
        } else {
            (deal.kans() == 4 && players().all(|player| player.kans() < 4))
                .then(|| HandEnd::with_counter(Reason::FourKans, deal))
        }
    }

    fn settle_wins(&self, deal: &Deal, wins: &[Win]) -> HandEnd {
        settle::wins(deal, wins)
    }

    fn itemise(&self, deal: &Deal, end: &HandEnd, win: &Scored) -> Vec<Item> {
        settle::itemise(deal, end, win)
    }

    fn settle_draw(&self, deal: &Deal) -> HandEnd {
        settle::draw(deal)
    }

    fn is_bust(&self, deal: &Deal) -> bool {
        self.bust && deal.players.iter().any(|player| player.score < 0)
    }

    fn stops_early(deal: &Deal, end: &HandEnd) -> bool {
        matches!(end.reason, Reason::Tsumo | Reason::Ron | Reason::Exhaustive | Reason::NagashiMangan)
            && deal.ranking()[0] == deal.round.dealer()
    }

    fn irregular_distance(counts: &Counts) -> Option<u8> {
        let pairs = counts.iter().filter(|&&held| held >= 2).count() as u8;
        let (mut kinds, mut orphans, mut orphan_pair) = (0, 0, false);
        for (kind, &held) in counts.iter().enumerate().filter(|&(_, &held)| held > 0) {
            kinds += 1;
            orphans += u8::from(Kinds::ORPHANS.has(kind));
            orphan_pair |= Kinds::ORPHANS.has(kind) && held >= 2;
        }
        Some((14 - pairs - kinds.min(7)).min(14 - orphans - u8::from(orphan_pair)))
    }

    fn plans(counts: &Counts, melds: &[Meld], valued: Kinds) -> Vec<Kinds> {
        let melded: Kinds = tiles_of(melds).map(Tile::kind).collect();
        // A closed hand can always declare riichi.
        if !melds.iter().any(Meld::is_open) || valued.iter().any(|kind| melded.has(kind) || counts[kind] >= 3)
        {
            return vec![Kinds::ALL];
        }
        let flushes = Kinds::SUITS.map(|suit| suit | Kinds::HONOURS);
        flushes.into_iter().chain([Kinds::SIMPLES]).filter(|&plan| melded.within(plan)).collect()
    }
}
