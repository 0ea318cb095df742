//! What the daemon follows. `model` covers rotations and crashes.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::logs::*;
use crate::support::{Daemon, wait_for};

#[track_caller]
fn assert_refused(daemon: &Daemon, expected: usize) {
    assert_eq!(daemon.metrics().total(REFUSED, &[]), expected as f64);
}

#[test]
fn containers_are_found_when_they_appear_and_tenants_never() {
    let node = Node::new();
    let daemon = node.start();
    assert_eq!(daemon.metrics().series("kubelog_files_followed", &[])[0].value, 0.0);
    for path in [
        "tenant_etcd-0_1/etcd",
        "kube-system_kube-apiserver-cp1_1/kube-apiserver-check-endpoints",
        "openshift-etcd_etcd-cp1_1/etcd",
    ] {
        append(&node.path(&format!("pods/{path}/0.log")), cri(&refusals(1)));
    }
    append(&node.pod_log("kube-apiserver", 0), cri(&refusals(2)));
    append(&node.path("files/kube-scheduler.log"), refusals(4));
    let page = daemon.metrics();
    let counts = ["etcd", "kube-apiserver", "kube-scheduler"]
        .map(|component| page.total(REFUSED, &[("component", component)]));
    assert_eq!((counts, page.total(REFUSED, &[])), ([1.0, 2.0, 4.0], 7.0));
    assert_eq!(page.series("kubelog_etcd_leader_changes_total", &[]).len(), 3);
}

#[test]
fn what_an_operator_unpacks_or_copies_counts_once() {
    let (node, history) = (Node::new(), cri(&refusals(30)));
    let (log, rotated) = (node.pod_log("etcd", 0), rotated_name(&node.pod_log("etcd", 0), 1));
    append(&rotated, &history);
    compress(&rotated, || {});
    append(&log, cri(&refusals(3)));
    let daemon = node.start();
    for part in history.as_bytes().chunks(2000) {
        append(&rotated, part);
        assert_refused(&daemon, 33);
    }
    fs::remove_file(with_suffix(&rotated, ".gz")).unwrap();
    assert_refused(&daemon, 33);
    compress(&rotated, || assert_refused(&daemon, 33));
    fs::copy(&log, log.with_file_name("backup.log")).unwrap();
    assert_refused(&daemon, 33);
}

#[test]
fn one_file_by_several_paths_counts_once() {
    let (node, log) = (Node::new(), |node: &Node| node.pod_log("etcd", 0));
    append(&log(&node), cri(&refusals(1)));
    append(&node.path("files/a.log"), refusals(2));
    symlink(log(&node), node.path("files/link.log")).unwrap();
    fs::hard_link(node.path("files/a.log"), node.path("files/b.log")).unwrap();
    let daemon = node.start();
    assert_refused(&daemon, 3);
    fs::rename(log(&node), rotated_name(&log(&node), 1)).unwrap();
    fs::remove_file(node.path("files/a.log")).unwrap();
    assert_refused(&daemon, 3);
    append(&log(&node), cri(&refusals(4)));
    fs::rename(node.path("files/b.log"), node.path("files/c.log")).unwrap();
    append(&node.path("files/c.log"), refusals(8));
    assert_refused(&daemon, 15);
}

#[test]
fn a_symlink_is_followed_through_its_targets_rotation_and_to_a_new_target() {
    let node = Node::new();
    let (link, first, second) = (
        node.path("files/link.log"),
        node.path("docker/a-json.log"),
        node.path("docker/b-json.log"),
    );
    append(&first, refusals(1));
    fs::create_dir(node.path("files")).unwrap();
    symlink(&first, &link).unwrap();
    let mut daemon = node.start();
    fs::rename(&first, with_suffix(&first, ".1")).unwrap();
    append(&first, refusals(2));
    assert_refused(&daemon, 3);
    daemon.kill();
    append(&first, refusals(4));
    append(&second, refusals(8));
    fs::remove_file(&link).unwrap();
    symlink(&second, &link).unwrap();
    assert_refused(&node.start(), 15);
}

