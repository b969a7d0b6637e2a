//! The plugin in a headless app, with a room in the same process on a virtual clock.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use tickwire_bevy::client_core::{Client, Join, Transport};
use tickwire_bevy::{GameMessage, Held, Mirror, Own, Room, Synced, TickwireApp, TickwirePlugin, View};
use tickwire_cubes::{Cube, Cubes, Player};
use tickwire_drones::Drones;
use tickwire_host::{Host, PeerId, ResumeKey, Settings};
use tickwire_sim::{Game, Games, Seed, Timestamp};

/// A room that moves on by one frame at each update.
struct FrameByFrame {
    client: Client,
    host: Host,
    peer: PeerId,
    now: Timestamp,
}

impl Transport for FrameByFrame {
    fn update(&mut self) -> Timestamp {
        self.now += Duration::from_micros(16_667);
        self.client.advance(self.now);
        let sent = std::mem::take(self.client.outbox());
        self.host.handle_stream(self.now, self.peer, &Vec::from(sent.stream));
        for datagram in sent.datagrams {
            self.host.handle_datagram(self.now, self.peer, &datagram);
        }
        while self.host.advance(self.now).is_some() {}
        let answer = std::mem::take(self.host.outbox(self.peer).unwrap());
        self.client.handle_stream(self.now, &Vec::from(answer.stream));
        for datagram in answer.datagrams {
            self.client.handle_datagram(self.now, &datagram);
        }
        self.now
    }
}

impl Deref for FrameByFrame {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for FrameByFrame {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

fn room_of<G: Game>(options: &str) -> Room {
    let mut join = Join::new(G::NAME, "ada");
    join.options = options.to_owned();
    let mut client = Client::new(join).with_game::<G>();
    let games = Games::new().with::<G>();
    let mut host = Host::new(games, Settings::default(), ResumeKey::new([1; 32]), Seed::from(1));
    let now = Timestamp::ZERO;
    let peer = host.handle_connected(now, [127, 0, 0, 1].into());
    client.handle_connected(now);
    Room::over(FrameByFrame { client, host, peer, now })
}

fn cubes_app() -> App {
    let mut app = App::new();
    app.add_plugins(TickwirePlugin).mirror_kind::<Player>().mirror_kind::<Cube>();
    app.send_input::<tickwire_cubes::Controls>().insert_resource(room_of::<Cubes>(r#"{"cubes": 9}"#));
    run(&mut app, 120);
    app
}

fn run(app: &mut App, frames: usize) {
    for _ in 0..frames {
        app.update();
    }
}

fn all<C: Component>(app: &mut App) -> Vec<Entity> {
    app.world_mut().query_filtered::<Entity, With<C>>().iter(app.world()).collect()
}

fn of_kind(app: &mut App, kind: &str) -> Vec<Entity> {
    let synced = all::<Synced>(app);
    synced.into_iter().filter(|&entity| &*app.world().get::<Synced>(entity).unwrap().kind == kind).collect()
}

#[test]
fn the_player_rolls_by_its_input_and_keeps_the_scale_that_it_was_given() {
    let mut app = cubes_app();
    assert_eq!(all::<View<Cube>>(&mut app).len(), 9);
    let [player] = all::<Own>(&mut app)[..] else { panic!("not one own entity") };
    app.world_mut().get_mut::<Transform>(player).unwrap().scale = Vec3::splat(2.0);
    let before = *app.world().get::<Transform>(player).unwrap();

    app.world_mut().resource_mut::<Held<tickwire_cubes::Controls>>().x = 1.0;
    run(&mut app, 60);

    let after = app.world().get::<Transform>(player).unwrap();
    assert!(after.translation.x > before.translation.x + 0.5, "{before:?}, then {after:?}");
    assert_eq!(after.scale, Vec3::splat(2.0));
    let view = app.world().get::<View<Player>>(player).unwrap();
    assert_eq!(after.translation.to_array(), view.position.to_array());
    assert_eq!(after.rotation.to_array(), view.rotation.to_array());
    let synced = app.world().get::<Synced>(player).unwrap();
    assert!(synced.is_predicted);
    assert_eq!(app.world().resource::<Mirror>().entity(synced.id), Some(player));
}

#[test]
fn a_room_that_is_replaced_or_removed_takes_its_entities_along() {
    let mut app = cubes_app();
    let first = all::<Synced>(&mut app);
    app.world_mut().despawn(first[0]);
    run(&mut app, 2);
    assert_eq!(all::<Synced>(&mut app).len(), first.len() - 1);

    app.insert_resource(room_of::<Cubes>(r#"{"cubes": 4}"#));
    run(&mut app, 120);
    assert_eq!(all::<View<Cube>>(&mut app).len(), 4);
    assert!(first.iter().all(|&entity| app.world().get_entity(entity).is_err()));

    app.world_mut().remove_resource::<Room>();
    run(&mut app, 1);
    assert_eq!(all::<Synced>(&mut app), []);
}

#[test]
fn bullets_come_and_go_and_events_arrive_typed() {
    #[derive(Resource, Default)]
    struct Welcomed(Vec<String>);

    fn listen(
        mut messages: MessageReader<GameMessage<tickwire_drones::Event>>,
        mut welcomed: ResMut<Welcomed>,
    ) {
        for message in messages.read().filter(|message| message.about.is_new()) {
            if let tickwire_drones::Event::Welcome { name } = &message.event {
                welcomed.0.push(name.to_string());
            }
        }
    }

    let mut app = App::new();
    app.add_plugins(TickwirePlugin).send_input::<tickwire_drones::Controls>();
    app.read_events::<tickwire_drones::Event>()
        .init_resource::<Welcomed>()
        .add_systems(bevy_app::Update, listen);
    app.insert_resource(room_of::<Drones>(r#"{"seats": 2}"#));
    run(&mut app, 60);
    assert_eq!(app.world().resource::<Welcomed>().0, ["ada"]);
    let score = of_kind(&mut app, "score")[0];
    assert!(app.world().get::<Transform>(score).is_none());
    let drone = of_kind(&mut app, "drone")[0];
    app.world_mut().get_mut::<Transform>(drone).unwrap().translation.z = 5.0;

    app.world_mut().resource_mut::<Held<tickwire_drones::Controls>>().fire = true;
    run(&mut app, 3);
    assert_eq!(of_kind(&mut app, "bullet").len(), 1);
    app.world_mut().resource_mut::<Held<tickwire_drones::Controls>>().fire = false;
    run(&mut app, 300);
    assert_eq!(of_kind(&mut app, "bullet"), []);
    assert_eq!(app.world().get::<Transform>(drone).unwrap().translation.z, 5.0);
}
