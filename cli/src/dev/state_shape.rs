//! Whether a new build of a game can play on from the states of the last one.
//!
//! A save has no field names and no types, so it may load after an edit and mean something else. Each build
//! therefore plays a short match and saves it. The next build loads that, and must find the same fields in it.
//! Only the game's own binary can do so, through the hidden command `state-shape`.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};
use tickwire_sim::log::{self, Entry, Identity};
use tickwire_sim::{
    BotDriver, GameType, Games, Held, Level, PredictedSet, Rules, Seat, Seed, Tick, World, catch_panic,
};

use super::build::{Echo, run};

const SAMPLE_SEATS: u16 = 4;
const SAMPLE_TICKS: u64 = 60;
const SAMPLE_TURNS: u64 = 6;

#[derive(Args)]
pub struct StateShapeFlags {
    /// The file to write this build's samples to
    samples: PathBuf,
    /// Those of an earlier build
    #[arg(long)]
    against: Option<PathBuf>,
}

/// What the command prints.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    change: Option<String>,
}

impl Comparison {
    /// Why `binary` cannot play on from the build that wrote `old`, if it cannot. A game that fails here will say so
    /// once it is played.
    pub fn ask(binary: &Path, old: Option<&PathBuf>, new: &Path) -> Option<String> {
        let _ = fs::remove_file(new);
        let mut command = Command::new(binary);
        command.arg("state-shape").arg(new);
        if let Some(old) = old.filter(|old| old.exists()) {
            command.arg("--against").arg(old);
        }
        let printed = run(&mut command, Echo::Quiet).ok()?;
        serde_json::from_str::<Self>(printed.lines().last()?).ok()?.change
    }
}

#[derive(Serialize, Deserialize)]
struct Sample {
    game: String,
    rules_version: u32,
    keyframe: Vec<u8>,
    layout: Vec<String>,
    level: Option<u64>,
}

pub fn run_command(games: &Games, flags: StateShapeFlags) -> Result<()> {
    let samples: Vec<_> = games.iter().filter_map(|game| catch_panic(|| Sample::take(game)).ok()?).collect();
    fs::write(&flags.samples, serde_json::to_vec(&samples)?)?;
    let old: Vec<Sample> = match &flags.against {
        Some(file) => serde_json::from_slice(&fs::read(file)?)?,
        None => Vec::new(),
    };
    let change = old.iter().find_map(|old| catch_panic(|| old.change_in(games)).ok()?);
    crate::output::json(&Comparison { change })
}

/// A client predicts on the level that its own build makes, so a match cannot keep an older one.
fn level_hash(rules: &Rules) -> Option<u64> {
    let level = Level::new(rules, Seed::default())?;
    let empty = level.with_set(Tick(0), &PredictedSet::new(Vec::new())).ok()?;
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one((level.hash(), empty.keyframe())))
}

impl Sample {
    fn take(game: GameType) -> Option<Self> {
        let rules = game.configure_json("").ok()?;
        let world = play(&rules);
        Some(Self {
            game: game.name().to_owned(),
            rules_version: game.rules_version(),
            keyframe: world.keyframe(),
            layout: world.layout(),
            level: level_hash(&rules),
        })
    }

    fn change_in(&self, games: &Games) -> Option<String> {
        const CHANGED: &str = "the state's shape has changed";
        let Ok(game) = games.get(&self.game) else {
            return Some(format!("there is no {} any more", self.game));
        };
        let rules = game.configure_json("").ok()?;
        let is_upgrade = game.rules_version() != self.rules_version;
        let world = World::resume(&rules, self.rules_version, &self.keyframe);
        if is_upgrade {
            return world.is_err().then(|| "the rules have a new version, and no `upgrade`".to_owned());
        }
        let Ok(world) = world else { return Some(CHANGED.to_owned()) };
        let layout = world.layout();
        if layout != self.layout {
            let first = self.layout.iter().zip(&layout).find(|(old, new)| old != new);
            return Some(
                first.map_or(CHANGED.to_owned(), |(old, new)| format!("{CHANGED} (`{old}` is now `{new}`)")),
            );
        }
        (level_hash(&rules) != self.level).then(|| "what the game's `new` builds has changed".to_owned())
    }
}

