//! The files of each template. In them the game is called `my-game`, and `@sim@` is where that crate comes from.

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    /// Predicted physics in the plane
    #[value(name = "2d")]
    Plane,
    /// Predicted physics in space, with a page on three.js
    #[value(name = "3d")]
    Space,
    /// A turn-based game with a computer player
    Turns,
}

/// Cargo would take a folder with a `Cargo.toml` for another package, and git would obey a `.gitignore`. So those
/// are kept under other names.
const ALL: &[(&str, &str)] = &[
    (".gitignore", include_str!("all/gitignore")),
    ("README.md", include_str!("all/README.md")),
    ("clippy.toml", include_str!("all/clippy.toml")),
    ("src/main.rs", include_str!("all/src/main.rs")),
    ("page/index.html", include_str!("all/page/index.html")),
    ("page/join.ts", include_str!("all/page/join.ts")),
    ("page/tsconfig.json", include_str!("all/page/tsconfig.json")),
];
const REAL_TIME: &[(&str, &str)] = &[
    ("tests/netcode.rs", include_str!("real-time/tests/netcode.rs")),
    ("page/play.ts", include_str!("real-time/page/play.ts")),
];
const PLANE: &[(&str, &str)] = &[
    ("src/lib.rs", include_str!("2d/src/lib.rs")),
    ("page/main.ts", include_str!("2d/page/main.ts")),
    ("page/package.json", include_str!("all/page/package.json")),
];
const SPACE: &[(&str, &str)] = &[
    ("src/lib.rs", include_str!("3d/src/lib.rs")),
    ("page/main.ts", include_str!("3d/page/main.ts")),
    ("page/package.json", include_str!("3d/page/package.json")),
];
const TURNS: &[(&str, &str)] = &[
    ("src/lib.rs", include_str!("turns/src/lib.rs")),
    ("tests/netcode.rs", include_str!("turns/tests/netcode.rs")),
    ("page/main.ts", include_str!("turns/page/main.ts")),
    ("page/package.json", include_str!("all/page/package.json")),
];

impl Template {
    /// Each file's path and text.
    pub fn files(self) -> Vec<(&'static str, String)> {
        let files = match self {
            Self::Plane => [ALL, REAL_TIME, PLANE].concat(),
            Self::Space => [ALL, REAL_TIME, SPACE].concat(),
            Self::Turns => [ALL, TURNS].concat(),
        };
        let files = files.into_iter().map(|(path, text)| (path, text.to_owned()));
        files.chain([("Cargo.toml", self.manifest())]).collect()
    }

    fn manifest(self) -> String {
        let (features, hot_crates): (_, &[_]) = match self {
            Self::Plane => (r#"["physics"]"#, &["parry2d", "rapier2d"]),
            Self::Space => (r#"["physics-3d"]"#, &["parry3d", "rapier3d"]),
            Self::Turns => ("[]", &[]),
        };
        let optimised: String = hot_crates.iter().map(|name| format!("{name}.opt-level = 1\n")).collect();
        include_str!("all/Cargo.toml.in").replace("@features@", features).replace("@optimised@", &optimised)
    }
}
