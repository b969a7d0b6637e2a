//! Rooms full of synthetic players, who keep playing whatever is done to their servers.

mod chatter;
mod mover;
mod player;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use tickwire_sim::Timestamp;
use tickwire_sim_tests::Link;

pub use self::player::{Break, Kind, Player};
use crate::fleet::Fleet;
use crate::loadtest::ROOM_SIZE;
use crate::netcode::secs;
use crate::server::Server;
use crate::{Settings, outcome};

const DIAL_GAP: Duration = Duration::from_millis(4);
/// Time for the clocks and the congestion windows to settle.
const WARM_UP: Duration = secs(2);
pub const PATIENCE: Duration = secs(15);

/// The game and the number of players of each room.
pub type Cast = Vec<(Kind, usize)>;

/// Rooms of all three games, shuffled together.
pub fn mixed(settings: &Settings) -> Cast {
    let [drones, fruit, gomoku] = [(Kind::Drones, 16), (Kind::Fruit, 2), (Kind::Gomoku, 2)];
    [drones, fruit, fruit, gomoku, gomoku, gomoku, gomoku].repeat(settings.scaled(6))
}

/// The clients of the settings as drones, in at least two rooms.
pub fn drones(settings: &Settings) -> Cast {
    let count = settings.scaled(settings.clients.into());
    let rooms = count.div_ceil(ROOM_SIZE.into()).max(2);
    vec![(Kind::Drones, count.div_ceil(rooms)); rooms]
}

pub struct Players {
    pub fleet: Fleet<Player>,
    /// The number of players by room code.
    pub rooms: BTreeMap<String, usize>,
}

impl Players {
    /// The players dial the servers in turn.
    pub fn join(servers: &[Server], cast: &Cast, link: Link) -> Result<Self> {
        let mut players = Self { fleet: Fleet::behind(link)?, rooms: BTreeMap::new() };
        for (room, &(kind, seats)) in cast.iter().enumerate() {
            let code = format!("{}-{room}", kind.name());
            for _ in 0..seats {
                let number = players.fleet.len();
                let (client, player) = Player::new(kind, &code, seats, number as u64);
                players.fleet.add(&servers[number % servers.len()].target, client, player)?;
                players.play_for(DIAL_GAP)?;
            }
            players.rooms.insert(code, seats);
        }
        players.play_until(Player::is_playing)?;
        ensure!(players.all().all(Player::is_playing), "a player was not in play after {PATIENCE:?}");
        players.play_for(WARM_UP)?;
        Ok(players)
    }

    pub fn all(&mut self) -> impl Iterator<Item = &Player> {
        self.fleet.states().map(|player| &*player)
    }

    pub fn of(&mut self, kind: Kind) -> impl Iterator<Item = &Player> {
        self.all().filter(move |player| player.kind == kind)
    }

    pub fn sum(&mut self, count: impl Fn(&Player) -> usize) -> usize {
        self.all().map(count).sum()
    }

    /// Begins a new spell for every player, and says when.
    pub fn begin(&mut self) -> Timestamp {
        self.fleet.states().for_each(|player| player.spell = Default::default());
        self.fleet.now()
    }

    pub fn play_for(&mut self, span: Duration) -> Result<()> {
        let end = self.fleet.now() + span;
        while self.fleet.now() < end {
            self.fleet.turn(Player::visit)?;
        }
        Ok(())
    }

    /// Until that holds for all who still have their seat, or patience ends.
    pub fn play_until(&mut self, holds: impl Fn(&Player) -> bool) -> Result<()> {
        let end = self.fleet.now() + PATIENCE;
        while self.fleet.now() < end && !self.all().all(|player| player.has_lost_seat || holds(player)) {
            self.fleet.turn(Player::visit)?;
        }
        Ok(())
    }

    /// Plays while another thread does something that blocks.
    pub fn during<T: Send>(&mut self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        std::thread::scope(|scope| {
            let thread = scope.spawn(work);
            while !thread.is_finished() {
                self.fleet.turn(Player::visit)?;
            }
            outcome(thread)
        })
    }

    /// The rooms that are not on exactly one of the servers, with all of their players connected there.
    pub fn rooms_astray(&mut self, servers: &[Server]) -> Result<usize> {
        let lists = self.during(|| servers.iter().map(Server::rooms).collect::<Result<Vec<_>>>())?;
        let is_astray = |(code, seats): &(&String, &usize)| {
            let copies = lists.iter().flatten().filter(|room| room.code == **code);
            !copies.map(|room| room.players.iter().filter(|player| player.connected).count()).eq([**seats])
        };
        Ok(self.rooms.iter().filter(is_astray).count())
    }
}
