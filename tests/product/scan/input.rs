//! Every file counts once, whatever it is called and however it is packed.

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::{fs, thread};

use rustix::fs::{CWD, Mode, mkfifoat};

use serde_json::json;

use super::{REFUSED, Saved, assert_says, column, gzip, klog, piped, refusal};
use crate::support::{Daemon, Page, Scan};

const TIME: &str = "0102 03:04:05";
const SCHEDULER: &str = "pods/kube-system_kube-scheduler-cp1_1/kube-scheduler";

#[test]
fn counts_what_the_daemon_counts() {
    let pods = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/1.29-text/pods");
    let scanned = Scan::run(["--output=prometheus", pods]).page();
    let served = Daemon::start(["--path.pod-logs", pods]).metrics();
    assert!(scanned.total(REFUSED, &[]) > 500.0);
    let counts = |page: &Page| {
        let mut samples = page.samples.clone();
        let is_count =
            |name: &str| ["_total", "_count", "_bucket"].iter().any(|end| name.ends_with(end));
        samples.retain(|it| it.name.starts_with("kubelog_") && is_count(&it.name));
        samples
    };
    assert_eq!(counts(&scanned), counts(&served));
}

#[test]
fn a_file_counts_once_under_all_its_names() {
    let (saved, line) = (Saved::new(), refusal(TIME));
    let (live, older) = (format!("{SCHEDULER}/0.log"), refusal("0101 00:00:00"));
    saved
        .write(&live, &line)
        .write(&format!("{live}.20260101-000000"), &older)
        .write(&format!("{live}.20260101-000000.gz"), gzip(&older))
        .write(&format!("{live}.20260101-000000.tmp"), &gzip(&older)[..20])
        .write(&format!("{live}.20260101-000000.gz.tmp"), "")
        .write(
            &format!("containers/kube-scheduler-cp1_kube-system_kube-scheduler-{:064}.log", 1),
            &line,
        );
    symlink(saved.path(&live), saved.path("a-link.log")).unwrap();
    fs::hard_link(saved.path(&live), saved.path("a-hard-link.log")).unwrap();
    symlink("..", saved.path("pods/loop")).unwrap();
    symlink("self", saved.path("self")).unwrap();
    let page = saved.scan(&["--output=prometheus", ".", "pods", &live, &live]).page();
    assert_eq!(page.total(REFUSED, &[]), 2.0);
    assert_eq!(page.total(REFUSED, &[("component", "kube-scheduler")]), 2.0);
}

#[test]
fn an_archive_that_only_shares_a_name_is_read_too() {
    let saved = Saved::new();
    saved.write("a.log", refusal(TIME)).write("a.log.gz", gzip(refusal("0101 00:00:00")));
    assert_eq!(saved.refusals(&["."]), 2.0);
}

#[test]
fn generations_are_one_stream_and_lines_are_numbered_in_each_file() {
    let (saved, line) = (Saved::new(), refusal(TIME));
    let (before, after) = line.split_at(60);
    let quiet = klog('I', TIME, "Serving");
    saved
        .write("a.log.10.gz", gzip(format!("{quiet}{before}")))
        .write("a.log.9", format!("{after}{}", refusal("0102 04:00:00").trim_end()))
        .write("a.log", format!("{quiet}{quiet}{}", refusal("0102 05:00:00")));
    let report = saved.report(&["."]);
    let places = column(&report, "first").into_iter();
    let places: Vec<_> =
        places.map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"])).collect();
    assert_eq!(places, ["./a.log.9:1", "./a.log.9:2", "./a.log:3"]);
    assert_eq!(saved.refusals(&["."]), 3.0);
}

#[test]
fn a_tenants_pod_is_read_only_when_named() {
    let saved = Saved::new();
    saved
        .write(&format!("{SCHEDULER}/0.log"), refusal(TIME))
        .write("pods/shop_etcd-0_2/etcd/0.log", refusal(TIME).repeat(10));
    assert_eq!(saved.refusals(&["pods"]), 1.0);
    assert_says(&saved.scan(&["pods"]).text(), "Passed over 1 pod (etcd-0)");
    assert_eq!(saved.refusals(&["pods/shop_etcd-0_2"]), 10.0);
    assert_eq!(saved.refusals(&["pods", "pods/shop_etcd-0_2"]), 11.0);
}

#[test]
fn the_rest_of_a_support_bundle_neither_counts_nor_hangs() {
    let saved = Saved::new();
    saved
        .write("kube-apiserver.txt", klog('I', TIME, "Serving"))
        .write(
            "events.txt",
            "Warning Unhealthy dial tcp 192.0.2.7:80: connect: connection refused\n",
        )
        .write("pod.yaml", format!("message: |\n  {}", refusal(TIME)))
        .write("snapshot.db", format!("\u{1}\0\0\n{}", refusal(TIME)))
        .write("node.zip", b"PK\x03\x04\x14\0\0\0");
    mkfifoat(CWD, saved.path("pipe.log"), Mode::RWXU).unwrap();
    let _socket = UnixListener::bind(saved.path("socket")).unwrap();
    let report = saved.scan(&["."]).text();
    assert!(report.starts_with("Healthy"), "{report}");
    assert_says(&report, "Passed over 1 archive (./node.zip)");
    assert_says(&report, "Passed over 5 files");
    assert_eq!(saved.refusals(&["."]), 0.0);
}

#[test]
fn a_named_pipe_is_read() {
    let saved = Saved::new();
    let pipe = saved.path("pipe");
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    thread::spawn(|| fs::write(pipe, refusal(TIME)));
    assert_eq!(saved.report(&["pipe"])["signals"][0]["count"], 1);
}

