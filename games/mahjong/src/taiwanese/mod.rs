//! The rules of Taiwanese mahjong.

mod tai;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tickwire_sim::{check_options, nearest_key};

use self::tai::{Pattern, TABLE};
use crate::deal::{Deal, HandEnd, Item, Player, Reason, Scored, Win, seats_after};
use crate::meld::{Meld, MeldKind};
use crate::shape::with;
use crate::tile::{KINDS, Kind, Kinds, Tile, count};
use crate::variant::Variant;

/// The options of [`Taiwanese`](crate::Taiwanese).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaiwaneseRules {
    /// Each seat's first score.
    pub start_points: u32,
    /// What each payer pays for a win without tai.
    pub base: u32,
    /// What each payer adds for each tai.
    pub per_tai: u32,
    /// The tai of each pattern. One that is left out keeps its default.
    pub tai: BTreeMap<String, u32>,
}

impl Default for TaiwaneseRules {
    fn default() -> Self {
        let tai = TABLE.iter().map(|&(key, tai)| (key.to_owned(), tai)).collect();
        Self { start_points: 0, base: 100, per_tai: 20, tai }
    }
}

impl TaiwaneseRules {
    /// The patterns that score, each with its tai.
    fn price(&self, patterns: &[Pattern]) -> Vec<(String, u32)> {
        let each = |key: &str| {
            let default = || TABLE.iter().find(|row| row.0 == key).map(|row| row.1);
            self.tai.get(key).copied().or_else(default).expect("every pattern is in the table")
        };
        let priced = patterns.iter().map(|&(key, times)| (key.to_owned(), times * each(key)));
        priced.filter(|&(_, tai)| tai > 0).collect()
    }

    /// What is added whenever the dealer pays or is paid.
    fn dealers_patterns(&self, deal: &Deal) -> Vec<(String, u32)> {
        self.price(&[("dealer", 1), ("streak", deal.round.repeats.into())])
    }

    fn settle(&self, deal: &Deal, reason: Reason, mut win: Scored) -> HandEnd {
        let (seat, dealer) = (win.seat, deal.round.dealer());
        let mut end = HandEnd { dealer_stays: seat == dealer, ..HandEnd::new(reason) };
        end.shown[seat] = true;
        let dealers = self.dealers_patterns(deal);
        for payer in seats_after(seat).filter(|&payer| win.from.is_none_or(|from| from == payer)) {
            let tai = sum(&win.patterns) + if [seat, payer].contains(&dealer) { sum(&dealers) } else { 0 };
            win.points += end.pay(payer, seat, i64::from(self.base) + i64::from(self.per_tai) * tai);
        }
        if seat == dealer || win.from == Some(dealer) {
            win.patterns.extend(dealers);
        }
        end.wins.push(win);
        end
    }
}

fn sum(patterns: &[(String, u32)]) -> i64 {
    patterns.iter().map(|&(_, tai)| i64::from(tai)).sum()
}

impl Variant for TaiwaneseRules {
    const SETS: usize = 5;
    const INDICATORS: usize = 0;
    const RESERVE: usize = 16;

    fn check(&self) -> Result<(), String> {
        let keys = || TABLE.iter().map(|&(key, _)| key);
        for (key, &tai) in &self.tai {
            if !keys().any(|known| known == key) {
                let (key, nearest) = (&key[..key.floor_char_boundary(64)], nearest_key(key, keys()));
                let nearest = nearest.unwrap_or_default();
                return Err(format!("option \"tai\" has no entry {key:?}; the nearest is {nearest:?}"));
            }
            check_options([(format!("tai.{key}").as_str(), tai as f32, 0.0..=100.0)])?;
        }
        check_options([
            ("start_points", self.start_points as f32, 0.0..=1e6),
            ("base", self.base as f32, 0.0..=1e4),
            ("per_tai", self.per_tai as f32, 0.0..=1e4),
        ])
    }

    fn start_points(&self) -> i64 {
        self.start_points.into()
    }

    fn tiles(&self) -> Vec<Tile> {
        Tile::set().chain((KINDS..KINDS + 8).map(Tile::of)).collect()
    }

    fn missed(player: &Player) -> Kinds {
        player.let_go
    }

    fn lets_go(player: &Player, kind: Kind) -> Kinds {
        if Self::is_complete(&with(&player.hand_counts(), kind)) { Kinds::ALL } else { Kinds::NONE }
    }

    fn still_let_go(player: &Player) -> Kinds {
        let declines_a_win = player.drawn.is_some() && Self::is_complete(&count(player.concealed()));
        if declines_a_win { Kinds::ALL } else { Kinds::NONE }
    }

    fn may_win(&self, deal: &Deal, win: &Win) -> bool {
        !deal.players[win.seat].is_furiten::<Self>()
    }

    fn may_kan(_deal: &Deal, seat: usize, kan: &Meld) -> bool {
        kan.kind != MeldKind::Minkan || kan.called.is_some_and(|(_, from)| (from + 1) % 4 != seat)
    }

    fn barred_after(meld: &Meld) -> Kinds {
        meld.called.iter().map(|(tile, _)| tile.kind()).collect()
    }

    fn shows(kind: MeldKind) -> bool {
        kind != MeldKind::Ankan
    }

    fn flower_win(&self, deal: &Deal) -> Option<HandEnd> {
        let holder = |flowers: usize| deal.players.iter().position(|player| player.flowers.len() == flowers);
        let (seat, from, key) = match holder(8) {
            Some(seat) => (seat, None, "eight_flowers"),
            None => (holder(7)?, Some(holder(1)?), "seven_rob_one"),
        };
        let win = Scored { seat, from, patterns: self.price(&[(key, 1)]), ..Scored::default() };
        (!deal.players[seat].out).then(|| self.settle(deal, Reason::Flowers, win))
    }

    fn settle_wins(&self, deal: &Deal, wins: &[Win]) -> HandEnd {
        let win = &wins[0];
        let readings = tai::readings(deal, win).into_iter().map(|patterns| self.price(&patterns));
        let best = readings.max_by_key(|patterns| patterns.iter().map(|(_, tai)| tai).sum::<u32>());
        let (seat, from, tile, patterns) = (win.seat, win.payer(), Some(win.tile), best.unwrap_or_default());
        self.settle(deal, win.reason(), Scored { seat, from, tile, patterns, ..Scored::default() })
    }

    fn itemise(&self, deal: &Deal, _end: &HandEnd, win: &Scored) -> Vec<Item> {
        let (payers, each) = (if win.from.is_some() { 1 } else { 3 }, self.per_tai.into());
        let mut items = vec![
            Item { name: "base", count: 1, each: self.base.into(), payers },
            Item { name: "tai", count: sum(&win.patterns), each, payers },
        ];
        // In every other case the dealer's tai are among the patterns, or nobody pays them.
        if win.from.is_none() && win.seat != deal.round.dealer() {
            items.push(Item::once("dealer_tai", sum(&self.dealers_patterns(deal)), each));
        }
        items
    }

    fn settle_draw(&self, _deal: &Deal) -> HandEnd {
        HandEnd::new(Reason::Exhaustive)
    }
}
