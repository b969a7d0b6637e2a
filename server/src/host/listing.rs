//! The public room list.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::message::Listing;
use tickwire_proto::{Reason, Timestamp};

use super::Host;

/// However many ask, the rooms are gone through once in this time for each game.
const FRESH: Duration = Duration::from_millis(500);
const MAX_LISTED: usize = 200;

#[derive(Default)]
pub(super) struct Listings(HashMap<&'static str, (Timestamp, Arc<[Listing]>)>);

impl Host {
    /// A game's public rooms: those with a free seat first, and of those the fullest. Where joining
    /// needs a token, so does this.
    pub fn list_rooms(
        &mut self,
        now: Timestamp,
        game: &str,
        token: Option<&str>,
    ) -> Result<Arc<[Listing]>, Reason> {
        self.cx.now = now;
        let game = self.games.get(game)?;
        self.claims(game, token)?;
        if let Some((_, rooms)) = self.listings.0.get(game.name()).filter(|(made, _)| now - *made < FRESH) {
            return Ok(rooms.clone());
        }
        let mut rooms: Vec<_> = self.rooms.listed(game.name()).collect();
        rooms.sort_by_key(|room| Reverse((room.open, room.players)));
        let rooms: Arc<[_]> = rooms.into_iter().take(MAX_LISTED).collect();
        self.listings.0.insert(game.name(), (now, rooms.clone()));
        Ok(rooms)
    }
}
