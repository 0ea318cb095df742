//! Changing the configuration of a running daemon.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::logs::*;
use crate::support::{Daemon, Signal, wait_for};

const RELOADED: &str = "kubelog_config_last_reload_successful";

fn counter(name: &str) -> String {
    format!(
        "metrics: [{{name: {name}_total, help: a}}]\nrules: [{{name: a, metric: {name}_total, match: {{message: Get}}}}]\n"
    )
}

/// Updates the file as the kubelet updates a ConfigMap's.
fn configure(node: &Node, text: &str) {
    let version = tempfile::tempdir_in(node.path("")).unwrap().keep();
    fs::write(version.join("config.yaml"), text).unwrap();
    symlink(version, node.path("..data_tmp")).unwrap();
    fs::rename(node.path("..data_tmp"), node.path("..data")).unwrap();
}

fn start(node: &Node, text: &str) -> Daemon {
    configure(node, text);
    symlink("..data/config.yaml", node.path("config.yaml")).unwrap();
    Daemon::start(
        node.flags()
            .into_iter()
            .chain([format!("--config.file={}", node.path("config.yaml").display())]),
    )
}

fn reload(node: &Node, daemon: &Daemon, text: &str) {
    let reloads = || daemon.stderr().matches("configuration").count();
    let before = reloads();
    configure(node, text);
    daemon.signal(Signal::HUP);
    wait_for("the reload", || daemon.get("/metrics").status == 200 && reloads() > before);
}

#[test]
fn reloading_under_a_running_writer_loses_and_repeats_nothing() {
    let node = Node::new();
    let extra = format!(
        "sources: {{files: [{{path: '{}', component: extra}}]}}\n",
        node.path("extra.txt").display()
    );
    let daemon = start(&node, &counter("own"));
    let is_done = AtomicBool::new(false);
    let written = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let batches =
                (0..2000).take_while(|_| !is_done.load(Ordering::Relaxed)).inspect(|_| {
                    append(&node.pod_log("etcd", 0), cri(&refusals(5)));
                    append(&node.path("extra.txt"), refusals(5));
                    daemon.get("/-/healthy");
                });
            5.0 * batches.count() as f64
        });
        for round in 0..12 {
            let text = [counter("own") + &extra, counter("own"), "rules: [broken".to_owned()];
            reload(&node, &daemon, &text[round % 3]);
            assert_eq!(daemon.metrics().total(RELOADED, &[]), f64::from(round % 3 != 2));
        }
        is_done.store(true, Ordering::Relaxed);
        writer.join().unwrap()
    });
    reload(&node, &daemon, &(counter("own") + &extra));
    let page = daemon.metrics();
    for (metric, component) in
        [(REFUSED, "etcd"), (REFUSED, "extra"), ("own_total", "etcd"), ("own_total", "extra")]
    {
        assert_eq!(
            page.total(metric, &[("component", component)]),
            written,
            "{metric} of {component}"
        );
    }
}

#[test]
fn a_changed_config_map_is_loaded_without_a_signal() {
    let node = Node::new();
    append(&node.pod_log("etcd", 0), cri(&refusals(1)));
    let daemon = start(&node, &counter("old"));
    configure(&node, &counter("new"));
    wait_for("the new metric", || !daemon.metrics().series("new_total", &[]).is_empty());
    append(&node.pod_log("etcd", 0), cri(&refusals(2)));
    let page = daemon.metrics();
    assert_eq!(
        [REFUSED, "new_total", "old_total"].map(|metric| page.total(metric, &[])),
        [3.0, 2.0, 0.0]
    );
}