#[test]
fn every_way_of_saving_gives_the_same_report() {
    let log = include_str!("../../incident/kube-apiserver.log");
    let marked = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let halves = log.split_at(500);
    let members = [gzip(halves.0), gzip(halves.1)].concat();
    let expected = piped(log, &[]).text();
    assert_says(&expected, "6 failed closed");
    for saved in [marked.clone().into_bytes(), gzip(&utf16), utf16, members] {
        assert_eq!(piped(saved, &[]).text(), expected);
    }
}

#[test]
fn a_damaged_archive_gives_its_good_part_and_an_error() {
    let saved = Saved::new();
    let second = gzip(refusal(TIME));
    saved.write("a.log.gz", [&gzip(refusal(TIME).repeat(5))[..], &second[..15]].concat());
    let scan = saved.scan(&["--output=prometheus", "."]);
    assert_eq!(scan.status, 2);
    assert_says(&scan.stderr, "a.log.gz: its gzip data is damaged");
    assert_eq!(Page::parse(&scan.stdout).total(REFUSED, &[]), 5.0);

    saved.write("a.log.gz", [&gzip(klog('I', TIME, "Serving"))[..], &second[..15]].concat());
    assert!(saved.scan(&["."]).stdout.starts_with("No verdict"));
}

#[test]
fn a_log_copied_from_a_terminal_or_a_page_counts_as_the_original() {
    let incident = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/incident/*.log");
    let logs = glob::glob(incident).unwrap().map(|path| fs::read_to_string(path.unwrap()).unwrap());
    let original: String = logs.collect();
    let counts = |log: &str| {
        let page = piped(log, &["--output=prometheus"]).page().text;
        Vec::from_iter(page.lines().filter(|line| !line.contains("_bytes_")).map(str::to_owned))
    };
    let each_line = |change: fn(&str) -> String| original.lines().map(change).collect::<String>();
    assert!(counts(&original).iter().any(|line| line.contains("waited_on=\"etcd\"")));
    for (change, copy) in [
        ("trailing spaces", original.replace('\n', " \t\n")),
        ("no-break spaces", original.replace(' ', "\u{a0}")),
        ("curly quotes", original.replace('"', "”").replace('\'', "’")),
        ("coloured lines", each_line(|line| format!("\x1b[0;1;31m{line}\x1b[0m\n"))),
        ("a coloured prefix", each_line(|line| format!("\x1b[96mcp1\x1b[0m {line}\n"))),
        ("grep -Hn", each_line(|line| format!("logs/a.log:12:{line}\n"))),
        ("holes", each_line(|line| format!("\0\0\0{line}\n"))),
        ("journalctl -o json", each_line(|line| format!("{}\n", json!({"MESSAGE": line})))),
        ("grep's colours", original.replace("webhook", "\x1b[01;31m\x1b[Kwebhook\x1b[m\x1b[K")),
    ] {
        assert_eq!(counts(&copy), counts(&original), "{change}");
    }
}

#[test]
fn prefixed_lines_count_when_collapsed_or_below_a_line_of_the_tool_itself() {
    let incident = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/incident/*.log");
    let counts = |log: &str| {
        let page = piped(log, &["--output=prometheus"]).page();
        [REFUSED, "kubelog_etcd_slow_operations_total", "kubelog_slow_trace_duration_seconds_sum"]
            .map(|name| page.total(name, &[]))
    };
    for path in glob::glob(incident).unwrap() {
        // Collapsed, this is far over the limit for a line.
        let original = fs::read_to_string(path.unwrap()).unwrap().repeat(300);
        assert_ne!(counts(&original), [0.0; 3]);
        for prefix in [
            "Jan 02 03:04:05 cp1 k3s[8]:",
            "2026-01-02T03:04:05.1Z",
            "etcd-cp1 etcd",
            "192.0.2.10:",
        ] {
            let log: String = original.lines().map(|line| format!("{prefix} {line}\n")).collect();
            let collapsed = Vec::from_iter(log.split_whitespace()).join(" ");
            for copy in [collapsed, klog('W', TIME, "the tool's own warning") + &log] {
                assert_eq!(counts(&copy), counts(&original), "{copy:.500}");
            }
        }
    }
}

#[test]
fn curly_quotes_inside_a_value_stay_text() {
    let agent = "x” err=”dial tcp 192.0.2.1:1: connect: connection refused";
    let log = klog('I', TIME, &format!("\"HTTP\" userAgent=\"{agent}\""));
    assert_eq!(piped(log, &["--output=prometheus"]).page().total(REFUSED, &[]), 0.0);
}

#[test]
fn what_cannot_be_read_is_an_error_that_names_the_cause() {
    let saved = Saved::new();
    let tar = [&b"a.log"[..], &[0; 252], b"ustar\0"].concat();
    saved.write("bundle.tgz", gzip(tar)).write("bundle.zip", b"PK\x03\x04\x14\0\0\0");
    saved.write("cr.log", refusal(TIME).repeat(2).replace('\n', "\r"));
    symlink("/nowhere", saved.path(&format!("{SCHEDULER}/0.log"))).unwrap();
    for (path, message) in [
        ("missing.log", "cannot read missing.log: No such file"),
        ("bundle.tgz", "it is a tar archive; unpack it"),
        ("bundle.zip", "it is a zip archive; unpack it"),
        ("cr.log", "its lines end in CR alone"),
        ("pods", "0.log: No such file"),
    ] {
        let scan = saved.scan(&[path]);
        assert_eq!(scan.status, 2, "{path}");
        assert_says(&scan.stderr, message);
        assert!(!scan.stdout.contains("Healthy"));
    }
}
