//! Plain `increase()` sees the burst that creates a series, on two servers that share an address.

use std::fs::OpenOptions;
use std::io::Write;

use tempfile::TempDir;

use crate::support::{Daemon, Prometheus, wait_for, webhook_failure};

const FAILURES: &str = "kubelog_webhook_failures_total";
const BURST: usize = 16;

/// A log and a state folder, which outlive a daemon.
struct Node(TempDir);

impl Node {
    fn fail(&self, webhook: &str, times: usize) {
        let path = self.0.path().join("kube-apiserver.log");
        let mut log = OpenOptions::new().create(true).append(true).open(path).unwrap();
        log.write_all(webhook_failure(webhook).repeat(times).as_bytes()).unwrap();
    }

    fn start(&self, address: &str) -> Daemon {
        let folder = self.0.path().display();
        Daemon::start([
            format!("--web.listen-address={address}"),
            format!("--path.log={folder}/kube-apiserver.log"),
            format!("--path.state={folder}/state"),
        ])
    }
}

fn series(webhook: &str) -> String {
    format!("{FAILURES}{{webhook='{webhook}'}}")
}

fn assert_burst_is_seen(prometheus: &Prometheus, webhook: &str) {
    let series = series(webhook);
    wait_for(&series, || prometheus.value(&series) == Some(BURST as f64));
    let samples = prometheus.api("query", &[("query", &format!("{series}[1h]"))]);
    let samples = &samples["result"][0]["values"];
    assert_eq!([&samples[0][1], &samples[1][1]], ["0", &BURST.to_string()], "{samples}");
    // increase() extrapolates, so it may give more than happened.
    let increase = prometheus.value(&format!("increase({series}[5m])"));
    assert!(increase >= Some(BURST as f64), "{increase:?}");
}

#[test]
fn a_first_burst_is_seen_and_history_is_not() {
    let node = Node(TempDir::new().unwrap());
    node.fail("history.example", 500);
    let mut daemon = node.start("127.0.0.1:0");
    let servers = Prometheus::PROGRAMS.map(|name| Prometheus::scraping(name, daemon.address, ""));
    for prometheus in &servers {
        prometheus.wait_for_scrapes("kubelog", 2);
    }

    node.fail("new.example", BURST);
    assert_eq!(daemon.metrics().total(FAILURES, &[("webhook", "new.example")]), BURST as f64);
    for prometheus in &servers {
        assert_burst_is_seen(prometheus, "new.example");
    }

    daemon.kill();
    node.fail("while-down.example", BURST);
    for prometheus in &servers {
        wait_for("a failed scrape", || prometheus.value("up") == Some(0.0));
    }
    let daemon = node.start(&daemon.address.to_string());
    let page = daemon.metrics();
    assert_eq!(page.total(FAILURES, &[("webhook", "while-down.example")]), BURST as f64);
    for prometheus in &servers {
        assert_burst_is_seen(prometheus, "while-down.example");
        let history = series("history.example");
        assert_eq!(prometheus.value(&history), Some(500.0));
        assert_eq!(prometheus.value(&format!("increase({history}[1h])")), Some(0.0));
        assert_eq!(prometheus.value(&format!("sum(resets({FAILURES}[1h]))")), Some(0.0));
    }
}
