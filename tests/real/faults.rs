//! Disks that are full or stalled, files that are forbidden, and the real logrotate. Needs root.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::logs::*;
use crate::support::{Client, Page, Process, wait_for, wait_for_some};

const SAVED: &str = "kubelog_state_last_save_successful";

/// A daemon that a wrapper has started by `exec`.
struct Wrapped(Process);

impl Wrapped {
    fn start(node: &Node, wrapper: &[&str]) -> Self {
        // Another user may not be able to reach the build folder.
        let binary = node.path("kubelog-exporter");
        fs::copy(env!("CARGO_BIN_EXE_kubelog-exporter"), &binary).unwrap();
        let mut command = Command::new(wrapper[0]);
        command.current_dir(node.path("")).args(&wrapper[1..]).arg(binary).args(node.flags());
        let process = Process::spawn(command.arg("--web.listen-address=127.0.0.1:0"));
        process.wait_for_log("ready");
        Self(process)
    }

    fn metrics(&self) -> Page {
        Client::connect(self.0.logged_address("listening on ")).get("/metrics", &[]).page()
    }

    /// The refusals, and whether they were saved.
    fn after_another(&self, node: &Node) -> [f64; 2] {
        append(&node.pod_log("etcd", 0), cri(&refusals(1)));
        let page = self.metrics();
        [page.total(REFUSED, &[]), page.total(SAVED, &[])]
    }
}

#[test]
fn a_full_disk_stops_neither_counting_nor_scraping() {
    let node = Node::new();
    let script = "mkdir state && mount -t tmpfs -o size=64k full state && head -c 64k /dev/zero > state/filler && exec \"$@\"";
    let daemon = Wrapped::start(&node, &["unshare", "--mount", "sh", "-c", script, "sh"]);
    assert_eq!(
        [daemon.after_another(&node), daemon.after_another(&node)],
        [[1.0, 0.0], [2.0, 0.0]]
    );
    fs::remove_file(format!("/proc/{}/cwd/state/filler", daemon.0.pid())).unwrap();
    assert_eq!(daemon.after_another(&node), [3.0, 1.0]);
    daemon.0.wait_for_log("being saved again");
    assert_eq!(daemon.0.stderr().matches("No space left").count(), 1);
}

#[test]
fn a_stalled_disk_stops_neither_counting_nor_scraping() {
    let node = Node::new();
    let daemon = Wrapped::start(&node, &["env"]);
    assert_eq!(daemon.after_another(&node), [1.0, 1.0]);
    let is_writer =
        |task: &fs::DirEntry| fs::read_to_string(task.path().join("comm")).unwrap() == "state\n";
    let writer = wait_for_some("the writer", || {
        fs::read_dir(format!("/proc/{}/task", daemon.0.pid())).unwrap().flatten().find(is_writer)
    });
    let mut stall = Process::spawn(
        Command::new("strace")
            .args(["-e", "inject=/^rename:delay_enter=600s", "-p"])
            .arg(writer.file_name()),
    );
    stall.wait_for_log("attached");
    assert_eq!(
        [daemon.after_another(&node), daemon.after_another(&node)],
        [[2.0, 0.0], [3.0, 0.0]]
    );
    stall.kill();
    wait_for("the disk to recover", || daemon.metrics().total(SAVED, &[]) == 1.0);
}

#[test]
fn forbidden_files_and_folders_show_in_a_metric_until_they_can_be_read() {
    let node = Node::new();
    let (file, folder) = (node.pod_log("kube-scheduler", 0), node.path("files"));
    append(&file, cri(&refusals(2)));
    append(&folder.join("a.log"), refusals(4));
    let set_mode = |path: &std::path::Path, mode| {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap()
    };
    [(&file, 0o600), (&folder, 0o700), (&node.path(""), 0o777)]
        .iter()
        .for_each(|(path, mode)| set_mode(path, *mode));
    let daemon =
        Wrapped::start(&node, &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
    let forbidden =
        || daemon.metrics().total("kubelog_unreadable_files", &[("cause", "permission")]);
    assert_eq!((daemon.after_another(&node), forbidden()), ([1.0, 1.0], 2.0));
    [&file, &folder].iter().for_each(|path| set_mode(path, 0o755));
    assert_eq!((daemon.after_another(&node), forbidden()), ([8.0, 1.0], 0.0));
    assert_eq!(daemon.0.stderr().matches("Permission denied").count(), 2);
}

#[test]
fn logrotate_loses_and_repeats_nothing() {
    for options in [
        "create",
        "create\ncompress",
        "copytruncate",
        "copytruncate\ncompress",
        "create\ncompress\ndelaycompress",
    ] {
        let node = Node::new();
        let log = node.path("files/a.log");
        append(&log, "");
        append(
            &node.path("logrotate.conf"),
            format!("{} {{\nrotate 5\n{options}\n}}\n", log.display()),
        );
        let mut daemon = node.start();
        for round in 1..=8 {
            if round % 2 == 0 {
                daemon.kill();
            }
            let rotations = [1, 2, 4][round % 3];
            for _ in 0..rotations {
                append(&log, refusals(100 / rotations));
                let mut logrotate = Command::new("logrotate");
                assert!(
                    logrotate
                        .arg("-fs")
                        .args([node.path("status"), node.path("logrotate.conf")])
                        .status()
                        .unwrap()
                        .success()
                );
            }
            append(&log, refusals(10));
            if round % 2 == 0 {
                daemon = node.start();
            }
            assert_eq!(
                daemon.metrics().total(REFUSED, &[]),
                110.0 * round as f64,
                "{options}, round {round}"
            );
        }
    }
}
