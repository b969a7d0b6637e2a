//! What a seat or a spectator is shown.

use serde_json::{Value, json};

use super::Engine;
use crate::deal::{Deal, HandEnd, Item, Phase, Player, Scored, Source};
use crate::meld::Meld;
use crate::tile::{EAST, Kind, Tile};
use crate::variant::Variant;

fn name(tile: impl Into<Option<Tile>>) -> Value {
    tile.into().map(|tile| tile.to_string()).into()
}

fn names(tiles: impl IntoIterator<Item = Tile>) -> Value {
    tiles.into_iter().map(name).collect()
}

fn wind_name(wind: Kind) -> &'static str {
    ["east", "south", "west", "north"][wind - EAST]
}

fn seats_where(test: impl Fn(usize) -> bool) -> Value {
    (0..4).filter(|&seat| test(seat)).collect()
}

impl<V: Variant> Engine<V> {
    pub fn view(&self, viewer: Option<usize>) -> Value {
        // A seat that is out gets no secrets.
        let me = viewer.filter(|&seat| self.is_playing(seat));
        let legal = me.map(|seat| self.legal(seat)).unwrap_or_default();
        let (phase, turn) = match self.running().map(|deal| &deal.phase) {
            Some(Phase::Turn { seat, .. }) => ("turn", Some(seat)),
            Some(Phase::Call(_)) => ("call", None),
            Some(Phase::End(_)) => ("hand_end", None),
            None => (if self.result.is_some() { "over" } else { "waiting" }, None),
        };
        let clocks = self.time_limit().map(|deadline| {
            let ms = [deadline.since(self.clocked); 4];
            json!({"ms": ms, "running": turn, "tick": self.clocked, "deadline": deadline})
        });
        let mut view = json!({
            "ply": self.ply,
            "legal": legal.iter().map(|choice| choice.command(self.ply)).collect::<Vec<_>>(),
            "actions": Vec::from_iter(me.and(self.running()).map(|_| "resign")),
            "result": self.result,
            "seat": viewer,
            "waiting_for": self.vacancies(),
            "phase": phase,
            "turn": turn,
            "clocks": clocks,
            "out": [], "sides": [null, null, null, null], "round": null, "wall": 0, "dora": [],
            "hand": [], "drawn": null, "waits": [], "furiten": false,
            "call": null, "last": null, "hand_end": null, "standings": null,
        });
        let Some(deal) = &self.deal else {
            let player = Player { score: self.rules.start_points(), ..Player::default() };
            view["players"] = vec![player_view::<V>(&player, false); 4].into();
            return view;
        };
        show_table::<V>(deal, me, &mut view);
        if let Some(player) = me.map(|seat| &deal.players[seat]) {
            view["hand"] = names(player.hand.iter().copied());
            view["drawn"] = name(player.drawn);
            view["waits"] = names(player.waits::<V>().iter().map(Tile::of));
            view["furiten"] = player.is_furiten::<V>().into();
        }
        match &deal.phase {
            Phase::Call(window) if self.result.is_none() => {
                view["call"] = json!({
                    "from": window.from,
                    "tile": name(window.tile),
                    "kind": if window.source == Source::Discard { "discard" } else { "kan" },
                    "answer": me.and_then(|seat| window.answers[seat]).map(|answer| answer.to_string()),
                });
            }
            Phase::End(end) => view["hand_end"] = end_view(&self.rules, deal, end),
            _ => {}
        }
        if self.result.is_some() {
            let row = |(seat, rank): (usize, u8)| json!({"seat": seat, "rank": rank, "score": deal.players[seat].score});
            view["standings"] = deal.ranking().into_iter().zip(1..).map(row).collect();
        }
        view
    }
}

fn show_table<V: Variant>(deal: &Deal, me: Option<usize>, view: &mut Value) {
    let (round, ended) = (deal.round, matches!(deal.phase, Phase::End(_)));
    view["out"] = seats_where(|seat| deal.players[seat].out);
    view["sides"] = (0..4).map(|seat| wind_name(round.seat_wind(seat))).collect();
    view["round"] = json!({
        "wind": wind_name(round.wind()),
        "number": round.rotations % 4 + 1,
        "dealer": round.dealer(),
        "repeats": round.repeats,
        "honba": round.honba,
        "sticks": round.sticks,
    });
    view["wall"] = deal.tiles_left::<V>().into();
    view["dora"] = names(deal.dora_indicators());
    view["players"] =
        (0..4).map(|seat| player_view::<V>(&deal.players[seat], ended || me == Some(seat))).collect();
    view["last"] =
        deal.last.map(|(seat, deed, tile)| json!({"seat": seat, "kind": deed, "tile": name(tile)})).into();
}

fn player_view<V: Variant>(player: &Player, face_up: bool) -> Value {
    let meld = |meld: &Meld| {
        let shown = face_up || V::shows(meld.kind);
        json!({
            "kind": meld.kind,
            "tiles": meld.tiles.iter().map(|&tile| name(shown.then_some(tile))).collect::<Value>(),
            "called": name(meld.called.map(|(tile, _)| tile)),
            "from": meld.called.map(|(_, from)| from),
        })
    };
    let discards = player.discards.iter().map(
        |it| json!({"tile": name(it.tile), "riichi": it.riichi, "called": it.called, "drawn": it.drawn}),
    );
    let mut view = json!({
        "score": player.score,
        "tiles": player.hand.len(),
        "drawn": player.drawn.is_some(),
        "riichi": player.riichi.is_some(),
    });
    view["melds"] = player.melds.iter().map(meld).collect();
    view["discards"] = discards.collect();
    view["flowers"] = names(player.flowers.iter().copied());
    view
}

/// The lines of a winner's sheet, which add up to the change in its score.
fn items_view<V: Variant>(rules: &V, deal: &Deal, end: &HandEnd, win: &Scored) -> Value {
    let mut items = rules.itemise(deal, end, win);
    if end.wins.len() > 1 {
        let received: i64 = items.iter().map(Item::points).sum();
        items.push(Item::once("paid", 1, end.deltas[win.seat] - received));
    }
    let line = |item: &Item| {
        let Item { name, count, each, payers } = item;
        json!({"name": name, "count": count, "each": each, "payers": payers, "points": item.points()})
    };
    items.iter().filter(|item| item.points() != 0).map(line).collect()
}

fn end_view<V: Variant>(rules: &V, deal: &Deal, end: &HandEnd) -> Value {
    let win = |win: &Scored| {
        let patterns = win.patterns.iter().map(|(name, value)| json!({"name": name, "value": value}));
        json!({
            "seat": win.seat,
            "from": win.from,
            "tile": name(win.tile),
            "liable": win.liable,
            "patterns": patterns.collect::<Value>(),
            "value": win.patterns.iter().map(|(_, value)| value).sum::<u32>(),
            "fu": win.fu,
            "limit": win.limit,
            "points": win.points,
            "items": items_view(rules, deal, end, win),
        })
    };
    let hand = |seat: usize| end.shown[seat].then(|| names(deal.players[seat].hand.iter().copied()));
    json!({
        "reason": end.reason,
        "wins": end.wins.iter().map(win).collect::<Value>(),
        "hands": (0..4).map(hand).collect::<Value>(),
        "ura_dora": names(end.ura_indicators.iter().copied()),
        "deltas": end.deltas,
        "ready": seats_where(|seat| end.ready[seat]),
    })
}
