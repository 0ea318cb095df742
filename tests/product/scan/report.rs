//! The report tells the true story.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Saved, assert_says, column, klog, piped, refusal};
use crate::support::Scan;

const RECORDINGS: [&str; 5] = ["1.25-text", "1.29-text", "1.31-text", "1.34-text", "1.34-json-v2"];

/// `UPDATE_SNAPSHOTS=1 cargo test` writes the snapshots anew.
#[track_caller]
fn assert_snapshot(name: &str, actual: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots").join(name);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, actual).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == actual, "{name} is now:\n{actual}");
}

fn broken_webhook(name: &str) -> String {
    klog('W', "0102 03:04:05", &format!("Failed calling webhook, failing closed {name}: EOF"))
}

#[test]
fn reports_match_their_snapshots() {
    for (name, args) in [
        ("recording.txt", &["tests/recordings/1.34-text/pods"][..]),
        ("incident.txt", &["tests/incident"]),
        ("incident.json", &["tests/incident", "--output=json"]),
        ("explained.txt", &["tests/incident/kube-scheduler.log", "--explain"]),
    ] {
        assert_snapshot(name, &Scan::run(args).text());
    }
}

#[test]
fn each_recording_is_told_as_it_was_staged() {
    for name in RECORDINGS {
        let folder = format!("{}/tests/recordings/{name}", env!("CARGO_MANIFEST_DIR"));
        let truth: Value =
            serde_json::from_slice(&fs::read(format!("{folder}/truth.json")).unwrap()).unwrap();
        let (pods, steps) = (format!("{folder}/pods"), truth["steps"].as_array().unwrap());
        let booted = steps[0]["end"].as_str().unwrap();
        let boot = Scan::run([&pods, "--until", booted, "--fail-on=any"]).text();
        assert!(boot.starts_with("Healthy"), "{name}: {boot}");

        let text = Scan::run([&pods]).text();
        assert!(text.lines().count() <= 60, "{name}: {text}");
        for words in [
            "the apiserver at 127.0.0.1:6443 refused",
            "etcd at 127.0.0.1:2379 refused",
            "etcd elected a new leader",
            "conversion by",
            "took over",
        ] {
            assert_says(&text, words);
        }
        let report = Scan::run([&pods, "--output=json"]).json();
        let takeovers: u64 = truth["lease_transitions"]
            .as_object()
            .unwrap()
            .values()
            .filter_map(Value::as_u64)
            .sum();
        assert_eq!(report["signals"][3]["kinds"]["lease_taken"], takeovers, "{name}");
    }
}

#[test]
fn an_election_counts_once_however_many_members_see_it() {
    let saved = Saved::new();
    let raft = |time: &str, message: String| {
        format!("{{\"level\":\"info\",\"ts\":\"2026-01-02T{time}Z\",\"msg\":\"{message}\"}}\n")
    };
    for member in ["a", "b", "c"] {
        let log = [
            raft("03:00:00", "starting an etcd server".to_owned()),
            raft("03:00:01", format!("raft.node: {member} elected leader a at term 40")),
            raft("04:00:00", format!("raft.node: {member} changed leader from a to b at term 41")),
        ];
        saved.write(&format!("etcd-{member}.log"), log.concat());
    }
    let report = saved.report(&["."]);
    assert_eq!(column(&report, "kind"), ["start", "boot_election", "election"]);
    assert_eq!(report["signals"][3]["kinds"], json!({"election": 1}));
}

#[test]
fn refusals_are_part_of_a_boot_only_if_they_soon_end() {
    let boot =
        klog('I', "0102 03:00:00", "Starting Kubernetes Scheduler") + &refusal("0102 03:00:02");
    let acquired =
        klog('I', "0102 03:01:00", "successfully acquired lease kube-system/kube-scheduler");
    let exit = klog('F', "0102 03:00:20", "no storage");
    for (log, refusals) in [
        (format!("{boot}{acquired}"), 0),
        (boot.clone(), 1),
        (format!("{boot}{exit}"), 1),
        (format!("{boot}{}{acquired}", refusal("0102 03:00:45")), 2),
    ] {
        let report = piped(&log, &["--output=json"]).json();
        assert_eq!(report["signals"][0]["count"], refusals, "{log}");
        assert_eq!(report["verdict"], if refusals == 0 { "healthy" } else { "incident" });
    }
}

