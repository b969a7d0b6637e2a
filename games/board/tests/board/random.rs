//! Seeded games of whatever the views offer, each beside a copy that is saved and loaded as it goes.

use tickwire_board::{Gomoku, TicTacToe};
use tickwire_sim::{Game, Rng, Seed, World};

use crate::race::Race;
use crate::table::{Table, command};

fn games_end_and_survive_loading<G: Game>(options: &str, games: u64) {
    for seed in 0..games {
        let (mut table, mut rng) = (Table::empty::<G>(options, seed).filled(), Rng::new(Seed::from(seed)));
        let mut copy = table.0.clone();
        for _ in 0..5000 {
            let seat = rng.below(table.seats().into()) as u16;
            let view = table.view(seat);
            let choices = view[if rng.chance(0.2) { "actions" } else { "legal" }].as_array().unwrap();
            let Some(choice) = choices.get(rng.below(choices.len() as u64) as usize) else { continue };
            if choice == "resign" && rng.chance(0.95) {
                continue;
            }
            let (tick, entries) =
                (table.0.tick() + 1 + rng.below(500), [command(seat, choice.as_str().unwrap())]);
            let report = table.0.step(tick, &entries);
            assert_eq!(report.refusals, [], "seed {seed}");
            copy = World::load(copy.rules(), &copy.keyframe()).unwrap();
            assert_eq!((copy.step(tick, &entries), copy.checksum()), (report, table.0.checksum()));
            if table.0.result().is_some() {
                break;
            }
        }
        assert!(table.0.result().is_some(), "seed {seed} did not end");
        assert_eq!(Table(copy).views(), table.views());
    }
}

#[test]
fn random_tictactoe_ends() {
    games_end_and_survive_loading::<TicTacToe>("", 200);
}

#[test]
fn random_gomoku_ends() {
    games_end_and_survive_loading::<Gomoku>("", 30);
}

#[test]
fn random_races_end() {
    games_end_and_survive_loading::<Race>(r#"{"seats": 4, "increment_seconds": 1}"#, 100);
}
