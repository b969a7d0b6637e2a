//! Who pays whom at the end of a hand.

use super::RiichiRules;
use super::value::{Luck, MANGAN, Value, YAKUMAN, count_dora, limit_name, ron_payment, tsumo_payment};
use super::yaku::{BIG_DRAGONS, BIG_WINDS, YAKUMAN_HAN, those_met};
use crate::deal::{Deal, Discard, HandEnd, Item, Player, Reason, STICK, Scored, Source, Win, seats_after};
use crate::meld::tiles_of;
use crate::tile::Kinds;

/// What each of three payers adds for a counter.
const COUNTER_SHARE: i64 = 100;
const NOTEN_TOTAL: i64 = 3000;

pub(super) fn appraise(deal: &Deal, win: &Win) -> Option<Value> {
    let (player, hand) = (&deal.players[win.seat], win.hand(deal));
    let (riichi, last) = (player.riichi, deal.tiles_left::<RiichiRules>() == 0);
    let blessed = hand.self_drawn && deal.is_first_turn(win.seat);
    let yaku = those_met([
        ("Riichi", 1, riichi.is_some_and(|riichi| !riichi.double)),
        ("Ippatsu", 1, riichi.is_some_and(|riichi| riichi.ippatsu)),
        ("Chankan", 1, win.source() == Some(Source::AddedKan)),
        ("Rinshan Kaihou", 1, win.replacement),
        ("Haitei Raoyue", 1, last && hand.self_drawn && !win.replacement),
        ("Houtei Raoyui", 1, last && win.source() == Some(Source::Discard)),
        ("Double Riichi", 2, riichi.is_some_and(|riichi| riichi.double)),
        (if win.seat == deal.round.dealer() { "Tenhou" } else { "Chiihou" }, YAKUMAN_HAN, blessed),
    ]);
    let tiles = player.hand.iter().copied().chain([win.tile]).chain(tiles_of(&player.melds));
    let dora = those_met([
        ("Dora", count_dora(&hand, deal.dora_indicators()), true),
        ("Aka Dora", tiles.filter(|tile| tile.is_red()).count() as u32, true),
        ("Ura Dora", count_dora(&hand, deal.ura_indicators()), riichi.is_some()),
    ]);
    Value::of(&hand, &Luck { yaku, dora })
}

/// The seat that fed the last set of big three dragons or big four winds, when the others lay declared.
fn liable(player: &Player, value: &Value) -> Option<usize> {
    let (_, kinds) = [(BIG_DRAGONS, Kinds::DRAGONS), (BIG_WINDS, Kinds::WINDS)]
        .into_iter()
        .find(|(name, _)| value.yaku.iter().any(|(scored, _)| scored == name))?;
    let last = player.melds.iter().filter(|meld| kinds.has(meld.first())).nth(kinds.len() as usize - 1)?;
    last.called.map(|(_, from)| from)
}

fn pay_tsumo(end: &mut HandEnd, deal: &Deal, seat: usize, base: i64) -> i64 {
    let payment = |payer| tsumo_payment(base, [seat, payer].contains(&deal.round.dealer()));
    seats_after(seat).map(|payer| end.pay(payer, seat, payment(payer))).sum()
}

pub(super) fn wins(deal: &Deal, wins: &[Win]) -> HandEnd {
    let shown = std::array::from_fn(|seat| wins.iter().any(|win| win.seat == seat));
    if wins.len() == 3 {
        return HandEnd { shown, ..HandEnd::with_counter(Reason::TripleRon, deal) };
    }
    let (first, dealer_stays) = (wins[0], shown[deal.round.dealer()]);
    let honba = if dealer_stays { deal.round.honba + 1 } else { 0 };
    let mut end = HandEnd { shown, dealer_stays, honba, takes_sticks: true, ..HandEnd::new(first.reason()) };
    for win in wins {
        let Some(value) = appraise(deal, win) else { continue };
        let (seat, player) = (win.seat, &deal.players[win.seat]);
        let (liable, is_dealer) = (liable(player, &value), seat == deal.round.dealer());
        let (answered_for, mut points) = (if liable.is_some() { YAKUMAN } else { 0 }, 0);
        if let Some(payer) = liable {
            let whole = ron_payment(answered_for, is_dealer);
            points += end.pay(payer, seat, if win.from.is_some() { whole / 2 } else { whole });
        }
        points += match win.payer() {
            Some(payer) => end.pay(payer, seat, ron_payment(value.base, is_dealer) - points),
            None => pay_tsumo(&mut end, deal, seat, value.base - answered_for),
        };
        if player.riichi.is_some() {
            end.ura_indicators = deal.ura_indicators().collect();
        }
        end.wins.push(Scored {
            seat,
            from: win.payer(),
            tile: Some(win.tile),
            liable,
            patterns: value.yaku.iter().map(|&(name, han)| (name.to_owned(), han)).collect(),
            fu: Some(value.fu),
            limit: limit_name(value.base).map(str::to_owned),
            points,
        });
    }
    let sole_payer = first.payer().or(end.wins.first().and_then(|win| win.liable));
    for payer in seats_after(first.seat) {
        end.pay(sole_payer.unwrap_or(payer), first.seat, COUNTER_SHARE * i64::from(deal.round.honba));
    }
    end.deltas[first.seat] += STICK * i64::from(deal.round.sticks);
    end
}

pub(super) fn itemise(deal: &Deal, end: &HandEnd, win: &Scored) -> Vec<Item> {
    let mut items = vec![Item::once("hand", 1, win.points)];
    if end.takes_sticks && end.wins.first().is_some_and(|first| first.seat == win.seat) {
        items.push(Item::once("counters", deal.round.honba.into(), 3 * COUNTER_SHARE));
        // The table has been cleared by now. The sticks are the only points that no seat has just paid.
        items.push(Item::once("sticks", end.deltas.iter().sum::<i64>() / STICK, STICK));
    }
    items
}

pub(super) fn draw(deal: &Deal) -> HandEnd {
    let shown =
        deal.players.each_ref().map(|player| !player.out && !player.waits::<RiichiRules>().is_empty());
    let dealer_stays = shown[deal.round.dealer()];
    let mut end = HandEnd { shown, dealer_stays, ..HandEnd::with_counter(Reason::Exhaustive, deal) };
    let counts = |discard: &Discard| !discard.called && Kinds::ORPHANS.has(discard.tile.kind());
    for (seat, player) in deal.players.iter().enumerate() {
        if !player.out && !player.discards.is_empty() && player.discards.iter().all(counts) {
            let points = pay_tsumo(&mut end, deal, seat, MANGAN);
            let (patterns, limit) = (vec![("Nagashi Mangan".to_owned(), 5)], limit_name(MANGAN));
            let limit = limit.map(str::to_owned);
            end.wins.push(Scored { seat, patterns, limit, points, ..Scored::default() });
            end.reason = Reason::NagashiMangan;
        }
    }
    let tenpai = shown.iter().filter(|&&tenpai| tenpai).count() as i64;
    if end.wins.is_empty() && (1..4).contains(&tenpai) {
        end.deltas =
            shown.map(|ready| if ready { NOTEN_TOTAL / tenpai } else { -NOTEN_TOTAL / (4 - tenpai) });
    }
    end
}
