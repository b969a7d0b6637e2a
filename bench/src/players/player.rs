//! One synthetic player, and what it has been through.

use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::{Client, Event, Join, Start};
use tickwire_cubes::Cubes;
use tickwire_drones::Drones;
use tickwire_fruit::FruitMerge;
use tickwire_sim::{Code, Seat, Tick, Timestamp};

use super::chatter::Chatter;
use super::mover::Mover;
use crate::fleet::Next;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Drones,
    Fruit,
    Cubes,
    Gomoku,
    /// The real-time test game with this name, which takes no input.
    Test(&'static str),
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Drones, Self::Fruit, Self::Gomoku];

    pub fn name(self) -> &'static str {
        match self {
            Self::Drones => "drones",
            Self::Fruit => "fruit",
            Self::Cubes => "cubes",
            Self::Gomoku => "gomoku",
            Self::Test(name) => name,
        }
    }
}

/// A real-time room as a client left it and found it again. Its ticks count on through rematches.
#[derive(Clone)]
pub struct Break {
    pub room: String,
    pub last_seen: Tick,
    /// The tick of the new `Start`, up to which the room has played on without this client.
    pub found_at: Tick,
    pub tick_time: Duration,
}

/// What has happened to a player since [`Players::begin`](super::Players::begin).
#[derive(Default)]
pub struct Spell {
    /// Snapshots, frames or views.
    pub updates: u32,
    /// As the client counts them. Its events, and so `updates`, merge snapshots that came together.
    pub snapshots: u64,
    /// The first and the last snapshot: when it came, and its tick.
    pub first_state: Option<(Timestamp, Tick)>,
    pub last_state: Option<(Timestamp, Tick)>,
    pub longest_gap: Duration,
    pub reconnects: usize,
    /// When the first update came after the latest reconnect.
    pub back_at: Option<Timestamp>,
    pub first_break: Option<Break>,
    /// When each of its moves was confirmed, and how long that took.
    pub moves: Vec<(Timestamp, Duration)>,
    pub told_to_retry: usize,
}

pub struct Player {
    pub kind: Kind,
    pub room: String,
    pub spell: Spell,
    pub has_lost_seat: bool,
    pub confirmed_moves: usize,
    /// Refusals of its moves for another reason than that it should try again.
    pub refused_moves: usize,
    pub desyncs: usize,
    pub chatter: Chatter,
    /// The client's count of updates at the last visit.
    counted_updates: u64,
    seat: Option<Seat>,
    mover: Option<Mover>,
    last_seen: Option<Tick>,
    /// `None` between matches.
    updated_at: Option<Timestamp>,
    is_away: bool,
    is_starting: bool,
}

