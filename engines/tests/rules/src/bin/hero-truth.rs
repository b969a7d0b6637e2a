//! Replays the brawler's match file on stdin, and prints exactly where each hero was: `TICK X Y`.

use brawler::{Brawler, Hero};
use tickwire_sim::log::{Reader, Replay, ReplayError};
use tickwire_sim::{Games, TypedEntities};

fn main() -> Result<(), ReplayError> {
    let mut reader = Reader::open(std::io::stdin())?;
    let mut replay = Replay::new(&reader.header().rules(&Games::new().with::<Brawler>())?);
    while let Some(block) = reader.next_block()? {
        replay.play(&block, |world, _| {
            for hero in world.entities().all::<Hero>() {
                println!("{} {} {}", world.tick(), hero.position.x, hero.position.y);
            }
        })?;
    }
    Ok(())
}
