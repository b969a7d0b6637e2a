//! `tickwire prediction`.

use serde_json::Value;

use crate::process::{Process, tickwire};

fn report(args: &str) -> Value {
    let exit = Process::run(&mut tickwire(&format!("prediction --game drones --seconds 3 --json {args}")));
    assert_eq!((exit.code, exit.stdout.len()), (Some(0), 1), "{exit:?}");
    exit.last_json()
}

#[test]
fn the_report_has_a_median_and_a_p99_of_each_figure() {
    let report = report("--players 3 --option seats=4");
    for figure in ["own_error_m", "correction_m", "frame_ms"] {
        let [p50, p99] = ["p50", "p99"].map(|quantile| report[figure][quantile].as_f64().unwrap());
        assert!(0.0 <= p50 && p50 <= p99, "{figure} in {report}");
    }
    // These are null where no bodies met.
    for figure in ["near_error_m", "overlap_m"] {
        assert!(report.get(figure).is_some(), "no {figure} in {report}");
    }
    assert!(report["bytes_down_per_second"].as_f64().unwrap() > 0.0, "{report}");
}

#[test]
fn a_seed_and_a_link_give_one_result() {
    let own_error = |args| report(args)["own_error_m"].clone();
    let first = own_error("--seed 7");
    assert_eq!(own_error("--seed 7"), first);
    assert_ne!(own_error("--seed 8"), first);
    assert_ne!(own_error("--seed 7 --rtt-ms 300 --loss 0.2"), first);
}

#[test]
fn without_json_the_report_is_a_table() {
    let exit = Process::run(&mut tickwire("prediction --seconds 1"));
    assert_eq!((exit.code, exit.stderr.as_str()), (Some(0), ""));
    assert!(exit.stdout[0].starts_with("own error") && exit.stdout[0].ends_with("at p99"), "{exit:?}");
}

#[test]
fn a_link_that_loses_everything_is_a_failure() {
    let exit = Process::run(&mut tickwire("prediction --loss 1"));
    assert_eq!((exit.code, exit.stderr.lines().count(), exit.stdout.len()), (Some(1), 1, 0), "{exit:?}");
}