impl Player {
    pub(super) fn new(kind: Kind, room: &str, seats: usize, number: u64) -> (Client, Self) {
        let mut join = Join::new(kind.name(), &format!("player-{number}")).in_room(room);
        if matches!(kind, Kind::Drones | Kind::Fruit) {
            join.options = format!(r#"{{"seats":{seats}}}"#);
        }
        let client = match kind {
            Kind::Drones => Client::new(join).with_game::<Drones>().headless().autoplay(number.into()),
            Kind::Fruit => Client::new(join).with_game::<FruitMerge>().headless().autoplay(number.into()),
            Kind::Cubes => Client::new(join).with_game::<Cubes>().headless().autoplay(number.into()),
            Kind::Gomoku => Client::new(join),
            Kind::Test(_) => Client::new(join).headless(),
        };
        let player = Self {
            kind,
            room: room.to_owned(),
            spell: Spell::default(),
            has_lost_seat: false,
            confirmed_moves: 0,
            refused_moves: 0,
            desyncs: 0,
            chatter: Chatter::default(),
            counted_updates: 0,
            seat: None,
            mover: (kind == Kind::Gomoku).then(|| Mover::new(number)),
            last_seen: None,
            updated_at: None,
            is_away: true,
            is_starting: false,
        };
        (client, player)
    }

    pub fn lost_moves(&self) -> usize {
        self.mover.as_ref().map_or(0, |mover| mover.lost)
    }

    pub fn awaits_answer(&self) -> bool {
        self.mover.as_ref().is_some_and(Mover::is_waiting)
    }

    /// When it sent the move that has no answer yet.
    pub fn unanswered_since(&self) -> Option<Timestamp> {
        self.mover.as_ref()?.unanswered_since()
    }

    pub fn is_playing(&self) -> bool {
        !self.is_away && !self.is_starting
    }

    /// In milliseconds, with the gap that is still open at `now`.
    pub fn longest_gap(&self, now: Timestamp) -> f64 {
        self.spell.longest_gap.max(self.updated_at.map_or(Duration::ZERO, |at| now - at)).as_secs_f64() * 1e3
    }

    fn start(&mut self, start: &Start) {
        if let Some(last_seen) = self.last_seen.take_if(|_| self.is_away) {
            let (room, tick_time) = (self.room.clone(), start.schema.tick_rate().time_of(Tick(1)));
            self.spell.first_break.get_or_insert(Break { room, last_seen, found_at: start.tick, tick_time });
        }
        self.is_starting |= std::mem::take(&mut self.is_away);
        self.mover.iter_mut().for_each(|mover| mover.start(start.match_number));
    }

    fn update(&mut self, now: Timestamp) {
        let gap = self.updated_at.replace(now).map_or(Duration::ZERO, |at| now - at);
        (self.spell.updates, self.spell.longest_gap) =
            (self.spell.updates + 1, self.spell.longest_gap.max(gap));
        if !self.is_away && std::mem::take(&mut self.is_starting) {
            self.spell.back_at = Some(now);
        }
    }

    pub(super) fn visit(now: Timestamp, client: &mut Client, player: &mut Self) -> Result<Next> {
        let updates = client.stats().updates;
        player.spell.snapshots += updates - std::mem::replace(&mut player.counted_updates, updates);
        let events: Vec<_> = std::iter::from_fn(|| client.poll_event()).collect();
        // The client keeps only its newest `Start`, so views under an earlier one cannot be placed.
        let mut starts = events.iter().filter(|event| **event == Event::Started).count();
        let mut is_placed = true;
        for event in events {
            match event {
                Event::Started => {
                    starts -= 1;
                    is_placed = starts == 0;
                    client.start().filter(|_| is_placed).into_iter().for_each(|start| player.start(start));
                }
                Event::View(..) | Event::State(_) if !is_placed => {}
                event => player.note(now, client, event)?,
            }
        }
        player.mover.as_mut().map_or(Ok(()), |mover| mover.act(now, client))?;
        player.chatter.act(now, client);
        Ok(Next::Stay)
    }

    fn note(&mut self, now: Timestamp, client: &Client, event: Event) -> Result<()> {
        match (event, &mut self.mover) {
            (Event::Joined, _) => {
                self.seat = self.seat.or(client.seat());
                self.has_lost_seat |= self.seat != client.seat();
            }
            (Event::State(tick), _) => {
                self.last_seen = self.last_seen.max(Some(tick));
                self.spell.first_state.get_or_insert((now, tick));
                self.spell.last_state = Some((now, tick));
                self.update(now);
            }
            (Event::View(_, json), Some(mover)) => {
                mover.see(now, &json)?;
                self.update(now);
            }
            (Event::Accepted(number), Some(mover)) => {
                if let Some(wait) = mover.accepted(now, number) {
                    self.spell.moves.push((now, wait));
                    self.confirmed_moves += 1;
                }
            }
            (Event::Chat { seat: Some(seat), .. }, _) if Some(seat) != self.seat => self.chatter.heard += 1,
            // It shows as a line that nobody heard.
            (Event::Refused(Some(number), _), _) if self.chatter.said.contains(&number) => {}
            (Event::Refused(Some(number), reason), Some(mover)) => {
                mover.refused(now, number);
                if reason.code == Code::TRY_AGAIN {
                    self.spell.told_to_retry += 1;
                } else {
                    eprintln!("a move in {} was refused: {reason}", self.room);
                    self.refused_moves += 1;
                }
            }
            (Event::Ended(_), _) => self.updated_at = None,
            (Event::Desync(_), _) => self.desyncs += 1,
            (Event::Reconnecting(_), _) => {
                (self.is_away, self.spell.back_at) = (true, None);
                self.spell.reconnects += 1;
            }
            (Event::Closed(reason), _) => {
                eprintln!("a player in {} is out: {reason}", self.room);
                (self.is_away, self.has_lost_seat) = (true, true);
            }
            _ => {}
        }
        Ok(())
    }
}
