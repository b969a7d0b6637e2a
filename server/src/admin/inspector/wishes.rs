//! What a page asks for. It says all of it in each request, so a server that has restarted needs no more.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tickwire_host::Playback;
use tickwire_proto::message::SyncMode;
use tickwire_proto::{Code, Reason, Seat, Tick};

const MAX_BOTS: u16 = 32;
const MAX_RTT_MS: u16 = 2000;
const MAX_SESSION_NAME: usize = 64;

/// How the inspector takes part in its room.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// Not at all.
    #[default]
    Look,
    Spectate,
    Play,
}

/// Something to do once.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    Playback(Playback),
    Command(Value),
    Rematch,
    /// The page is going away.
    Close,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Wishes {
    pub session: String,
    pub game: String,
    pub room: String,
    pub role: Role,
    /// For a room that the inspector opens.
    pub sync: Option<SyncMode>,
    pub bots: u16,
    /// The resume tokens of its player and its bots, by name, as the last frame gave them.
    pub tokens: BTreeMap<String, String>,
    pub input: Option<Value>,
    pub rtt_ms: u16,
    pub loss: f32,
    /// Whose sight to mark.
    pub seen_by: Option<Seat>,
    /// A tick from the match's log, in place of the live state.
    pub at: Option<Tick>,
    /// Whether the page has the shapes of the last frame.
    pub has_shapes: bool,
    pub actions: Vec<Action>,
}

impl Wishes {
    pub fn check(&self) -> Result<(), Reason> {
        let why = if !(1..=MAX_SESSION_NAME).contains(&self.session.len()) {
            format!("`session` has 1 to {MAX_SESSION_NAME} bytes")
        } else if self.bots > MAX_BOTS {
            format!("an inspector adds at most {MAX_BOTS} bots")
        } else if self.rtt_ms > MAX_RTT_MS || !(0.0..=1.0).contains(&self.loss) {
            format!("`rttMs` is 0 to {MAX_RTT_MS}, and `loss` 0 to 1")
        } else {
            return Ok(());
        };
        Err(Code::BAD_REQUEST.because(why))
    }
}
