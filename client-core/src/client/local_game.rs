//! The client's own copy of the game, and the check that it is the one that the server plays.

use tickwire_proto::message::Start;
use tickwire_sim::{Code, GameType, Reason, Rules};

pub(super) struct LocalGame {
    pub game: GameType,
    /// The rules as last configured. They serve again for a match with the same config.
    rules: Option<Rules>,
}

impl LocalGame {
    pub fn new(game: GameType, rules: Option<Rules>) -> Self {
        Self { game, rules }
    }

    /// The rules to predict a match with. `None` if the server plays another version, which the client can
    /// still follow by its schema.
    pub fn rules_for(&mut self, start: &Start) -> Result<Option<&Rules>, Reason> {
        if self.game.rules_version() != start.rules_version {
            return Ok(None);
        }
        let rules = match self.rules.take() {
            Some(rules) if *rules.config_json() == start.config => rules,
            _ => self.game.configure_json(&start.config).map_err(|reason| {
                self.mismatch(&format!("the server's config does not suit this client ({})", reason.message))
            })?,
        };
        let ours = rules.schema().fingerprint();
        let theirs = start.schema.fingerprint();
        if ours != theirs {
            let difference = format!("the client's schema is {ours:016x} and the server's {theirs:016x}");
            return Err(self.mismatch(&difference));
        }
        Ok(Some(self.rules.insert(rules)))
    }

    fn mismatch(&self, difference: &str) -> Reason {
        Code::VERSION_MISMATCH.because(format!(
            "both sides have version {} of {}, but {difference}; build them from the same source",
            self.game.rules_version(),
            self.game.name()
        ))
    }
}
