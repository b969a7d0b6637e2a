//! Equal frames give equal states, however a peer came by its copy.

use serde_json::json;
use tickwire_drones::Event;
use tickwire_sim::{EntityId, Rng, Seed, World};

use crate::scene::Scene;

fn crowd() -> (Scene, Rng) {
    (Scene::new(json!({"seats": 24, "area_per_drone": 160, "hp": 40}), 24, 5), Rng::new(Seed::from(6)))
}

#[test]
fn loaded_cloned_and_rolled_back_worlds_keep_the_same_checksum() {
    let (mut scene, mut rng) = crowd();
    let load = |world: &World| World::load(world.rules(), &world.keyframe()).unwrap();
    let mut peers = [(); 3].map(|()| scene.world.clone());
    for count in 0..10_000 {
        let [early, late, rolling] = &mut peers;
        if count == 300 {
            *early = load(&scene.world);
        }
        if count % 97 == 0 {
            *late = load(&scene.world);
        }
        if count % 50 == 0 {
            let confirmed = rolling.clone();
            (0..5).for_each(|_| _ = rolling.step(rolling.tick() + 1, &[]));
            *rolling = confirmed;
        }
        scene.stir(&mut rng);
        let entries = scene.entries.clone();
        let report = scene.step();
        let (tick, checksum) = (scene.world.tick(), scene.world.checksum());
        for (index, peer) in peers.iter_mut().enumerate() {
            assert_eq!(peer.step(tick, &entries), report);
            assert!(peer.checksum() == checksum, "peer {index}, tick {tick}: {:#?}", scene.world.diff(peer));
        }
    }
    let defeats = scene.events.iter().filter(|(.., event)| matches!(event, Event::Defeat { .. })).count();
    assert!(defeats > 100, "only {defeats} bodies were removed");
}

#[test]
fn one_flipped_bit_changes_the_checksum_and_is_traced_to_its_drone() {
    let (mut scene, _) = crowd();
    scene.run(100);
    let mut faulty = scene.world.clone();
    assert_eq!(scene.world.diff(&faulty), []);
    assert!(faulty.inject_fault());
    assert_ne!(faulty.checksum(), scene.world.checksum());
    let differences = scene.world.diff(&faulty);
    let [published, saved] = &differences[..] else { panic!("{differences:?}") };
    assert_eq!((published.entity, published.field.as_str()), (Some(EntityId(0)), "x"));
    assert_eq!(saved.entity, Some(EntityId(0)));
    assert!(saved.field.ends_with("position.translation[0]"), "{saved}");
    assert_eq!(scene.world.diff_keyframe(&faulty.keyframe()), Ok(vec![saved.clone()]));

    scene.step();
    faulty.step(scene.world.tick(), &[]);
    let first = scene.world.diff(&faulty).into_iter().next().expect("the fault outlives a step");
    assert_eq!((first.entity, first.field.as_str()), (Some(EntityId(0)), "x"));
}
