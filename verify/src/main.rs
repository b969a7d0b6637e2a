//! Prints the report on the match file that stdin holds.

use std::io::{self, Read};

fn main() -> io::Result<()> {
    let mut file = Vec::new();
    io::stdin().read_to_end(&mut file)?;
    println!("{}", verifier::report(&file));
    Ok(())
}
