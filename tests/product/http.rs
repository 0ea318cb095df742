//! Routes, and the limits that keep other clients out of Prometheus's way.

use std::io::Write;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::support::{Client, Daemon, SCRAPER, webhook_failure};

const NO_ARGS: [&str; 0] = [];
const GZIP: (&str, &str) = ("Accept-Encoding", "gzip");

fn descriptors(daemon: &Daemon) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", daemon.pid())).unwrap().count()
}

#[test]
fn the_content_type_matches_the_body() {
    let daemon = Daemon::start(NO_ARGS);
    let mut client = daemon.connect();

    let classic = client.get("/metrics?ignored=1", &[]);
    assert_eq!(classic.header("content-type"), Some("text/plain; version=0.0.4; charset=utf-8"));
    assert_eq!(classic.header("content-encoding"), None);
    assert_eq!(classic.page().total("kubelog_build_info", &[]), 1.0);
    assert!(!classic.text().contains("# EOF"));

    let open = client.get("/metrics", &[("Accept", "application/openmetrics-text"), GZIP]);
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    assert_eq!(open.header("content-type"), Some(content_type));
    assert_eq!(open.header("content-encoding"), Some("gzip"));
    assert!(open.text().ends_with("# EOF\n"));

    let status = client.get("/", &[]);
    assert_eq!(status.header("content-type"), Some("text/html; charset=utf-8"));
    assert_eq!(status.header("x-content-type-options"), Some("nosniff"));
    let policy = status.header("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none'; style-src 'unsafe-inline';"), "{policy}");
}

#[test]
fn routes_take_get_and_head_only() {
    let daemon = Daemon::start(["--web.telemetry-path=/custom"]);
    let mut client = daemon.connect();
    for path in ["/custom", "/", "/-/healthy", "/-/ready"] {
        let head = client.request("HEAD", path, &[]).unwrap();
        assert_eq!(head.status, 200, "{path}");
        assert_ne!(head.header("content-length").unwrap(), "0", "{path}");
        let post = client.request("POST", path, &[]).unwrap();
        assert_eq!((post.status, post.header("allow")), (405, Some("GET, HEAD")), "{path}");
    }
    for path in ["/metrics", "/custom/", "/../etc/passwd"] {
        assert_eq!(client.get(path, &[]).status, 404, "{path}");
    }
}

#[test]
fn bad_requests_are_answered_and_harm_nobody() {
    let daemon = Daemon::start(NO_ARGS);
    let oversized = daemon.connect().get("/", &[("Cookie", &"x".repeat(17 * 1024))]);
    assert_eq!(oversized.status, 431);

    let mut junk = daemon.connect().into_stream();
    junk.write_all(b"\x16\x03\x01 is not HTTP\r\n\r\n").unwrap();
    assert_eq!(Client::over(junk).read_head().unwrap().status, 400);

    for timeout in ["NaN", "-1", "1e400", ""] {
        assert_eq!(daemon.connect().get("/metrics", &[(SCRAPER.0, timeout)]).status, 200);
    }
}

#[test]
fn idle_connections_neither_lock_out_nor_displace_a_scraper() {
    let daemon = Daemon::start(NO_ARGS);
    let mut established = daemon.connect();
    established.scrape();
    let before = descriptors(&daemon);

    let _idle: Vec<_> = (0..200).map(|_| daemon.connect()).collect();
    daemon.connect().scrape();
    established.scrape();
    assert!(descriptors(&daemon) <= before + 64);
}

#[test]
fn running_out_of_descriptors_neither_ends_the_server_nor_displaces_a_scraper() {
    let daemon = Daemon::start(NO_ARGS);
    let mut established = daemon.connect();
    established.scrape();
    let limit = Some(descriptors(&daemon) as u64 + 8);
    let pid = Pid::from_raw(daemon.pid().try_into().unwrap());
    prlimit(pid, Resource::Nofile, Rlimit { current: limit, maximum: limit }).unwrap();

    let _idle: Vec<_> = (0..12).map(|_| daemon.connect()).collect();
    daemon.wait_for_log("cannot accept connections");
    daemon.connect().scrape();
    established.scrape();
}

#[test]
fn clients_that_never_read_a_large_page_cost_little_and_block_nobody() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("kube-apiserver.log");
    let failures: String = (0..8000).map(|n| webhook_failure(&format!("{n:0>250}"))).collect();
    std::fs::write(&log, failures).unwrap();
    let config = folder.path().join("config.yaml");
    std::fs::write(&config, "limits: {series: 100000}").unwrap();
    let [log, config] = [&log, &config].map(|path| path.to_str().unwrap());
    let daemon = Daemon::start(["--path.log", log, "--config.file", config]);
    let mut established = daemon.connect();
    let page_bytes = established.scrape().text.len() as u64;
    assert!(page_bytes >= 3_000_000, "{page_bytes}");
    let peak_for_one_client = daemon.memory_bytes("VmHWM");

    let mut stalled: Vec<_> = (0..62).map(|_| daemon.connect()).collect();
    for client in &mut stalled {
        client.send("GET", "/metrics", &[]).unwrap();
    }
    assert_eq!(daemon.connect().get("/metrics", &[SCRAPER, GZIP]).status, 200);
    established.scrape();
    for client in &mut stalled {
        // An answer, or the reset of an eviction: either way its turn has come.
        let _ = client.read_head();
    }
    let growth = daemon.memory_bytes("VmHWM").saturating_sub(peak_for_one_client);
    assert!(growth < 2 * page_bytes, "{growth}");
}
