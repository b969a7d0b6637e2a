//! Finds or makes the room that a join asks for.

use tickwire_proto::message::{Join, Resume, SyncMode};
use tickwire_proto::{Code, Reason};
use tickwire_sim::{GameType, Rules};

use super::Host;
use super::rooms::fenced;
use crate::context::PeerId;
use crate::names::Name;
use crate::room::{Applicant, Room};

/// Without the letters and digits that are mistaken for each other.
const CODE_ALPHABET: &[u8] = b"ABCDEFGHJKMNPQRSTUVWXYZ23456789";

fn game_fault() -> Reason {
    Code::GAME_FAULT.because("the game failed on the server")
}

impl Host {
    pub(super) fn join(&mut self, peer: PeerId, join: &Join) -> Result<(), Reason> {
        let game = self.games.get(&join.game)?;
        if let Some(version) = join.rules_version.filter(|&version| version != game.rules_version()) {
            let (name, own) = (game.name(), game.rules_version());
            return Err(Code::VERSION_MISMATCH.because(format!(
                "the client has version {version} of the rules of {name} and the server version {own}"
            )));
        }
        let has_rules = join.rules_version.is_some();
        if let Some(resume) = &join.resume {
            return self.resume(peer, game, resume, has_rules);
        }
        if let Some((id, member)) = join.attempt.and_then(|attempt| self.attempts.find(attempt))
            && let Some(room) = self.rooms.by_id(id)
            && self
                .rooms
                .visit(room, &mut self.cx, |room, cx| room.readmit(cx, peer, member, Some(0), has_rules))
                == Some(Ok(()))
        {
            return Ok(());
        }
        let max_length = self.cx.config.limits.name_length;
        let applicant = Applicant {
            name: Name::new("name", &join.name, max_length)?,
            data: "null".into(),
            spectates: join.spectate,
        };
        let code = join.room.as_deref().map(|code| Name::new("room code", code, max_length)).transpose()?;
        let room = match code.as_ref().and_then(|code| self.rooms.by_code(game.name(), &code.key)) {
            Some(room) => room,
            None if join.spectate => {
                let what = code.map_or("name the room to watch".to_owned(), |code| {
                    format!("there is no {} room {:?} to watch", game.name(), code.text)
                });
                return Err(Code::NO_SUCH_ROOM.because(what));
            }
            None => self.find_or_open(game, code, join, &applicant)?,
        };
        let id = self.rooms.get_mut(room).id();
        let member = self
            .rooms
            .visit(room, &mut self.cx, |room, cx| room.admit(cx, peer, applicant, has_rules))
            .ok_or_else(game_fault)??;
        join.attempt.into_iter().for_each(|attempt| self.attempts.note(self.cx.now, attempt, (id, member)));
        Ok(())
    }

    fn resume(
        &mut self,
        peer: PeerId,
        game: GameType,
        resume: &Resume,
        has_rules: bool,
    ) -> Result<(), Reason> {
        let (room, member) = self
            .cx
            .resume
            .open(&resume.token)
            .ok_or(Code::UNAUTHORIZED.because("the resume token is not one of this server's"))?;
        let room =
            self.rooms.by_id(room).ok_or(Code::RESUME_FAILED.because("the room has closed; join again"))?;
        let (played, _) = self.rooms.get_mut(room).address();
        if played != game.name() {
            return Err(Code::RESUME_FAILED.because(format!("the resume token is for a room of {played}")));
        }
        self.rooms
            .visit(room, &mut self.cx, |room, cx| room.readmit(cx, peer, member, resume.seen, has_rules))
            .unwrap_or_else(|| Err(game_fault()))
    }

    /// The server's options for a game, with those that a client may set laid over them.
    fn rules_for(&self, game: GameType, join: &Join) -> Result<(Rules, Option<SyncMode>), Reason> {
        let settings = self.cx.config.games.get(game.name());
        let mut options = settings.map(|settings| settings.options.clone()).unwrap_or_default();
        for (key, value) in Rules::parse_options(&join.options)? {
            if let Some(allowed) = settings
                .and_then(|settings| settings.client_options.as_ref())
                .filter(|allowed| !allowed.contains(&key))
            {
                return Err(Code::BAD_REQUEST.because(format!(
                    "this server does not let clients set {key:?}; they may set {allowed:?}"
                )));
            }
            options.insert(key, value);
        }
        let rules = fenced(|| Rules::for_room(game, options, join.sync)).map_err(|_| game_fault())??;
        let sync = rules.sync(join.sync)?;
        Ok((rules, sync))
    }

    fn find_or_open(
        &mut self,
        game: GameType,
        code: Option<Name>,
        join: &Join,
        applicant: &Applicant,
    ) -> Result<usize, Reason> {
        let (rules, sync) = self.rules_for(game, join)?;
        let quick_match = code.is_none() && !join.private;
        if quick_match
            && let Some(room) =
                self.rooms.quick_match(|room| room.plays(&rules, sync) && !room.has_player(&applicant.name))
        {
            return Ok(room);
        }
        let limit = self.cx.config.limits.rooms;
        if self.rooms.len() >= limit.get() as usize {
            return Err(Code::SERVER_FULL
                .because(format!("the server has its limit of {limit} rooms; try again later")));
        }
        let code = code.unwrap_or_else(|| self.unused_code(game));
        let id = self.cx.rng.below(u64::MAX);
        Ok(self.rooms.insert(&self.cx, |index| Room::new(index, id, code, rules, sync, quick_match)))
    }

    fn unused_code(&mut self, game: GameType) -> Name {
        loop {
            let letters = (0..6)
                .map(|_| char::from(CODE_ALPHABET[self.cx.rng.below(CODE_ALPHABET.len() as u64) as usize]));
            let code = Name::trusted(&letters.collect::<String>());
            if self.rooms.by_code(game.name(), &code.key).is_none() {
                return code;
            }
        }
    }
}
