//! The methods by which one kind of mahjong differs from another.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::deal::{Deal, HandEnd, Item, Player, Scored, Win};
use crate::meld::{Meld, MeldKind};
use crate::moves::Move;
use crate::shape;
use crate::tile::{Counts, Kind, Kinds, Tile};

/// A set of rules with its options. The defaults are what a game without the feature does.
pub(crate) trait Variant: Clone + Default + Serialize + DeserializeOwned + Send + 'static {
    /// The sets in a complete hand.
    const SETS: usize;
    /// The tiles set aside as indicators: pairs of a dora and an ura dora.
    const INDICATORS: usize;
    /// The other tiles that are never drawn.
    const RESERVE: usize;

    /// Checks the options.
    fn check(&self) -> Result<(), String>;

    fn start_points(&self) -> i64;

    /// All the tiles, in any fixed order.
    fn tiles(&self) -> Vec<Tile>;

    /// Whether these concealed tiles, with whatever melds make up the number, are a complete hand.
    fn is_complete(counts: &Counts) -> bool {
        shape::is_sets_and_pair(counts)
    }

    /// The tiles that bar a player from winning on a discard while any of them is among its waits.
    fn missed(player: &Player) -> Kinds;

    /// What is added to [`Player::let_go`] when the player does not win on another's tile.
    fn lets_go(player: &Player, kind: Kind) -> Kinds;

    /// What [`Player::let_go`] becomes when the player, who still holds the tile, discards.
    fn still_let_go(player: &Player) -> Kinds;

    /// Whether a complete hand may win in this way.
    fn may_win(&self, deal: &Deal, win: &Win) -> bool;

    /// Whether a seat that has the tiles for this kan may declare it.
    fn may_kan(deal: &Deal, seat: usize, kan: &Meld) -> bool;

    /// The moves that the seat to move has beyond discards, kans and a win.
    fn declarations(&self, _deal: &Deal, _seat: usize) -> Vec<Move> {
        Vec::new()
    }

    /// What may not be discarded straight after this chi or pon.
    fn barred_after(meld: &Meld) -> Kinds;

    /// Whether the others see a closed kan, and so may get a chance to rob it.
    fn shows(kind: MeldKind) -> bool;

    /// The end that a flower has just brought about.
    fn flower_win(&self, _deal: &Deal) -> Option<HandEnd> {
        None
    }

    /// The end that comes about if nobody wins on the last discard. It may depend on nothing secret.
    fn abortion(_deal: &Deal) -> Option<HandEnd> {
        None
    }

    /// Settles one or more claims to a win, in the order of play from the discarder.
    fn settle_wins(&self, deal: &Deal, wins: &[Win]) -> HandEnd;

    /// Settles a hand whose wall has run out.
    fn settle_draw(&self, deal: &Deal) -> HandEnd;

    /// What a winner is paid for. It must be all that [`HandEnd::deltas`] credit to it.
    fn itemise(&self, deal: &Deal, end: &HandEnd, win: &Scored) -> Vec<Item>;

    /// Whether the scores end the match at once.
    fn is_bust(&self, _deal: &Deal) -> bool {
        false
    }

    /// Whether the last dealer, who has earned a repeat, ends the match instead.
    fn stops_early(_deal: &Deal, _end: &HandEnd) -> bool {
        false
    }

    /// For computer players: the tiles that a closed hand lacks of a shape other than sets and a pair.
    fn irregular_distance(_counts: &Counts) -> Option<u8> {
        None
    }

    /// For computer players: sets of kinds, such that a hand kept within one of them will be allowed to
    /// win. `valued` are the honours whose triplet scores.
    fn plans(_counts: &Counts, _melds: &[Meld], _valued: Kinds) -> Vec<Kinds> {
        vec![Kinds::ALL]
    }
}
