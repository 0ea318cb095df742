//! Hostile input at full size. The memory limit is that of an optimised build.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::logs::*;
use crate::support::{Daemon, Page};

const MEMORY_LIMIT: u64 = 16_000_000;

#[track_caller]
fn assert_valid(page: &Page) {
    let mut promtool =
        Command::new("promtool").args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    promtool.stdin.take().unwrap().write_all(page.text.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success());
}

#[track_caller]
fn assert_small(name: &str, daemon: &Daemon) {
    let peak = daemon.memory_bytes("VmHWM");
    println!("{name}: {:.1} MB at the peak", peak as f64 / 1e6);
    assert!(peak < MEMORY_LIMIT, "{name} took {peak} bytes; is this `cargo test --release`?");
}

/// Writes the parts and then one refusal, which must count as usual.
#[track_caller]
fn survive(name: &str, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Page {
    let node = Node::new();
    let (daemon, mut file) = (node.start(), open_to_append(&node.pod_log("etcd", 0)));
    parts.into_iter().for_each(|part| file.write_all(part.as_ref()).unwrap());
    file.write_all(cri(&klog("successfully acquired lease after/it")).as_bytes()).unwrap();
    let page = daemon.metrics();
    assert_eq!(page.total("kubelog_leases_acquired_total", &[("lease", "after/it")]), 1.0);
    assert_valid(&page);
    assert_small(name, &daemon);
    page
}

fn hundred_megabytes(start: String, filler: String, end: String) -> impl Iterator<Item = String> {
    let block = filler.repeat(1_000_000 / filler.len());
    [start].into_iter().chain(std::iter::repeat_n(block, 100)).chain([end])
}

#[test]
fn promtool_accepts_the_page_of_every_recording() {
    for recording in
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/*/pods")).unwrap()
    {
        assert_valid(
            &Daemon::start([format!("--path.pod-logs={}", recording.unwrap().display())]).metrics(),
        );
    }
}

#[test]
fn a_huge_record_in_any_form_is_cut_and_still_counts() {
    let (start, cause) = (klog("huge"), " dial tcp 192.0.2.1:1: connect: connection refused");
    let start = start.trim_end();
    let line = hundred_megabytes(
        frame('F', start).trim_end().to_owned(),
        "x".into(),
        format!("{cause}\n"),
    );
    let parts =
        hundred_megabytes(frame('P', start), frame('P', &"x".repeat(200)), frame('F', cause));
    for page in [survive("a 100 MB line", line), survive("100 MB of partial records", parts)] {
        assert_eq!(
            [page.total(REFUSED, &[]), page.total(PROBLEMS, &[("cause", "record_cut")])],
            [1.0, 1.0]
        );
    }
    let header = cri(&klog("Trace[1]: \"Get\" (02-Jan-2026 03:04:04.000) (total time: 900ms):"));
    let page = survive(
        "a trace that never ends",
        hundred_megabytes(
            header,
            frame('F', "Trace[1]: ---\"step\" 1ms (03:04:04.000)"),
            String::new(),
        ),
    );
    assert_eq!(
        [
            page.total("kubelog_slow_trace_duration_seconds_count", &[]),
            page.total(PROBLEMS, &[("cause", "record_cut")])
        ],
        [1.0, 1.0]
    );
}

#[test]
fn junk_and_invalid_text_are_counted_as_such() {
    let mut random = fastrand::Rng::with_seed(1);
    let junk = (0..100).map(|_| {
        std::iter::repeat_with(|| random.u8(..)).take(1_000_000).chain([b'\n']).collect::<Vec<_>>()
    });
    assert!(
        survive("100 MB of binary junk", junk).total(PROBLEMS, &[("cause", "unrecognised_line")])
            > 100_000.0
    );
    let with_byte = |byte| {
        cri(&refusal("@")).bytes().map(|it| if it == b'@' { byte } else { it }).collect::<Vec<_>>()
    };
    let page = survive(
        "every byte in a label",
        (0..=255).filter(|byte| !b" \n".contains(byte)).map(with_byte),
    );
    assert_eq!(
        [page.total(REFUSED, &[]), page.total(PROBLEMS, &[("cause", "label_invalid")])],
        [254.0, 160.0]
    );
}

#[test]
fn a_hundred_thousand_label_values_each_increment_one_series() {
    for (name, padding) in [("100,000 label values", 0), ("100,000 label values of 250 bytes", 240)]
    {
        let page = survive(
            name,
            (0..100_000).map(|number| cri(&refusal(&format!("{}{number}:1", "x".repeat(padding))))),
        );
        let overflow = page.total(REFUSED, &[("target", "overflow")]);
        assert_eq!(
            [page.total(REFUSED, &[]), page.total(PROBLEMS, &[("cause", "series_overflow")])],
            [100_000.0, overflow]
        );
        assert!(overflow < 95_000.0);
    }
}

#[test]
fn descriptors_and_memory_stay_flat_over_ten_thousand_restarts() {
    let node = Node::new();
    let (daemon, mut usage) = (node.start(), Vec::new());
    for run in 0..10_000 {
        append(&node.pod_log("etcd", run), cri(&refusals(1)));
        if run % 10 == 9 {
            daemon.get("/metrics");
            (run.max(11) - 11..run - 1)
                .for_each(|dead| fs::remove_file(node.pod_log("etcd", dead)).unwrap());
        }
        if run % 1000 == 999 {
            usage.push((
                daemon.metrics().total("process_open_fds", &[]),
                daemon.memory_bytes("VmRSS"),
            ));
        }
    }
    println!("descriptors and resident bytes after each 1,000 restarts: {usage:?}");
    assert!(usage[9].0 <= usage[0].0 + 2.0 && usage[9].1 <= usage[0].1 + 500_000, "{usage:?}");
    let page = daemon.metrics();
    assert_eq!([page.total(REFUSED, &[]), page.total(PROBLEMS, &[])], [10_000.0, 0.0]);
}

#[test]
fn a_flooding_file_starves_neither_the_others_nor_the_scrape() {
    let node = Node::new();
    // Reading a terabyte of holes takes far longer than this test.
    let (daemon, flood) = (node.start(), open_to_append(&node.pod_log("etcd", 0)));
    flood.set_len(1 << 40).unwrap();
    for expected in [1.0, 2.0, 3.0] {
        append(&node.pod_log("kube-scheduler", 0), cri(&refusals(1)));
        let page = daemon
            .connect()
            .get("/metrics", &[("X-Prometheus-Scrape-Timeout-Seconds", "2")])
            .page();
        assert_eq!(page.total(REFUSED, &[]), expected);
        assert!(page.total("kubelog_unread_bytes", &[("component", "etcd")]) > 1e11);
    }
    assert_small("a flood", &daemon);
}
