//! What a program gives a server in code, beside the config that its operator gives.

use std::path::PathBuf;

use tickwire_sim::Games;

use crate::backend::Hooks;
use crate::transport::Page;

/// Games, with callbacks and a web page. [`Games`] alone convert into one.
#[derive(Clone)]
pub struct Service {
    pub(super) games: Games,
    pub(super) hooks: Hooks,
    pub(super) page: Page,
    pub(super) build_status: Option<PathBuf>,
}

impl Service {
    /// These games, with no callbacks and no page.
    pub fn new(games: Games) -> Self {
        Self { games, hooks: Hooks::new(), page: Page::default(), build_status: None }
    }

    /// Sets the callbacks for joins and results.
    pub fn hooks(self, hooks: Hooks) -> Self {
        Self { hooks, ..self }
    }

    /// Sets the page that browsers get, unless the config names a folder.
    pub fn page(self, page: Page) -> Self {
        Self { page, ..self }
    }

    /// Has the inspector show the file in which `tickwire dev` says how its builds go.
    pub fn build_status(self, file: PathBuf) -> Self {
        Self { build_status: Some(file), ..self }
    }

    /// The games.
    pub fn games(&self) -> &Games {
        &self.games
    }
}

impl From<Games> for Service {
    fn from(games: Games) -> Self {
        Self::new(games)
    }
}
