//! The daemon, counting what k3s and k0s write to a real journald.

use std::thread;

use tempfile::TempDir;

use super::journald::Journald;
use crate::support::{Daemon, wait_for};

const ROUNDS: usize = 8;
const EVENTS_PER_ROUND: usize = 600;

/// Each event's lines, with the component that k0s would name.
const EVENTS: [(&str, &str); 3] = [
    (
        "kube-apiserver",
        r#"W0102 03:04:05.000001    1234 dispatcher.go:210] Failed calling webhook, failing open check.example.com: failed calling webhook "check.example.com": failed to call webhook: Post "https://check.default.svc:443/validate?timeout=10s": dial tcp 10.43.0.9:443: connect: connection refused"#,
    ),
    (
        "kube-apiserver",
        r#"I0102 03:04:05.000002    1234 trace.go:236] Trace[77]: "Update" accept:application/json,resource:leases,verb:PUT (02-Jan-2026 03:04:03.500) (total time: 1500ms):
Trace[77]: ["GuaranteedUpdate etcd3" key:/leases/kube-system/a,resource:leases.coordination.k8s.io 1499ms (03:04:03.501)]
Trace[77]: [1.5s] [1.5s] END"#,
    ),
    (
        "etcd",
        r#"{"level":"warn","ts":"2026-01-02T03:04:05.000003Z","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"210ms","expected-duration":"100ms","prefix":"","request":"header:<ID:1>"}"#,
    ),
];

/// What counts the events, in the same order.
const METRICS: [&str; 3] = [
    "kubelog_webhook_failures_total",
    "kubelog_slow_trace_duration_seconds_count",
    "kubelog_etcd_slow_operations_total",
];

#[test]
fn k3s_is_counted_exactly_through_rotations_and_kills() {
    count_exactly("k3s", "k3s", ["k3s"; 3], |_, line| format!("{line}\n"));
}

#[test]
fn k0s_is_counted_exactly_through_rotations_and_kills() {
    let components = EVENTS.map(|(component, _)| component);
    count_exactly("k0s", "k0scontroller", components, |component, line| {
        format!(
            "time=\"2026-01-02 03:04:05\" level=info msg={line:?} component={component} stream=stderr\n"
        )
    });
}

fn count_exactly(preset: &str, unit: &str, components: [&str; 3], wrap: fn(&str, &str) -> String) {
    let events = EVENTS.iter();
    let round = events
        .flat_map(|(component, text)| text.lines().map(|line| wrap(component, line)))
        .collect::<String>()
        .repeat(EVENTS_PER_ROUND);
    let journald = Journald::booting("", &[]);
    let state = TempDir::new().unwrap();
    let mut args =
        vec![format!("--preset={preset}"), format!("--path.state={}", state.path().display())];
    for folder in journald.folders() {
        args.push(format!("--path.journal={}", folder.display()));
    }

    let mut served = [0.0; 3];
    let mut scrape = |daemon: &Daemon| {
        let page = daemon.metrics();
        for ((metric, component), served) in METRICS.iter().zip(components).zip(&mut served) {
            let count = page.total(metric, &[("component", component)]);
            assert!(count >= *served, "{metric} fell from {served} to {count}");
            *served = count;
        }
        assert_eq!(page.total("kubelog_input_problems_total", &[]), 0.0);
        assert_eq!(page.total("kubelog_unreadable_files", &[]), 0.0);
        served
    };

    let mut daemon = Daemon::start(&args);
    for number in 0..ROUNDS {
        thread::scope(|scope| {
            scope.spawn(|| {
                journald.write(unit, &round);
                journald.control(["--flush", "--rotate", "--relinquish-var"][number % 3]);
                journald.write("impostor", &round);
            });
            let begun = (number * EVENTS_PER_ROUND) as f64;
            wait_for("the round to begin", || scrape(&daemon)[0] > begun);
            daemon.kill();
            daemon = Daemon::start(&args);
            scrape(&daemon);
        });
    }
    assert_eq!(scrape(&daemon), [(ROUNDS * EVENTS_PER_ROUND) as f64; 3]);
}
