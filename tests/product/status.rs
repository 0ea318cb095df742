//! The status page says what is wrong and how to mend it.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::support::{Daemon, Signal, wait_for};

fn wait_for_words(daemon: &Daemon, words: &str) {
    wait_for(words, || daemon.get("/").text().contains(words));
}

#[test]
fn shows_sources_and_signals_and_no_log_text() {
    let logs = concat!("--path.log=", env!("CARGO_MANIFEST_DIR"), "/tests/incident/*.log");
    let daemon = Daemon::start([logs, "--web.telemetry-path=/a/b"]);
    let page = daemon.get("/").text().to_owned();
    for words in [
        env!("CARGO_PKG_VERSION"),
        "href=\"./a/b\"",
        "tests/incident/etcd.log",
        "<code>connection_refused_total</code><td>6<td>",
        "(2025-12-31 23:58:08 UTC)",
        "policy.example.com",
    ] {
        assert!(page.contains(words), "{words:?} is not in {page}");
    }
    for words in ["class=\"problem\"", "policy.security.svc", "watch chan error"] {
        assert!(!page.contains(words), "{words:?} is in {page}");
    }
}

#[test]
fn says_what_to_do_when_nothing_is_followed_or_a_path_is_unreadable() {
    let folder = TempDir::new().unwrap();
    let pods = folder.path().join("<pods>");
    symlink(&pods, &pods).unwrap();
    let daemon = Daemon::start([format!("--path.pod-logs={}", pods.display())]);
    wait_for_words(
        &daemon,
        "No log is being followed.</strong> Run the exporter on a control-plane node",
    );
    wait_for_words(&daemon, "&lt;pods&gt;</code>: Too many levels of symbolic links");
    wait_for_words(&daemon, "Check that the path is mounted");
}

#[test]
fn says_when_a_reload_or_a_save_has_failed() {
    let folder = TempDir::new().unwrap();
    let (config, state, log) =
        ["config.yaml", "state", "a.log"].map(|name| folder.path().join(name)).into();
    fs::write(&config, "limits: {series: 500}").unwrap();
    let flags = [("config.file", &config), ("path.state", &state), ("path.log", &log)];
    let daemon = Daemon::start(flags.map(|(flag, path)| format!("--{flag}={}", path.display())));

    fs::write(&config, "limits: {serious: 500}").unwrap();
    daemon.signal(Signal::HUP);
    wait_for_words(&daemon, "The configuration could not be reloaded.");

    fs::remove_dir_all(&state).unwrap();
    fs::write(&state, "no longer a folder").unwrap();
    fs::write(&log, "something to save\n").unwrap();
    daemon.metrics();
    wait_for_words(&daemon, "The state could not be saved.");
}
