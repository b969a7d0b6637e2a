//! `tickwire dev`: builds a game's crate, serves it, and swaps in a new build after each save.
//!
//! A swap is a restart: the old server saves its rooms, and the new one recovers them. Clients redial by themselves.

pub mod build;
pub mod page;
pub mod project;
mod server;
pub mod state_shape;
mod status;
mod watch;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;

use self::build::{Echo, Profile};
use self::project::Project;
use self::server::{DevServer, Swap};
use self::status::Status;
use self::watch::Watcher;
use crate::output;
use crate::signals::Interrupt;

const POLL: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct DevFlags {
    /// The address for players; port 0 takes a free one
    #[arg(long, env = "TICKWIRE_LISTEN", value_name = "IP:PORT", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,
    /// The address of the inspector
    #[arg(long, env = "TICKWIRE_ADMIN", value_name = "IP:PORT", default_value = "127.0.0.1:9433")]
    admin: SocketAddr,
    /// Do not build the game's page
    #[arg(long)]
    no_page: bool,
    /// More flags for `serve`, such as --config FILE
    #[arg(last = true, value_name = "SERVE_FLAGS")]
    serve_flags: Vec<OsString>,
}

/// How far the page's tools and libraries have been built. That takes minutes once, and holds up no server.
enum PageState {
    Unwanted,
    Cold,
    Warming {
        build: JoinHandle<Result<()>>,
        /// Whether there has been a save since it began.
        is_stale: bool,
    },
    Warm,
}

struct Dev {
    project: Arc<Project>,
    server: DevServer,
    page: PageState,
    status: Status,
}

pub fn run(flags: DevFlags) -> Result<()> {
    let project = Arc::new(Project::find()?);
    let _only_one = project.lock()?;
    let interrupt = Interrupt::watch()?;
    let mut watcher = Watcher::new(&project);
    let has_page = project.page.is_some() && !flags.no_page;
    let mut dev = Dev {
        status: Status::new(&project)?,
        server: DevServer::new(&project, flags.listen, flags.admin, flags.serve_flags),
        page: if has_page { PageState::Cold } else { PageState::Unwanted },
        project,
    };
    dev.rebuild()?;
    while !interrupt.is_raised() {
        if watcher.has_changed() || dev.finish_warming()? {
            dev.rebuild()?;
        }
        if let Some(exit) = dev.server.take_exit()
            && !interrupt.is_raised()
        {
            dev.status.fail(&format!("the server has ended ({exit}); save a file to start it again"))?;
        }
        thread::sleep(POLL);
    }
    dev.server.stop();
    Ok(())
}

impl Dev {
    /// A build that fails is no error here.
    fn rebuild(&mut self) -> Result<()> {
        let began = Instant::now();
        self.status.begin_build()?;
        let project = &*self.project;
        let (binary, wasm) = thread::scope(|scope| {
            let is_warm = matches!(self.page, PageState::Warm);
            let wasm =
                is_warm.then(|| scope.spawn(|| page::build_client(project, Profile::Dev, Echo::Quiet)));
            (build::server(project), wasm.map(|wasm| wasm.join()))
        });
        let binary = match binary {
            Ok(binary) => binary,
            Err(error) => return self.status.fail_build(&error, self.server.is_running()),
        };
        let page = wasm.map(|wasm| joined(wasm).and_then(|()| page::bundle(project, &binary, Echo::Quiet)));
        self.swap(&binary, began)?;
        match page {
            Some(page) => self.publish_page(page),
            None => self.warm_page(),
        }
    }

    fn swap(&mut self, binary: &Path, began: Instant) -> Result<()> {
        let is_first = self.server.urls().is_none();
        let outcome = match self.server.swap(binary) {
            Ok(Swap::Resumed) => "the match goes on".to_owned(),
            Ok(Swap::Started) => "the server has started".to_owned(),
            Ok(Swap::NewMatch(why)) => format!("{why}, so a new match begins"),
            Err(error) if is_first => return Err(error),
            Err(error) => return self.status.fail(&error.to_string()),
        };
        if is_first && let Some(urls) = self.server.urls() {
            output::table(&urls)?;
        }
        self.status.succeed(&format!("built in {:.1} s; {outcome}", began.elapsed().as_secs_f32()))
    }

    fn warm_page(&mut self) -> Result<()> {
        match &mut self.page {
            PageState::Cold => {
                output::line("building the page meanwhile, which takes a few minutes the first time")?;
                let project = self.project.clone();
                let build = move || page::build_client(&project, Profile::Dev, Echo::Quiet);
                self.page =
                    PageState::Warming { build: thread::Builder::new().spawn(build)?, is_stale: false };
            }
            PageState::Warming { is_stale, .. } => *is_stale = true,
            PageState::Unwanted | PageState::Warm => {}
        }
        Ok(())
    }

    /// Takes the page's first build, if that has ended. Returns whether another is due.
    fn finish_warming(&mut self) -> Result<bool> {
        match std::mem::replace(&mut self.page, PageState::Warm) {
            PageState::Warming { build, is_stale: true } if build.is_finished() => return Ok(true),
            PageState::Warming { build, .. } if build.is_finished() => {
                let page = joined(build.join())
                    .and_then(|()| page::bundle(&self.project, self.server.binary(), Echo::Quiet));
                if page.is_err() {
                    self.page = PageState::Cold;
                }
                self.publish_page(page)?;
            }
            unchanged => self.page = unchanged,
        }
        Ok(false)
    }

    fn publish_page(&mut self, built: Result<()>) -> Result<()> {
        match built.and_then(|()| page::publish(&self.project)) {
            Ok(()) => self.status.note_new_page(),
            Err(error) => self.status.fail_page(&error),
        }
    }
}

fn joined(outcome: thread::Result<Result<()>>) -> Result<()> {
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