#[test]
fn the_schedulers_token_review_is_an_outage_and_no_broken_webhook() {
    let saved = Saved::new();
    let message = "Failed to make webhook authenticator request: Post \"https://192.0.2.10:6443/\": dial tcp 192.0.2.10:6443: connect: connection refused";
    saved.write("kube-scheduler.log", klog('E', "0102 03:04:05", message));
    let report = saved.report(&["."]);
    assert_eq!(column(&report, "kind"), ["apiserver_refused"]);
    assert_eq!(report["signals"][1]["count"], 0);
}

#[test]
fn input_without_records_is_never_healthy() {
    for input in
        [&b""[..], b"Error from server (NotFound): pods \"x\" not found\n", b"\x00\xff\x01\n"]
    {
        let report = piped(input, &[]).text();
        assert!(
            report.starts_with("No verdict") && !report.to_lowercase().contains("healthy"),
            "{report}"
        );
        assert_eq!(piped(input, &["--fail-on=any"]).status, 2);
    }
}

#[test]
fn fail_on_sets_the_exit_status_for_its_signals_alone() {
    for output in ["text", "json", "prometheus", "backfill"] {
        for (signals, status) in
            [("refused", 1), ("slow,refused", 1), ("any", 1), ("webhooks,leadership,other", 0)]
        {
            let scan = piped(refusal("0102 03:04:05"), &["--output", output, "--fail-on", signals]);
            assert_eq!(scan.status, status, "{output} {signals}");
        }
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hostile = "\u{1b}[2J\u{9b}\u{7}\u{202e}x";
    let saved = Saved::new();
    let trace = format!(
        "Trace[1]: \"{hostile}\" client:{hostile} (02-Jan-2026 03:04:04.000) (total time: 900ms):"
    );
    let log = broken_webhook(hostile)
        + &klog('E', "0102 03:04:05", hostile)
        + &klog('I', "0102 03:04:05", &trace);
    saved.write(&format!("{hostile}.log"), log).write(&format!("{hostile}.gz"), b"\x1f\x8b");
    for mode in ["--output=text", "--output=json", "--explain"] {
        let scan = saved.scan(&[mode, "."]);
        let shown = scan.stdout + &scan.stderr;
        assert_says(&shown, "\u{fffd}\u{fffd}\u{fffd}x");
        assert!(
            !shown.contains(|it: char| (it.is_control() && it != '\n') || it == '\u{202e}'),
            "{shown:?}"
        );
    }
}

#[test]
fn what_is_cut_at_a_limit_is_said_and_still_counts() {
    let mut log: String =
        (0..2500).map(|number| broken_webhook(&format!("w{number}.example.com"))).collect();
    log.extend((0..5000).map(|line| format!("W0102 03:04:05.000000       1 a.go:{line}] rare\n")));
    log += &klog('W', "0102 03:04:05", "common").repeat(500);
    log += &klog('I', "0102 03:04:05", &"long ".repeat(50_000));
    let report = piped(log, &["--output=json"]).json();
    assert_eq!(report["signals"][1]["count"], 2500);
    assert_eq!(report["unknown"][0]["example"], "common");
    for words in
        ["500 events went under the name", "different unknown warnings", "limits.record_bytes"]
    {
        assert_says(&report["notes"].to_string(), words);
    }
}

#[test]
fn the_readme_shows_a_real_report() {
    let (_, example) =
        include_str!("../../../README.md").split_once("$ kubelog-exporter scan ").unwrap();
    let (arguments, shown) = example.split("```").next().unwrap().split_once('\n').unwrap();
    let arguments: Vec<_> = arguments.split(' ').collect();
    let scan = Scan::run_in(env!("CARGO_MANIFEST_DIR").as_ref(), b"", &arguments);
    assert_says(&scan.stdout, shown);
}

#[test]
fn a_crash_loop_is_an_incident_but_as_many_starts_on_three_nodes_are_not() {
    let starts = |minutes: std::ops::Range<u32>| -> String {
        minutes
            .map(|minute| klog('I', &format!("0102 03:{minute:02}:00"), "Version: v1.34.3"))
            .collect()
    };
    let looping = piped(starts(0..6), &["--fail-on=other"]);
    assert_says(&looping.stdout, "kept restarting, 6 times");
    assert_eq!(looping.status, 1);
    for pattern in ["kube-apiserver-cp@.log", "cp@/kube-apiserver.log"] {
        let saved = Saved::new();
        for node in 0..3 {
            saved.write(&pattern.replace('@', &node.to_string()), starts(2 * node..2 * node + 2));
        }
        let report = saved.report(&["."]);
        assert_eq!(report["verdict"], "healthy");
        assert_eq!(report["timeline"][5]["who"][0]["name"], "kube-apiserver-cp2");
    }
}
