//! `cargo xtask run`: a server with something to watch, as soon as can be.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::process::Command;
use std::thread;
use std::time::Instant;

use crate::process::{cargo, finish, hand_over, target_folder};
use crate::web::Profile;
use crate::{setup, web};

pub fn run(args: &[OsString]) -> Result<(), String> {
    setup::c_compiler()?;
    let began = Instant::now();
    let page = target_folder()?.join("quick/page");
    eprintln!("Building the server and its page side by side, which takes some minutes the first time.");
    eprintln!("The build is only lightly optimised: measure with `cargo build --release`.");
    let has_page = thread::scope(|scope| {
        let server = scope.spawn(|| {
            finish(&mut cargo("build --quiet --profile quick -p tickwire --bin tickwire"))?;
            eprintln!("The server is built, after {:.0?}.", began.elapsed());
            Ok(())
        });
        let has_page = match web::tools() {
            Ok(toolchain) => {
                web::build_page(&toolchain, Profile::Quick, Some(&page))?;
                eprintln!("The page is built, after {:.0?}.", began.elapsed());
                true
            }
            Err(why) => {
                eprintln!("xtask: the page cannot be built, so the server starts without a new one: {why}");
                false
            }
        };
        let built: Result<(), String> =
            server.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        built.map(|()| has_page)
    })?;

    let mut server = Command::new(target_folder()?.join(format!("quick/tickwire{EXE_SUFFIX}")));
    server.arg("serve");
    // The server refuses a flag that is given twice.
    let lacks =
        |flag| !args.iter().filter_map(|arg| arg.to_str()).any(|arg| arg.split('=').next() == Some(flag));
    if lacks("--bots") {
        server.args(["--bots", "12"]);
    }
    if has_page && lacks("--page") {
        server.arg("--page").arg(page);
    }
    hand_over(server.args(args))
}
