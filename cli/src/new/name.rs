//! Which names can be a folder, a crate, a binary and a game at once.

const MAX_LEN: usize = 32;

/// Rust's keywords; what the language, cargo and Windows keep for themselves; and what a template depends on.
const TAKEN: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait \
    true try type typeof unsafe unsized use virtual where while yield \
    alloc core proc_macro std test build deps examples incremental \
    aux con nul prn com1 com2 com3 com4 com5 com6 com7 com8 com9 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9 \
    mimalloc serde serde_json wasm_bindgen tickwire";

pub fn parse(name: &str) -> Result<String, String> {
    let is_allowed = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
    let begins_well = name.starts_with(|first: char| first.is_ascii_lowercase());
    if !begins_well || !name.chars().all(is_allowed) || name.len() > MAX_LEN {
        return Err(format!("a name has up to {MAX_LEN} of a-z, 0-9, - and _, and begins with a letter"));
    }
    let in_rust = name.replace('-', "_");
    if TAKEN.split_whitespace().any(|taken| taken == in_rust) || in_rust.starts_with("tickwire_") {
        return Err("Rust, cargo, Windows or one of the game's dependencies has that name".to_owned());
    }
    Ok(name.to_owned())
}
