//! The rules of aeroplane chess, and its computer player.

use serde_json::{Value, json};
use tickwire_board::aeroplane::{Board, Move, Options};
use tickwire_board::{Aeroplane, Ending, Position, Side};
use tickwire_sim::{GameType, Rng, Seed, Skill};

use crate::duel::{Player, duel};
use crate::random::{game_count, random_games};
use crate::rules::{legal, objection, play};
use crate::table::Table;

const HARD: Player = Player::Computer(Skill::HARD, 100);
const COLOURS: [&str; 4] = ["red", "yellow", "blue", "green"];

fn options(seats: u8) -> Options {
    let mut options = Options::default();
    options.seats = seats;
    options
}

/// Red is to roll, and each colour's first planes are on these steps.
fn board_with(options: Options, fleets: &[&[u8]]) -> Board {
    let mut saved = json!(Board::start(&options, &mut Rng::new(Seed::default())));
    for (side, fleet) in fleets.iter().enumerate() {
        (4 * side..).zip(*fleet).for_each(|(index, step)| saved["places"][index] = json!(step));
    }
    serde_json::from_value(saved).unwrap()
}

fn board(fleets: &[&[u8]]) -> Board {
    board_with(options(4), fleets)
}

/// Plays rolls, written as their pips, and moves.
fn turns(board: Board, script: &str) -> Board {
    script.split(' ').fold(board, |mut board, word| {
        let Ok(pips) = word.parse() else { return play(board, word) };
        assert_eq!(legal(&board), "roll");
        board.play(Move::Rolled(pips));
        board
    })
}

/// By colour, the steps of the planes that are out of the hangar, or a dash if none is.
fn steps(board: &Board) -> String {
    let view = board.view(None);
    let fleet = |planes: &Vec<Value>| {
        let steps = planes.iter().filter_map(|plane| plane["step"].as_u64());
        steps.map(|step| step.to_string()).reduce(|all, step| format!("{all} {step}")).unwrap_or("-".into())
    };
    Vec::from_iter(COLOURS.iter().filter_map(|colour| view["planes"][colour].as_array().map(fleet)))
        .join(", ")
}

#[test]
fn only_a_six_launches_and_it_rolls_again() {
    let passed = turns(board(&[]), "5");
    assert_eq!(
        (passed.turn(), &passed.view(None)["last_roll"]),
        (Side(1), &json!({"colour": "red", "pips": 5}))
    );
    assert_eq!(legal(&turns(board(&[]), "6")), "fly 1 fly 2 fly 3 fly 4");
    let launched = turns(board(&[]), "6 fly1 3");
    assert_eq!((steps(&launched), legal(&launched)), ("0, -, -, -".into(), "fly 1".into()));
    assert_eq!(turns(launched, "fly1").turn(), Side(1));

    let mut easier = options(2);
    easier.launch_roll = 5;
    let launched = turns(board_with(easier, &[]), "5 fly1");
    assert_eq!((steps(&launched), launched.side_name(launched.turn())), ("0, -".into(), "blue"));
}

#[test]
fn a_plane_jumps_flies_and_bounces() {
    for (from, pips, to) in [
        (0, 1, 1),
        (0, 2, 6),
        (7, 3, 14),
        (13, 1, 30),
        (15, 3, 34),
        (17, 2, 19),
        (25, 5, 34),
        (45, 1, 50),
        (47, 3, 50),
        (49, 5, 54),
        (50, 6, 56),
        (54, 3, 55),
        (55, 6, 51),
    ] {
        assert_eq!(steps(&turns(board(&[&[from]]), &format!("{pips} fly1"))), format!("{to}, -, -, -"));
    }
}

