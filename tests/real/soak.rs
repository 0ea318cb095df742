//! Ten million events through a thousand rotations and a hundred kills.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::sync::mpsc;
use std::thread;

use crate::support::logs::*;
use crate::support::{Page, SCRAPER};

const ROTATIONS: usize = 1000;
const EVENTS_PER_FILE: usize = 10_000;
const KILLS: usize = 100;

/// Rotates as the kubelet does. It reports each file, and waits if the reader falls several behind.
fn write(node: &Node, progress: mpsc::SyncSender<usize>) {
    let (log, mut random) = (node.pod_log("kube-apiserver", 0), fastrand::Rng::with_seed(1));
    for number in 0..ROTATIONS {
        let text = cri(&refusals(EVENTS_PER_FILE));
        let (early, late) = text.as_bytes().split_at(text.len() - random.usize(..2000));
        let mut file = open_to_append(&log);
        early.chunks(100_003).for_each(|chunk| file.write_all(chunk).unwrap());
        if let Some(oldest) = number.checked_sub(16) {
            fs::remove_file(with_suffix(&rotated_name(&log, oldest), ".gz")).unwrap();
        }
        if let Some(previous) = number.checked_sub(1) {
            compress(&rotated_name(&log, previous), || {});
        }
        fs::rename(&log, rotated_name(&log, number)).unwrap();
        open_to_append(&log);
        file.write_all(late).unwrap();
        progress.send(number).unwrap();
    }
}

#[derive(Default)]
struct Highest(BTreeMap<String, f64>);

impl Highest {
    fn check(&mut self, page: &Page) {
        for sample in page
            .samples
            .iter()
            .filter(|it| it.name.starts_with("kubelog_") && it.name.ends_with("_total"))
        {
            let before = self.0.insert(format!("{}{:?}", sample.name, sample.labels), sample.value);
            assert!(before <= Some(sample.value), "{sample:?} fell from {before:?}");
        }
    }
}

#[test]
fn every_event_counts_once_and_no_counter_falls() {
    let (node, mut highest, mut random) =
        (Node::new(), Highest::default(), fastrand::Rng::with_seed(2));
    let (progress, files) = mpsc::sync_channel(2);
    thread::scope(|scope| {
        scope.spawn(|| write(&node, progress));
        let files = files;
        for _ in 0..KILLS {
            let (mut daemon, up_for) = (node.start(), random.usize(4..=ROTATIONS / KILLS));
            let mut scraper = daemon.connect();
            for _ in files.iter().take(up_for) {
                highest.check(&scraper.scrape());
            }
            // The kill may find it reading, saving or answering.
            scraper.send("GET", "/metrics", &[SCRAPER]).unwrap();
            (0..random.usize(..20)).for_each(|_| _ = daemon.get("/-/healthy"));
            daemon.kill();
            files.iter().take(ROTATIONS / KILLS - up_for).for_each(drop);
        }
    });
    let page = node.start().metrics();
    highest.check(&page);
    assert_eq!(
        [page.total(REFUSED, &[]), page.total(PROBLEMS, &[])],
        [(ROTATIONS * EVENTS_PER_FILE) as f64, 0.0]
    );
}
