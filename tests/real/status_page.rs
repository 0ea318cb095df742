//! The status page in a real browser.

use std::path::Path;
use std::process::Command;
use std::{fs, os};

use tempfile::TempDir;

use crate::support::Daemon;

const HOSTILE: &str = "<script>document.title='taken'</script><img/src=x>\"'&amp;";

#[test]
fn chromium_shows_hostile_names_as_text() {
    let folder = TempDir::new().unwrap();
    let line = format!(
        "W0102 03:04:05.000000       1 dispatcher.go:217] Failed calling webhook, failing closed {HOSTILE}: EOF\n"
    );
    fs::write(folder.path().join("<img src=x>.log"), line.repeat(100)).unwrap();
    os::unix::fs::symlink("<img src=y>.log", folder.path().join("<img src=y>.log")).unwrap();
    let daemon = Daemon::start([
        format!("--path.log={}/*.log", folder.path().display()),
        format!("--path.pod-logs={}/tests/recordings/1.34-text/pods", env!("CARGO_MANIFEST_DIR")),
    ]);

    // It is kept for a person to look at.
    let screenshot = Path::new(env!("CARGO_TARGET_TMPDIR")).join("status.png");
    fs::remove_file(&screenshot).ok();
    let browser = Command::new("chromium")
        .args([
            "--headless",
            "--disable-gpu",
            "--no-proxy-server",
            "--disable-background-networking",
        ])
        .args([
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,1500",
            "--dump-dom",
        ])
        // As root it does not start otherwise.
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}/profile", folder.path().display()))
        .arg(format!("--screenshot={}", screenshot.display()))
        .arg(format!("http://{}/", daemon.address))
        .output()
        .expect("chromium is on PATH");
    assert!(browser.status.success(), "{browser:?}");

    // The browser writes out the tree that it built, escaping what it took for text.
    let tree = String::from_utf8(browser.stdout).unwrap();
    for text in [
        "<title>kubelog-exporter</title>",
        "&lt;script&gt;document.title='taken'&lt;/script&gt;&lt;img/src=x&gt;\"'&amp;amp;",
        "&lt;img src=x&gt;.log",
        "&lt;img src=y&gt;.log",
    ] {
        assert!(tree.contains(text), "{text:?} is not in {tree}");
    }
    for element in ["<script", "<img", "<link", "<iframe"] {
        assert!(!tree.contains(element), "{element:?} is in {tree}");
    }
    assert!(fs::read(screenshot).unwrap().starts_with(b"\x89PNG"));
}
