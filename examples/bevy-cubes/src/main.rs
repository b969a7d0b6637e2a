//! Cubes in a Bevy window: `bevy-cubes [HOST:PORT [NAME]]`. Without a server, the room runs in this process.
//!
//! The arrows roll, Space hovers and blows, and E gathers.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::input::InputSystems;
use bevy::prelude::*;
use tickwire_bevy::client_core::{Client, Event, Join};
use tickwire_bevy::{Held, Own, Room, RoomMessage, TickwireApp, TickwirePlugin, TickwireSystems, View};
use tickwire_cubes::{Controls, Cube, Cubes, Player};
use tickwire_offline::{Offline, Settings};
use tickwire_sim::Games;

const CUBE_SIDE: f32 = 0.4;
const PLAYER_SIDE: f32 = 1.5;
const SEATS: u16 = 16;
const CAMERA_OFFSET: Vec3 = Vec3::new(0.0, 7.0, 10.0);

#[derive(Resource)]
struct Looks {
    cube: Handle<Mesh>,
    player: Handle<Mesh>,
    /// Grey for a cube at rest, and then a colour for each seat.
    colours: Vec<Handle<StandardMaterial>>,
}

fn main() -> Result<AppExit> {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, TickwirePlugin))
        .mirror_kind::<Cube>()
        .mirror_kind::<Player>()
        .send_input::<Controls>()
        .insert_resource(enter()?)
        .add_systems(Startup, set_the_stage)
        .add_systems(PreUpdate, read_keys.after(InputSystems).before(TickwireSystems))
        .add_systems(Update, (dress_players, paint_cubes, follow, exit_when_closed));
    Ok(app.run())
}

fn enter() -> Result<Room> {
    let mut args = std::env::args().skip(1);
    let server = args.next();
    let name = args.next().unwrap_or("player".to_owned());
    let client = Client::new(Join::new("cubes", &name)).with_game::<Cubes>();
    Ok(match server {
        Some(server) => Room::join(&server, client)?,
        None => Room::over(Offline::open(Games::new().with::<Cubes>(), Settings::default(), client)?),
    })
}

fn set_the_stage(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let floor = meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(40.0)));
    commands.spawn((Mesh3d(floor), MeshMaterial3d(materials.add(Color::srgb(0.25, 0.27, 0.3)))));
    let sun = DirectionalLight { illuminance: 2500.0, ..default() };
    commands.spawn((sun, Transform::from_xyz(2.0, 5.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((Camera3d::default(), Tonemapping::None));

    let seat_colours = (0..SEATS).map(|seat| Color::hsl(f32::from(seat) * 137.5 % 360.0, 0.8, 0.55));
    let colours = [Color::srgb(0.7, 0.7, 0.7)].into_iter().chain(seat_colours);
    commands.insert_resource(Looks {
        cube: meshes.add(Cuboid::from_length(CUBE_SIDE)),
        player: meshes.add(Cuboid::from_length(PLAYER_SIDE)),
        colours: colours.map(|colour| materials.add(colour)).collect(),
    });
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>, mut held: ResMut<Held<Controls>>) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    held.0 = Controls {
        x: axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        z: axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
        blow: keys.pressed(KeyCode::Space),
        gather: keys.pressed(KeyCode::KeyE),
    };
}

fn dress_players(
    players: Query<(Entity, &View<Player>), Without<Mesh3d>>,
    looks: Res<Looks>,
    mut commands: Commands,
) {
    for (entity, player) in &players {
        let colour = &looks.colours[player.owner.map_or(0, |seat| seat.index() + 1)];
        commands.entity(entity).insert((Mesh3d(looks.player.clone()), MeshMaterial3d(colour.clone())));
    }
}

fn paint_cubes(
    cubes: Query<(Entity, &View<Cube>), Changed<View<Cube>>>,
    looks: Res<Looks>,
    mut commands: Commands,
) {
    for (entity, cube) in &cubes {
        let colour = &looks.colours[usize::from(cube.colour)];
        commands
            .entity(entity)
            .insert_if_new(Mesh3d(looks.cube.clone()))
            .insert(MeshMaterial3d(colour.clone()));
    }
}

fn follow(
    own: Single<&Transform, With<Own>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Own>)>,
) {
    **camera =
        Transform::from_translation(own.translation + CAMERA_OFFSET).looking_at(own.translation, Vec3::Y);
}

fn exit_when_closed(mut messages: MessageReader<RoomMessage>, mut exit: MessageWriter<AppExit>) {
    for RoomMessage(event) in messages.read() {
        if let Event::Closed(reason) = event {
            error!("{reason}");
            exit.write(AppExit::error());
        }
    }
}
