//! `tickwire new` and `dev`, short of building a game. `cargo xtask templates` does that.

use std::fs;

use crate::process::{Exit, Process, tickwire};

fn run_in(folder: &tempfile::TempDir, args: &[&str]) -> Exit {
    Process::run(tickwire("").args(args).current_dir(folder))
}

#[test]
fn a_bad_name_or_url_is_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let too_long = "a".repeat(33);
    for name in ["", "My Game", "../up", "a/b", "2fast", "é", "a\"b", &too_long] {
        run_in(&folder, &["new", name]).assert_one_line(2, "begins with a letter");
    }
    for name in ["match", "test", "nul", "serde-json", "tickwire", "tickwire-sim"] {
        run_in(&folder, &["new", name]).assert_one_line(2, "has that name");
    }
    run_in(&folder, &["new", "pong", "--git", "../tickwire"]).assert_one_line(2, "file://");
    run_in(&folder, &["new", "pong", "--template", "4d"]).assert_one_line(2, "turns");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_folder_in_use_is_left_alone_and_an_empty_one_is_taken() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "mine").unwrap();
    fs::create_dir(folder.path().join("pong")).unwrap();
    assert_eq!(run_in(&folder, &["new", "pong"]).code, Some(0));
    fs::write(folder.path().join("pong/src/lib.rs"), "mine").unwrap();
    for (name, file) in [("file", "file"), ("pong", "pong/src/lib.rs")] {
        run_in(&folder, &["new", name]).assert_one_line(2, "is in use");
        assert_eq!(fs::read_to_string(folder.path().join(file)).unwrap(), "mine");
    }
}

#[test]
fn a_game_depends_on_the_tickwire_that_made_it_or_on_the_url() {
    let folder = tempfile::tempdir().unwrap();
    let dependency = |args: &[&str]| {
        assert_eq!(run_in(&folder, args).code, Some(0));
        let manifest = fs::read_to_string(folder.path().join(args[1]).join("Cargo.toml")).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        assert_eq!(manifest["package"]["name"].as_str(), Some(args[1]));
        manifest["target"]["cfg(not(target_arch = \"wasm32\"))"]["dependencies"]["tickwire"].clone()
    };
    assert_eq!(dependency(&["new", "near-by"])["path"].as_str(), Some(env!("CARGO_MANIFEST_DIR")));
    let url = r#"file:///a "b"\my-game/@cli@"#;
    let by_git = dependency(&["new", "far", "--git", url]);
    assert_eq!(by_git["git"].as_str(), Some(url));
    assert_eq!(by_git["version"].as_str(), Some(concat!("=", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn dev_page_and_tune_outside_a_crate_say_so() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["dev", "page", "tune"] {
        run_in(&folder, &[command]).assert_one_line(2, "no Cargo.toml");
    }
}
