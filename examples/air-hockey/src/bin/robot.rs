//! A native client that chases the puck, and prints each score and the result: `robot [HOST:PORT] [ROOM]`.

use std::error::Error;
use std::time::Duration;

use air_hockey::{Aim, AirHockey, HOME, Mallet, Puck};
use tickwire::client_core::quic::{Connection, Trust};
use tickwire::client_core::{Client, Event, Join, Scene};
use tickwire_sim::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let server = args.next().unwrap_or_else(|| "127.0.0.1:4433".to_owned());
    let mut join = Join::new(AirHockey::NAME, "robot");
    join.room = args.next();
    let mut room = Connection::open(&server, Trust::System, Client::new(join).with_game::<AirHockey>())?;
    let mut score = Vec::new();
    loop {
        let now = room.update();
        while let Some(event) = room.poll_event() {
            match event {
                Event::Ended(result) => {
                    println!("the winner is seat {}", result.winners[0]);
                    room.rematch()?;
                }
                Event::Closed(reason) => return Err(reason.message.into()),
                _ => {}
            }
        }
        if let (Some(seat), Some(scene)) = (room.seat(), room.scene(now)) {
            let goals: Vec<_> = scene.all::<Mallet>().map(|mallet| mallet.goals).collect();
            if goals.len() == 2 && goals != score {
                score = goals;
                println!("score {score:?}");
            }
            let aim = chase(seat, scene).unwrap_or_default();
            room.set_input(seat, &aim)?;
        }
        std::thread::sleep(Duration::from_millis(16));
    }
}

/// Strikes a puck that lies ahead in the own half, and otherwise goes back to guard the goal.
fn chase(seat: Seat, scene: &Scene) -> Option<Aim> {
    let puck = scene.all::<Puck>().next()?;
    let mallet = scene.all::<Mallet>().find(|mallet| mallet.owner == Some(seat))?;
    let puck_forward = forward(seat, puck.position);
    let is_in_own_half = puck_forward < HOME;
    let is_ahead = puck_forward >= forward(seat, mallet.position) - 1.0;
    if is_in_own_half && is_ahead {
        Some(Aim { forward: puck_forward, across: puck.position.y })
    } else {
        Some(Aim::default())
    }
}

/// How far a place is in front of the seat's home, as an `Aim` measures it.
fn forward(seat: Seat, place: Vector) -> f32 {
    if seat == Seat(0) { HOME + place.x } else { HOME - place.x }
}
