//! The baseline for a C# frame: `frames SERVER ROOM FRAMES` plays cubes, and prints its median frame in microseconds.
//!
//! A frame is what `engines/tests/csharp/Frames.cs` does: update, set the input, draw, and read every typed entity.
//! Like the stock library, it has no rules and predicts nothing.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use tickwire_client_core::quic::{Connection, Trust};
use tickwire_client_core::{Client, Join};
use tickwire_cubes::{Controls, Cube, Player};

const FRAME: Duration = Duration::from_millis(16);
const WARM_UP_FRAMES: usize = 180;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [server, code, frames] = &args[..] else { return Err("usage: frames SERVER ROOM FRAMES".into()) };
    let mut room =
        Connection::open(server, Trust::System, Client::new(Join::new("cubes", "rust").in_room(code)))?;
    let mut times = Vec::new();
    let mut entities = 0;
    for _ in 0..WARM_UP_FRAMES + frames.parse::<usize>()? {
        std::thread::sleep(FRAME);
        let began = Instant::now();
        entities = frame(&mut room)?;
        times.push(began.elapsed());
    }
    let times = &mut times[WARM_UP_FRAMES..];
    times.sort();
    println!("frame {:.1} entities {entities}", times[times.len() / 2].as_secs_f64() * 1e6);
    Ok(())
}

fn frame(room: &mut Connection) -> Result<usize, Box<dyn Error>> {
    let now = room.update();
    while room.poll_event().is_some() {}
    if let Some(seat) = room.seat() {
        room.set_input(seat, &Controls::default())?;
    }
    let Some(scene) = room.scene(now) else { return Ok(0) };
    Ok(scene.all::<Cube>().map(black_box).count() + scene.all::<Player>().map(black_box).count())
}
