//! `tickwire types`: a game's entities, input, commands, events and views in another language.

mod csharp;
mod game;
#[cfg(test)]
mod specimen;
mod typescript;
mod views;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tickwire_sim::Games;

use crate::exit::wrong_call;
use crate::flags::{GameOptions, game_or_first};
use crate::output;

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Typescript,
    Csharp,
}

#[derive(Args)]
pub struct Flags {
    /// The game [default: the first]
    #[arg(long)]
    game: Option<String>,
    /// The language
    #[arg(long, value_enum, default_value = "typescript")]
    lang: Language,
    /// For C#: the namespace [default: the game's name and "Game", as in DronesGame]
    #[arg(long, value_name = "NAME")]
    namespace: Option<csharp::Namespace>,
    #[command(flatten)]
    options: GameOptions,
}

pub fn run(games: &Games, flags: Flags) -> Result<()> {
    let rules =
        game_or_first(games, flags.game.as_deref()).and_then(|game| game.configure(flags.options.to_map()));
    let rules = rules.map_err(|reason| wrong_call(reason.message))?;
    match (flags.lang, flags.namespace) {
        (Language::Csharp, namespace) => output::line(csharp::file(&rules, namespace)?),
        (Language::Typescript, None) => output::line(typescript::module(&rules)?),
        (Language::Typescript, Some(_)) => Err(wrong_call("--namespace is only for --lang csharp")),
    }
}