#[test]
fn a_file_that_is_moved_away_or_deleted_is_read_to_its_end() {
    let node = Node::new();
    let (plain, pod) = (node.path("files/a.log"), node.pod_log("etcd", 0));
    append(&plain, refusals(1));
    append(&pod, cri(&refusals(2)));
    let daemon = node.start();
    fs::rename(&plain, node.path("elsewhere")).unwrap();
    assert_refused(&daemon, 3);
    append(&node.path("elsewhere"), refusals(4));
    append(&pod, cri(&refusals(8)) + &frame('P', refusals(1).trim_end()));
    fs::remove_dir_all(node.path("pods")).unwrap();
    assert_refused(&daemon, 16);
    assert_eq!(daemon.metrics().total(PROBLEMS, &[]), 0.0);
}

#[test]
fn a_folder_that_was_out_of_reach_or_is_mounted_elsewhere_is_not_recounted() {
    let node = Node::new();
    let log = node.pod_log("etcd", 0);
    append(&rotated_name(&log, 1), cri(&refusals(1)));
    compress(&rotated_name(&log, 1), || {});
    append(&log, cri(&refusals(2)));
    assert_refused(&node.start(), 3);
    fs::rename(node.path("pods"), node.path("host")).unwrap();
    let mut daemon = node.start();
    assert_refused(&daemon, 3);
    fs::rename(node.path("host"), node.path("pods")).unwrap();
    append(&log, cri(&refusals(4)));
    assert_refused(&daemon, 7);
    daemon.kill();
    fs::rename(node.path("pods"), node.path("host")).unwrap();
    let flags = node.flags().into_iter().map(|flag| flag.replace("/pods", "/host"));
    assert_refused(&Daemon::start(flags), 7);
}

#[test]
fn files_that_are_the_same_byte_for_byte_still_count_apart() {
    let (node, same) = (Node::new(), cri(&refusals(20)));
    let log = node.pod_log("etcd", 0);
    for round in 0..3 {
        for number in 3 * round..3 * round + 3 {
            append(&log, &same);
            fs::rename(&log, rotated_name(&log, number)).unwrap();
            compress(&rotated_name(&log, number), || {});
        }
        append(&log, &same);
        assert_refused(&node.start(), 80 * (round + 1));
    }
}

#[test]
fn losses_that_cannot_be_avoided_are_reported() {
    let node = Node::new();
    let (truncated, deleted, damaged) =
        (node.path("files/a.log"), node.path("files/b.log"), node.path("files/c.log.1"));
    [&truncated, &deleted].iter().for_each(|path| append(path, refusals(1)));
    assert_refused(&node.start(), 2);
    fs::write(&truncated, refusals(2)).unwrap();
    fs::remove_file(&deleted).unwrap();
    append(&damaged, refusals(4));
    compress(&damaged, || {});
    let archive = fs::read(with_suffix(&damaged, ".gz")).unwrap();
    fs::write(with_suffix(&damaged, ".gz"), &archive[..archive.len() - 5]).unwrap();
    append(&node.path("files/c.log"), refusals(8));
    let page = node.start().metrics();
    assert_eq!(page.total(REFUSED, &[]), 16.0);
    assert_eq!(
        ["file_truncated", "file_deleted", "file_corrupt"]
            .map(|cause| page.total(PROBLEMS, &[("cause", cause)])),
        [1.0; 3]
    );
}

#[test]
fn an_unreadable_path_is_logged_once_and_shown_and_the_rest_goes_on() {
    let node = Node::new();
    append(&node.pod_log("etcd", 0), cri(&refusals(1)));
    // Unlike a file mode, a loop stops root too.
    symlink(node.pod_log("etcd", 1), node.pod_log("etcd", 1)).unwrap();
    let mut daemon = node.start();
    let unreadable = |daemon: &Daemon| {
        daemon.metrics().total("kubelog_unreadable_files", &[("component", "etcd")])
    };
    assert_eq!([unreadable(&daemon), unreadable(&daemon)], [1.0; 2]);
    fs::remove_file(node.pod_log("etcd", 1)).unwrap();
    append(&node.pod_log("etcd", 1), cri(&refusals(2)));
    assert_refused(&daemon, 3);
    assert_eq!(unreadable(&daemon), 0.0);
    daemon.terminate();
    assert_eq!(daemon.stderr().matches("cannot read").count(), 1);
}

#[test]
fn logs_are_read_and_saved_without_any_scrape() {
    let node = Node::new();
    let _daemon = node.start();
    append(&node.pod_log("etcd", 0), cri(&refusal("192.0.2.77:1")));
    let is_saved = || {
        fs::read_to_string(node.path("state/state.json"))
            .is_ok_and(|state| state.contains("192.0.2.77:1"))
    };
    wait_for("the count to be saved", is_saved);
}
