//! How the builds go: as lines in the terminal, and as a file that the inspector and the game's page read.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Serialize;

use super::build::ToolFailed;
use super::project::Project;
use crate::output;

/// The folder that the server serves, in the project's work folder.
pub const SITE: &str = "site";
pub const STATUS_FILE: &str = "tickwire-dev.json";
/// At the end of a page, this shows the status, and reloads the page after a build.
pub const OVERLAY_TAG: &str = r#"<script type="module" src="/tickwire-dev.js"></script>"#;
const NO_PAGE: &str = "<!doctype html><meta charset=utf-8><title>tickwire dev</title>\
    <p>The game's page comes here once it is built, if it has one. The inspector can play without it.</p>";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    is_building: bool,
    error: Option<String>,
    note: String,
    /// Changes with each build of the page.
    page: Option<SystemTime>,
    #[serde(skip)]
    file: PathBuf,
}

/// Whoever reads the file gets the old one or the new.
pub fn replace(file: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let draft = file.with_added_extension("new");
    let written = fs::create_dir_all(file.with_file_name(""))
        .and_then(|()| fs::write(&draft, bytes))
        .and_then(|()| fs::rename(&draft, file));
    written.with_context(|| format!("cannot write {}", file.display()))
}

fn report_of(error: &anyhow::Error) -> String {
    error.downcast_ref::<ToolFailed>().map_or_else(|| format!("{error:#}"), |failed| failed.report.clone())
}

impl Status {
    pub fn new(project: &Project) -> Result<Self> {
        let site = project.work(SITE);
        replace(&site.join("index.html"), format!("{NO_PAGE}{OVERLAY_TAG}"))?;
        replace(&site.join("tickwire-dev.js"), include_str!("overlay.js"))?;
        Ok(Self {
            is_building: false,
            error: None,
            note: String::new(),
            page: None,
            file: site.join(STATUS_FILE),
        })
    }

    fn write(&self) -> Result<()> {
        replace(&self.file, serde_json::to_vec(self)?)
    }

    pub fn begin_build(&mut self) -> Result<()> {
        self.is_building = true;
        self.write()
    }

    fn end_build(&mut self, error: Option<String>, note: &str) -> Result<()> {
        self.is_building = false;
        self.error = error;
        note.clone_into(&mut self.note);
        self.write()?;
        output::line(note)
    }

    pub fn succeed(&mut self, note: &str) -> Result<()> {
        self.end_build(None, note)
    }

    pub fn fail(&mut self, why: &str) -> Result<()> {
        self.end_build(Some(why.to_owned()), why)
    }

    /// The terminal has had the compiler's words already.
    pub fn fail_build(&mut self, error: &anyhow::Error, is_serving: bool) -> Result<()> {
        let sequel = if is_serving { "the old build plays on" } else { "save a file to try again" };
        self.end_build(Some(report_of(error)), &format!("{error}; {sequel}"))
    }

    pub fn fail_page(&mut self, error: &anyhow::Error) -> Result<()> {
        let report = report_of(error);
        let _ = writeln!(io::stderr(), "{report}");
        self.end_build(Some(report), "the page did not build; save a file to try again, or use --no-page")
    }

    pub fn note_new_page(&mut self) -> Result<()> {
        let is_first = self.page.replace(SystemTime::now()).is_none();
        self.write()?;
        if is_first { output::line("the page is built") } else { Ok(()) }
    }
}
