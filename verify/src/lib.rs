//! Verifies a match file with nothing but the simulation, so that it builds for any platform.

use tickwire_sim::Games;
use tickwire_sim::log::{Block, Reader, Replay, ReplayError};

/// Replays a file and returns one line: how many checksums agreed and the last of them, or what did not.
///
/// At each keyframe the replay is compared with it and then goes on from it, so a state that one
/// platform saved must also load and continue on another.
pub fn report(file: &[u8]) -> String {
    verify(file).unwrap_or_else(|error| format!("failed: {error}"))
}

fn verify(file: &[u8]) -> Result<String, ReplayError> {
    let mut reader = Reader::open(file)?;
    let games = Games::new()
        .with::<tickwire_drones::Drones>()
        .with::<tickwire_fruit::FruitMerge>()
        .with::<tickwire_cubes::Cubes>();
    let rules = reader.header().rules(&games)?;
    let (mut replay, mut ticks, mut checked) = (Replay::new(&rules), 0_u64, 0);
    while let Some(block) = reader.next_block()? {
        replay.play(&block, |_, _| ticks += 1)?;
        if let Block::Keyframe(..) = block {
            checked += std::mem::replace(&mut replay, Replay::new(&rules)).checksums_checked();
            replay.play(&block, |_, _| {})?;
        }
    }
    let (checked, last) =
        (checked + replay.checksums_checked(), replay.world().map_or(0, |world| world.checksum()));
    Ok(match ticks > 0 && checked == ticks {
        true => format!(
            "ok: {ticks} ticks, each with an equal checksum, the last {last:016x}; physics {:016x}",
            rules.game().physics_fingerprint()
        ),
        false => format!("failed: only {checked} of {ticks} ticks have a checksum"),
    })
}

/// The host moves bytes one call at a time, so no pointer crosses the boundary.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "an export needs `no_mangle`, and these names are used nowhere else")]
mod exports {
    use std::cell::RefCell;

    thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

    #[unsafe(no_mangle)]
    extern "C" fn push_file_byte(byte: u8) {
        BYTES.with_borrow_mut(|bytes| bytes.push(byte));
    }

    #[unsafe(no_mangle)]
    extern "C" fn verify_file() -> usize {
        BYTES.with_borrow_mut(|bytes| {
            *bytes = super::report(bytes).into_bytes();
            bytes.len()
        })
    }

    #[unsafe(no_mangle)]
    extern "C" fn report_byte(index: usize) -> u8 {
        BYTES.with_borrow(|bytes| bytes[index])
    }
}