#[test]
fn rivals_are_hit_wherever_a_plane_touches_down_and_nowhere_else() {
    // Red's steps 14, 18, 30 and 34 are yellow's 1, 5, 17 and 21, blue's 40, 44, 4 and 8.
    let fleets: &[&[u8]] = &[&[12, 30], &[21, 1, 5, 17], &[52, 53, 53, 4], &[53, 26]];
    assert_eq!(steps(&turns(board(fleets), "2 fly1")), "30 30, 21, 52, 53 26");
    assert_eq!(steps(&turns(board(fleets), "6 fly1")), "34 30, 1, 52, 53 26");
    assert_eq!(steps(&turns(board(fleets), "1 fly1")), "13 30, 21 1 5 17, 52 53 53 4, 53");
    // The jump from 26 reaches 30 along the track, and crosses nothing.
    assert_eq!(steps(&turns(board(&[&[25], &[], &[53]]), "1 fly1")), "30, -, 53, -");
    // A launch pad and a home column are off the track.
    assert_eq!(steps(&turns(board(&[&[12], &[0]]), "1 fly1")), "13, 0, -, -");
    assert_eq!(steps(&turns(board(&[&[50], &[38, 51]]), "1 fly1")), "51, 38 51, -, -");
}

#[test]
fn a_stack_moves_singly_blocks_nobody_and_is_hit_whole() {
    let fleets: &[&[u8]] = &[&[19, 19], &[7, 7]];
    assert_eq!(steps(&turns(board(fleets), "2 fly2")), "19 21, 7 7, -, -");
    assert_eq!(steps(&turns(board(fleets), "1 fly2")), "19 20, -, -, -");
}

#[test]
fn a_third_six_sends_back_what_the_first_two_moved_unless_it_has_finished() {
    let punished = turns(board(&[&[9, 1, 3]]), "6 fly2 6 fly3 6");
    assert_eq!((steps(&punished), punished.turn()), ("9, -, -, -".into(), Side(1)));
    let grounded = json!([{"colour": "red", "plane": 2}, {"colour": "red", "plane": 3}]);
    assert_eq!(punished.view(None)["grounded"], grounded);
    assert_eq!(steps(&turns(board(&[&[50, 1]]), "6 fly1 6 fly2 6")), "56, -, -, -");
    assert_eq!(steps(&turns(board(&[&[1]]), "6 fly1 6 fly1 2 fly1 6 fly1")), "15, 0, -, -");

    let mut lenient = options(2);
    lenient.three_sixes = false;
    assert_eq!(steps(&turns(board_with(lenient, &[&[1]]), "6 fly1 6 fly1 6 fly1")), "19, -");
}

#[test]
fn the_last_plane_home_wins() {
    let won = turns(board(&[&[56, 56, 56, 50]]), "6 fly4");
    assert_eq!((won.ending(), legal(&won)), (Some(Ending::win([Side(0)], "all_home")), String::new()));
}

#[test]
fn the_routes_share_one_ring_of_52_cells_and_the_shortcut_crosses_the_third_home_square() {
    let cell = |side: usize, step: u8| {
        board(&[&[step][..]; 4]).view(None)["planes"][COLOURS[side]][0]["cell"].clone()
    };
    let ring: Vec<_> = (0..4).flat_map(|side| (1..=13).map(move |step| cell(side, step))).collect();
    for (index, here) in ring.iter().enumerate() {
        let gap = |axis: usize| {
            (here[axis].as_f64().unwrap() - ring[(index + 1) % 52][axis].as_f64().unwrap()).abs()
        };
        assert!(gap(0).max(gap(1)) == 1.0 && !ring[..index].contains(here));
    }
    for (side, step) in (0..4).flat_map(|side| (1..=50).map(move |step| (side, step))) {
        assert_eq!(cell(side, step), ring[(13 * side + usize::from(step) - 1) % 52]);
    }
    assert_eq!([cell(0, 18), cell(2, 53), cell(0, 30)], [4.0, 7.0, 10.0].map(|y| json!([11.0, y])));
}

