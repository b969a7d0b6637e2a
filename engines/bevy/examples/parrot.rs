//! A headless Bevy app that does what the room's chat tells it: `parrot SERVER GAME ROOM`. The engines' tests drive it.

use std::time::Duration;

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::client_core::{Client, Event, Join};
use tickwire_bevy::{Held, Mirror, Room, RoomMessage, Synced, TickwireApp, TickwirePlugin};
use tickwire_drones::Controls;

fn main() -> Result<AppExit> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [server, game, code] = &args[..] else { return Err("usage: parrot SERVER GAME ROOM".into()) };
    let room = Room::join(server, Client::new(Join::new(game, "parrot").in_room(code)))?;
    Ok(App::new()
        .add_plugins((ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)), TickwirePlugin))
        .send_input::<Controls>()
        .insert_resource(room)
        .add_systems(Update, obey)
        .run())
}

fn obey(
    mut messages: MessageReader<RoomMessage>,
    mut room: ResMut<Room>,
    mut held: ResMut<Held<Controls>>,
    mirror: Res<Mirror>,
    entities: Query<(&Synced, &Transform)>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    for RoomMessage(event) in messages.read() {
        let line = match event {
            Event::Chat { text, .. } => text.as_str(),
            Event::Joined => {
                println!("joined {}", room.seat().ok_or("no seat")?);
                continue;
            }
            Event::View(_, json) => {
                println!("view {json}");
                continue;
            }
            Event::Closed(reason) => return Err(reason.clone().into()),
            _ => continue,
        };
        match line.split_once(' ').unwrap_or((line, "")) {
            ("say", words) => drop(room.client().chat(words)?),
            ("play", square) => drop(room.command(&square)?),
            ("throttle", value) => held.throttle = value.parse()?,
            ("look", _) => {
                for (synced, transform) in entities.iter().filter(|(synced, _)| &*synced.kind == "drone") {
                    let name = mirror.fields(synced.id).ok_or("no fields")?.text("name");
                    println!("sees {name} {} {}", transform.translation.x, transform.translation.y);
                }
            }
            ("bye", _) => drop(exit.write(AppExit::Success)),
            _ => {}
        }
    }
    Ok(())
}
