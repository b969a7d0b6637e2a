//! The code, the rules and the sync mode of a new room, from what the operator allows and its opener asks for.

use serde_json::{Map, Value};
use tickwire_proto::message::{Join, SyncMode};
use tickwire_proto::{Code, Reason};
use tickwire_sim::{GameType, Rules, Seed, World, catch_panic, state_size};

use crate::activity::Suspect;
use crate::names::Name;
use crate::room::Wish;
use crate::runner::{RoomFailed, RoomRunner};
use crate::settings::Settings;

/// Without the letters and digits that are mistaken for each other.
const CODE_ALPHABET: &[u8] = b"ABCDEFGHJKMNPQRSTUVWXYZ23456789";
const CODE_LENGTH: usize = 6;

pub(crate) fn parse_code(settings: &Settings, text: &str) -> Result<Name, Reason> {
    Name::new("room code", text, settings.limits.name_length)
}

/// A random code that no room of this game has here.
pub(crate) fn unused_code(runner: &mut RoomRunner, game: GameType) -> Name {
    loop {
        let rng = &mut runner.resources.rng;
        let letter = |_| char::from(CODE_ALPHABET[rng.below(CODE_ALPHABET.len() as u64) as usize]);
        let code = Name::trusted(&(0..CODE_LENGTH).map(letter).collect::<String>());
        if runner.rooms().by_code(game.name(), &code).is_none() {
            return code;
        }
    }
}

/// How a new room is to be played.
pub(crate) struct RoomRules {
    pub rules: Rules,
    pub sync: Option<SyncMode>,
}

/// The server's options and sync mode for a game, with `chosen` and `sync` laid over them.
pub(crate) fn rules_for(
    settings: &Settings,
    game: GameType,
    chosen: Map<String, Value>,
    sync: Option<SyncMode>,
) -> Result<RoomRules, Reason> {
    let config = settings.games.get(game.name());
    let sync = sync.or(config.and_then(|config| config.sync));
    let defaults = config.map(|config| config.options.clone()).unwrap_or_default();
    let bind = |options| catch_panic(|| Rules::for_room(game, options, sync)).map_err(|_| RoomFailed)?;
    let mut options = defaults.clone();
    options.extend(chosen);
    let rules = bind(options)?;
    if !rules.unfairness().is_empty() {
        // What the operator has set for everyone is no opener's trick.
        let operators = bind(defaults)?;
        if let Some(why) = rules.unfairness().iter().find(|why| !operators.unfairness().contains(why)) {
            return Err(Code::BAD_REQUEST.because(format!("{}: {why}", game.name())));
        }
    }
    let sync = rules.sync(sync)?;
    Ok(RoomRules { rules, sync })
}

/// What a client's join asks of a new room, or of quick match.
pub(crate) fn rules_asked_for(
    settings: &Settings,
    game: GameType,
    join: &Join,
) -> Result<(RoomRules, Wish), Reason> {
    let options = Rules::parse_options(&join.options)?;
    check_client_may_choose(settings, game, &options, join.sync)?;
    let asked = rules_for(settings, game, options.clone(), join.sync)?;
    let limit = settings.limits.seats;
    if options.contains_key("seats") && u32::from(asked.rules.schema().seats()) > limit.get() {
        return Err(Code::BAD_REQUEST.because(format!("a client may ask for a room of up to {limit} seats")));
    }
    let wish = Wish { side: asked.rules.side_wished(&options) };
    Ok((asked, wish))
}

/// How a watchdog is to name a room that is being opened for this join, and has no number yet.
pub(crate) fn opening_suspect(game: GameType, join: &Join) -> Suspect {
    let seed = xxhash_rust::xxh3::xxh3_64(game.name().as_bytes());
    let key = xxhash_rust::xxh3::xxh3_64_with_seed(join.options.as_bytes(), seed);
    Suspect { key, game: Some(game.name()), ..Suspect::default() }
}

/// Refuses options with which a client would get a far larger world than the operator's own. A game bounds each
/// option alone, and seldom what they come to together.
pub(crate) fn check_state_size(settings: &Settings, rules: &Rules, join: &Join) -> Result<(), Reason> {
    if Rules::parse_options(&join.options)?.is_empty() {
        return Ok(());
    }
    let size = first_state_size(rules);
    let mut limit = settings.limits.state_kilobytes.get() as usize * 1024;
    if size > limit {
        let usual = rules_for(settings, rules.game(), Map::new(), None)?;
        limit = limit.max(2 * first_state_size(&usual.rules));
    }
    if size > limit {
        return Err(Code::BAD_REQUEST.because(format!(
            "these options make a world of {} kB, and a client may ask for up to {} kB; choose a smaller one",
            size / 1024,
            limit / 1024
        )));
    }
    Ok(())
}

/// It is 0 for a game that fails here. That fails again in its room, which reports it.
fn first_state_size(rules: &Rules) -> usize {
    catch_panic(|| state_size(&World::new(rules, Seed::default()).keyframe())).unwrap_or(0)
}

fn check_client_may_choose(
    settings: &Settings,
    game: GameType,
    options: &Map<String, Value>,
    sync: Option<SyncMode>,
) -> Result<(), Reason> {
    let Some(config) = settings.games.get(game.name()) else { return Ok(()) };
    if let Some(allowed) = &config.client_options
        && let Some(key) = options.keys().find(|key| !allowed.contains(key))
    {
        let why = format!("this server does not let clients set {key:?}; they may set {allowed:?}");
        return Err(Code::BAD_REQUEST.because(why));
    }
    if let Some(fixed) = config.sync
        && sync.is_some_and(|asked| asked != fixed)
    {
        let why = format!("this server plays {} only in {fixed} sync; ask for no mode", game.name());
        return Err(Code::BAD_REQUEST.because(why));
    }
    Ok(())
}
