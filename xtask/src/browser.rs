//! `cargo xtask browser`: lints the browser's code, and plays the games in Chromium, Firefox and WebKit.

use std::env;

use crate::process::{build_workspace, debug_binary, finish, is_linux_for, side_by_side};
use crate::setup;
use crate::toolchain::{Toolchain, WASM};
use crate::web::{self, Profile, npm, wasm_folder, wasm_tool};

/// The example whose rooms run in its page, and its module. It is no part of the bundled page.
const OFFLINE_EXAMPLE: &str = "offline-page";
const OFFLINE_MODULE: &str = "examples/offline-page/page/generated/rooms.js";
/// The guide's game, and the module with which its page predicts.
const GUIDE_EXAMPLE: &str = "air-hockey";
const GUIDE_MODULE: &str = "examples/air-hockey/page/rules.js";
/// The example whose page predicts with its rules, and their module.
const BRAWLER_EXAMPLE: &str = "brawler";
const BRAWLER_MODULE: &str = "examples/brawler/page/generated/rules.js";

pub fn browser() -> Result<(), String> {
    let toolchain = tools()?;
    prepare_page(&toolchain)?;
    side_by_side(build_workspace, || prepare_examples(&toolchain))?;
    play()
}

pub fn tools() -> Result<Toolchain, String> {
    setup::programs(&[("node", "nodejs"), ("npm", "npm")])?;
    if env::var_os("CHROMIUM").is_none() {
        setup::programs(&[("chromium", "chromium")])?;
    }
    web::tools()
}

/// Lints the Rust code that browsers run, and builds the page.
pub fn prepare_page(toolchain: &Toolchain) -> Result<(), String> {
    finish(&mut wasm_tool("fmt --check")?)?;
    finish(&mut wasm_tool("clippy --locked -- -D warnings")?)?;
    let crates = format!("{} -p tickwire-offline -p {OFFLINE_EXAMPLE}", web::packages());
    let mut clippy = toolchain.clippy(&format!("--locked {crates} --target {WASM} -- -D warnings"));
    finish(clippy.env("CARGO_TARGET_DIR", wasm_folder()?))?;
    web::build(toolchain, None)
}

/// Builds the examples' modules, and then lints all TypeScript. The page must have been built.
pub fn prepare_examples(toolchain: &Toolchain) -> Result<(), String> {
    web::build_module(toolchain, Profile::Tuned, OFFLINE_EXAMPLE, OFFLINE_MODULE)?;
    web::build_module(toolchain, Profile::Tuned, GUIDE_EXAMPLE, GUIDE_MODULE)?;
    web::build_module(toolchain, Profile::Tuned, BRAWLER_EXAMPLE, BRAWLER_MODULE)?;
    finish(&mut npm("run --silent check"))
}

pub fn play() -> Result<(), String> {
    let mut test = npm("test --silent --");
    if is_linux_for("the tests in Firefox and WebKit")? {
        setup::programs(&[("firefox", "firefox-esr")])?;
        setup::files(&[("/usr/bin/WebKitWebDriver", "webkit2gtk-driver"), ("/usr/bin/Xvfb", "xvfb")])?;
        test.env("GECKODRIVER", setup::geckodriver()?);
    } else {
        test.args(["--grep-invert", "other-browsers"]);
    }
    // Without a folder the tests get the page that is in the binary, as players do.
    finish(test.env("TICKWIRE_BIN", debug_binary()?).env_remove("TICKWIRE_PAGE"))
}