#[test]
fn the_view_shows_a_flight_before_and_after_it_is_made() {
    let rolled = turns(board(&[&[12], &[], &[53]]), "2");
    let path = [[8.0, 0.0], [9.0, 0.0], [10.0, 0.0], [11.0, 4.0], [11.0, 10.0]];
    let flight = json!({"colour": "red", "plane": 1, "path": path, "hits": [{"colour": "blue", "plane": 1}]});
    assert_eq!(rolled.view(None)["flights"], json!({"fly 1": flight}));
    assert_eq!(turns(rolled, "fly1").view(None)["last_flight"], flight);
}

#[test]
fn an_objection_names_the_rule() {
    assert_eq!(objection(&board(&[]), "fly1"), "roll the die first");
    let rolled = turns(board(&[&[56, 3]]), "4");
    for (text, about) in [
        ("roll", "you have rolled a 4"),
        ("fly1", "has finished"),
        ("fly3", "needs a 6"),
        ("fly9", "no plane 9"),
        ("fly0", "such as fly 2"),
    ] {
        assert!(objection(&rolled, text).contains(about), "{text}");
    }
    for options in [r#"{"seats": 5}"#, r#"{"planes": 0}"#, r#"{"launch_roll": 7}"#] {
        assert!(GameType::of::<Aeroplane>().configure_json(options).unwrap_err().message.contains("; use "));
    }
}

#[test]
fn the_others_play_on_after_a_forfeit() {
    let mut table = Table::full::<Aeroplane>(r#"{"seats": 3, "launch_roll": 1}"#);
    table.play("roll");
    table.say(0, "resign");
    assert_eq!(json!([table.public()["turn"], table.view(1)["legal"]]), json!([1, ["roll"]]));
    let mut board = board(&[&[5], &[5]]);
    board.retire(Side(1));
    let board = turns(board, "2 fly1");
    assert_eq!((steps(&board), board.turn()), ("7, -, -, -".into(), Side(2)));
}

#[test]
fn random_games_end_with_every_plane_in_a_place_of_its_own_colour() {
    for seats in 2..=4 {
        let reasons = random_games::<Board>(&format!(r#"{{"seats": {seats}}}"#), 4, |engine| {
            let view = engine.position().view(None);
            let mut taken = Vec::new();
            for (colour, planes) in view["planes"].as_object().unwrap() {
                for plane in planes.as_array().unwrap() {
                    assert!(plane["step"].as_u64() <= Some(56));
                    assert!(taken.iter().all(|&(other, cell)| other == colour || cell != &plane["cell"]));
                    taken.push((colour, &plane["cell"]));
                }
            }
            assert_eq!(taken.len(), 4 * seats);
        });
        assert!(!reasons.contains_key("move_limit"));
    }
}

#[test]
fn the_computer_hits_a_rival_who_is_nearly_home() {
    let rolled = turns(board_with(options(2), &[&[20, 3], &[49]]), "3");
    assert_eq!(HARD.choose(&rolled, &mut Rng::new(Seed::default())), Move::Fly(0));
}

#[test]
fn hard_beats_random_play_and_moves_even_without_time() {
    let games = game_count(40);
    for (seats, least_percent) in [(2, 70), (4, 40)] {
        let score = duel::<Board>(&options(seats), games, HARD, Player::Random);
        assert!(score.wins * 100 >= games * least_percent, "{score:?}");
    }
    let deepest = "hard,depth=32".parse().unwrap();
    duel::<Board>(&options(3), 1, Player::Computer(deepest, 0), Player::Random);
}

#[test]
#[ignore = "a measurement that takes a minute"]
fn hard_beats_easy() {
    let score = duel::<Board>(&options(2), game_count(1000), HARD, Player::Computer(Skill::EASY, 100));
    assert!(score.wins > score.losses, "{score:?}");
}

#[test]
fn the_default_clock_gains_time_with_every_turn() {
    let rules = tickwire_sim::GameType::of::<tickwire_board::Aeroplane>().configure_json("").unwrap();
    let config: serde_json::Value = serde_json::from_str(rules.config_json()).unwrap();
    assert_eq!(config["increment_seconds"], 10.0);
}
