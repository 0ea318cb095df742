//! Stopping and resuming.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::Process;
use crate::support::logs::*;

fn refusal_to_start(node: &Node) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubelog-exporter"));
    let mut process =
        Process::spawn(command.args(node.flags()).arg("--web.listen-address=127.0.0.1:0"));
    assert!(!process.wait().success());
    process.stderr()
}

#[test]
fn the_history_of_a_new_source_is_no_burst_but_an_outage_while_down_is() {
    let node = Node::new();
    append(&node.pod_log("etcd", 0), cri(&klog("started")));
    node.start().connect().scrape();
    append(&node.pod_log("etcd", 0), cri(&refusals(2)));
    append(&node.path("files/k3s.log"), refusals(5));
    let daemon = node.start();
    let mut scraper = daemon.connect();
    for expected in [[0.0, 5.0], [2.0, 5.0]] {
        let page = scraper.scrape();
        assert_eq!(["etcd", "k3s"].map(|it| page.total(REFUSED, &[("component", it)])), expected);
    }
}

#[test]
fn a_log_that_lost_its_end_in_a_power_cut_is_not_counted_again() {
    for is_zero_filled in [false, true] {
        let (node, text) = (Node::new(), cri(&refusals(100)));
        let log = node.pod_log("etcd", 0);
        append(&log, &text);
        assert_eq!(node.start().metrics().total(REFUSED, &[]), 100.0);
        open_to_append(&log).set_len(8192).unwrap();
        if is_zero_filled {
            open_to_append(&log).set_len(text.len() as u64).unwrap();
        }
        let daemon = node.start();
        append(&log, cri(&refusals(3)));
        let page = daemon.metrics();
        let truncations = page.total(PROBLEMS, &[("cause", "file_truncated")]);
        assert_eq!([page.total(REFUSED, &[]), truncations], [103.0, 1.0]);
    }
}

#[test]
fn it_resumes_with_what_was_written_and_rotated_while_it_was_down() {
    let node = Node::new();
    let log = node.pod_log("etcd", 0);
    for round in 0..4 {
        append(&log, cri(&refusals(1)));
        let mut daemon = node.start();
        assert_eq!(daemon.metrics().total(REFUSED, &[]), (1 + 5 * round) as f64);
        append(&log, cri(&refusals(2)));
        if round % 2 == 0 {
            assert!(daemon.terminate().success());
        } else {
            daemon.kill();
        }
        for number in [2 * round, 2 * round + 1] {
            append(&log, cri(&refusals(1)));
            fs::rename(&log, rotated_name(&log, number)).unwrap();
            compress(&rotated_name(&log, number), || {});
        }
    }
}

#[test]
fn what_was_served_survives_a_kill_though_its_log_is_gone() {
    let node = Node::new();
    let mut daemon = node.start();
    append(&node.pod_log("etcd", 0), cri(&refusals(3)));
    assert_eq!(daemon.metrics().total(REFUSED, &[]), 3.0);
    daemon.kill();
    fs::remove_dir_all(node.path("pods")).unwrap();
    assert_eq!(node.start().metrics().total(REFUSED, &[]), 3.0);
}

#[test]
fn damaged_state_is_set_aside_and_the_logs_are_read_again() {
    let node = Node::new();
    append(&node.pod_log("etcd", 0), cri(&refusals(3)));
    append(&node.path("state/state.json"), "{\"format\":1,\"checksum\":\"0\"}\n{}");
    let daemon = node.start();
    assert!(daemon.wait_for_log("is damaged").contains("state.json.damaged"));
    assert_eq!(daemon.metrics().total(REFUSED, &[]), 3.0);
}

#[test]
fn newer_state_is_left_alone() {
    let (node, newer) = (Node::new(), "{\"format\":2}\nwho knows");
    append(&node.path("state/state.json"), newer);
    assert!(refusal_to_start(&node).contains("from a newer kubelog-exporter"));
    assert_eq!(fs::read_to_string(node.path("state/state.json")).unwrap(), newer);
}

#[test]
fn two_daemons_cannot_share_a_folder() {
    let node = Node::new();
    let _first = node.start();
    assert!(refusal_to_start(&node).contains("another kubelog-exporter is using it"));
}

/// The fixture was saved with its logs at `/node`, in the middle of a frame, a trace and a line.
#[test]
fn state_of_format_1_opens_whole() {
    let (node, fixture) =
        (Node::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/format-1"));
    let saved = fs::read_to_string(fixture.join("state.json")).unwrap();
    let (header, body) = saved.split_once('\n').unwrap();
    let checksum = |body: &str| format!("{:016x}", twox_hash::XxHash3_64::oneshot(body.as_bytes()));
    assert!(header.contains(&checksum(body)));
    let moved = body.replace("\"/node/", &format!("\"{}", node.path("").display()));
    append(
        &node.path("state/state.json"),
        header.replace(&checksum(body), &checksum(&moved)) + "\n" + &moved,
    );
    append(&node.pod_log("kube-apiserver", 0), fs::read(fixture.join("0.log")).unwrap());
    append(&node.path("files/k3s.log"), fs::read(fixture.join("k3s.log")).unwrap());

    let mut daemon = node.start();
    append(
        &node.path("files/k3s.log"),
        refusal("192.0.2.99:1").replace("E0102", "Jan 02 03:04:09 cp1 k3s[7]: E0102"),
    );
    let page = daemon.connect().scrape();
    let refused = |target| page.total(REFUSED, &[("target", target)]);
    // One from a deleted pod, one that was half-read, one that was counted early, and one that is
    // new to the scraper that the state remembers.
    assert_eq!(
        ["192.0.2.1:1", "192.0.2.2:1", "192.0.2.3:1", "192.0.2.99:1"].map(refused),
        [5.0, 2.0, 1.0, 0.0]
    );
    assert_eq!(
        page.total(
            "kubelog_slow_trace_duration_seconds_bucket",
            &[("le", "2.5"), ("waited_on", "etcd")]
        ),
        2.0
    );
    assert_eq!(page.total("kubelog_slow_trace_duration_seconds_sum", &[]), 3.0);
    daemon.terminate();
    assert!(!daemon.stderr().contains("damaged"));
}