/// A match some way in, so that its tables have something in them.
fn play(rules: &Rules) -> World {
    let mut world = World::new(rules, Seed::default());
    let seats = rules.schema().seats().min(SAMPLE_SEATS).max(rules.players_to_start());
    let join = |seat: u16| {
        let name = format!("player {seat}").into();
        Entry::Join(Seat(seat), Identity { name, data: "null".into(), member: u64::from(seat) + 1 })
    };
    world.step(Tick(1), &Vec::from_iter((0..seats).map(join)));
    let mut bots: Vec<_> =
        (0..seats).map(|seat| (Seat(seat), BotDriver::new(u64::from(seat).into()))).collect();
    for tick in (2..if rules.is_turn_based() { SAMPLE_TURNS } else { SAMPLE_TICKS }).map(Tick) {
        let mut entries = Vec::new();
        for (seat, bot) in &mut bots {
            let command = if rules.is_turn_based() {
                world.view(Some(*seat))["legal"].get(0).map(|legal| legal.to_string().into())
            } else {
                let (input, command) =
                    bot.play_seat(rules, tick, *seat, &|| world.entities_seen_by(&[*seat]));
                entries.push(Entry::Input(*seat, Held { input, view_delay: 0 }));
                command
            };
            entries.extend(
                command.map(|json| Entry::Command(log::Command { seat: Some(*seat), seq: tick.0, json })),
            );
        }
        world.step(tick, &entries);
    }
    world
}

#[cfg(test)]
mod tests {
    use tickwire_sim::prelude::*;

    use super::*;

    /// Versions of one game, whose state is a list of these with an item for each player.
    macro_rules! version {
        ($name:ident { $($field:ident: $ty:ty),* }, $gain:expr) => {
            #[derive(Clone, Serialize, Deserialize)]
            struct $name(Vec<<$name as HasItem>::Item>);

            const _: () = {
                #[derive(Clone, Default, Serialize, Deserialize)]
                struct Item { $($field: $ty),* }

                impl HasItem for $name {
                    type Item = Item;
                }
            };

            impl Game for $name {
                const NAME: &'static str = "versions";
                type Config = ();
                type Input = ();
                type Command = ();
                type Event = ();

                fn setup(_: &()) -> Result<Setup, String> {
                    Ok(Setup::real_time(2, []))
                }

                fn new(_: &(), _: Seed) -> Self {
                    Self(Vec::new())
                }

                fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
                    self.0.extend(frame.seat_changes().map(|_| Default::default()));
                    for item in &mut self.0 {
                        item.gold += $gain;
                    }
                }
            }
        };
    }

    trait HasItem {
        type Item;
    }

    version!(First { gold: u32, wood: u32 }, 1);
    version!(Richer { gold: u32, wood: u32 }, 5);
    version!(Swapped { wood: u32, gold: u32 }, 1);
    version!(Signed { gold: i32, wood: u32 }, 1);
    version!(Longer { gold: u32, wood: u32, iron: u32 }, 1);

    fn change_to<G: Game>() -> Option<String> {
        Sample::take(GameType::of::<First>()).unwrap().change_in(&Games::new().with::<G>())
    }

    #[test]
    fn other_rules_play_on_and_other_fields_do_not_even_if_the_save_loads() {
        assert_eq!(change_to::<Richer>(), None);
        assert!(change_to::<Swapped>().unwrap().contains("`game[0].gold: u32` is now `game[0].wood: u32`"));
        assert!(change_to::<Signed>().unwrap().contains("is now `game[0].gold: i32`"));
        assert_eq!(change_to::<Longer>().unwrap(), "the state's shape has changed");
    }
}
