//! Years, order and the window.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use super::{Saved, assert_says, column, piped, refusal};

const DATED: &str = "{\"level\":\"info\",\"ts\":\"2019-01-01T00:10:00Z\",\"msg\":\"compacted\"}\n";
const STARTS: [&str; 2] = ["2018-12-31T23:50:00.000Z", "2019-01-01T00:05:00.000Z"];

fn across_new_year() -> String {
    refusal("1231 23:50:00") + &refusal("0101 00:05:00")
}

#[test]
fn the_year_comes_from_the_best_evidence_and_order_survives_new_year() {
    let saved = Saved::new();
    saved
        .write("bare.log", across_new_year())
        .write("mixed.log", across_new_year() + DATED)
        .write("zap.log", DATED)
        .write("old.log", across_new_year());
    let march_2019 = UNIX_EPOCH + Duration::from_secs(1_551_398_400);
    let old = File::options().write(true).open(saved.path("old.log")).unwrap();
    old.set_modified(march_2019).unwrap();
    for (args, basis) in [
        (&["mixed.log"][..], "in 2018 (from records that have one)"),
        (&["bare.log", "zap.log"], "in 2018 (from records that have one)"),
        (&["bare.log", "--year=2018"], "in 2018 (from --year)"),
        (&["old.log"], "in 2018 (the latest that fits the file's age"),
    ] {
        let report = saved.report(args);
        assert_eq!(column(&report, "start"), STARTS, "{args:?}");
        assert_says(report["notes"][0].as_str().unwrap(), basis);
    }
}

#[test]
fn a_year_that_proves_wrong_is_pointed_out() {
    let log = refusal("0101 00:05:00").repeat(5000) + DATED;
    assert_says(&piped(log, &[]).text(), "try --year 2019");
}

#[test]
fn the_runtimes_time_wins_and_a_record_without_one_takes_the_previous() {
    let log = format!(
        "2020-05-06T09:00:00.000000000+02:00 stderr F {}dial tcp 192.0.2.10:2379: connect: connection refused\n",
        refusal("0506 09:00:00").replace("dial", "\"Failed\" err=\"dial").replace('\n', "\"\n")
    );
    let report = piped(log, &["--output=json"]).json();
    assert_eq!(column(&report, "start"), ["2020-05-06T07:00:00.000Z"; 2]);
    assert_eq!(report["notes"], serde_json::json!([]));
}

#[test]
fn the_window_includes_its_start_and_not_its_end_in_every_output() {
    let saved = Saved::new();
    let times = ["0102 03:00:00", "0102 04:00:00", "0102 04:30:00", "0102 05:00:00"];
    saved.write("a.log", times.map(refusal).concat());
    let args =
        ["a.log", "--year=2020", "--since=2020-01-02 04:00", "--until=2020-01-02T06:00:00+01:00"];
    assert_eq!(saved.refusals(&args), 2.0);
    assert_eq!(saved.report(&args)["signals"][0]["count"], 2);
    assert_eq!(saved.report(&["a.log", "--year=2020", "--since=2d"])["verdict"], "no_records");
}

#[test]
fn a_window_that_makes_no_sense_is_an_error() {
    for (args, message) in [
        (&["--since=21:16:27"][..], "write a date"),
        (&["--since=2020-01-02", "--until=2020-01-01"], "--since must be before --until"),
    ] {
        let scan = piped("", args);
        assert_eq!(scan.status, 2);
        assert_says(&scan.stderr, message);
    }
}
