//! Following the files that a real systemd-journald writes.

mod daemon;
mod journald;

use std::ops::Range;
use std::process::Command;
use std::{fs, thread};

use kubelog_exporter::tail::journal::Losses;
use tempfile::TempDir;

use crate::support::{Follower, wait_for};
use journald::Journald;

const ONE_DELETION: Losses = Losses { deleted: 1, corrupt: 0 };

/// Numbered lines, among them ones that get compressed and runs of equal ones.
fn lines(numbers: Range<usize>) -> String {
    let line = |n| match n % 50 {
        0 => format!("line {n} {}end\n", "long ".repeat(200)),
        1..5 => "the same again\n".to_owned(),
        _ => format!("line {n}\n"),
    };
    numbers.map(line).collect()
}

#[test]
fn every_file_format_reads_as_journalctl_reads_it() {
    let regular = "SYSTEMD_JOURNAL_COMPACT=0";
    for format in [&[][..], &[regular], &[regular, "SYSTEMD_JOURNAL_KEYED_HASH=0"]] {
        let journald = Journald::booting("SystemMaxFileSize=8M", format);
        journald.control("--flush");
        for part in [0..500, 500..1000] {
            journald.write("k3s", &lines(part));
            journald.write("k3s-agent", &lines(0..100));
            journald.control("--rotate");
        }
        let theirs = journald.control("--all --output=cat _SYSTEMD_UNIT=k3s.service");
        assert_eq!(theirs, lines(0..1000));
        Follower::new(journald.folders()).expect(&theirs);
    }
}

#[test]
fn a_line_that_journald_cut_is_marked_as_partial() {
    let journald = Journald::flushed();
    let text = format!("before\n{}\nafter\n", "x".repeat(100_000));
    journald.write("k3s", &text);
    let mut follower = Follower::new(journald.folders());
    follower.catch_up();
    let framed = String::from_utf8_lossy(&follower.framed);
    assert_eq!(framed.matches(" stderr P ").count(), 2);
    follower.expect(&text);
}

/// Small files fill up in the middle of an entry, which journald then writes a second time.
#[test]
fn exact_under_a_running_writer_through_rotations_flushes_and_restarts() {
    let journald = Journald::booting("", &[]);
    let mut follower = Follower::new(journald.folders());
    let mut random = fastrand::Rng::with_seed(1);
    thread::scope(|scope| {
        scope.spawn(|| journald.write("containerd", &lines(0..30_000)));
        let writer = scope.spawn(|| {
            for part in 0..12 {
                journald.write("k3s", &lines(part * 5000..(part + 1) * 5000));
                journald.control(["--flush", "--rotate", "--relinquish-var"][part % 3]);
            }
        });
        while !writer.is_finished() {
            match random.u8(..20) {
                0 => follower.restart(&["k3s"]),
                1..8 => follower.journal.look(),
                _ => drop(follower.step()),
            }
            assert_eq!(follower.journal.take_losses(), Losses::default());
        }
    });
    follower.expect(&lines(0..60_000));
    assert!(follower.journal.files() > 20);
    Follower::new(journald.folders()).expect(&lines(0..60_000));
}

#[test]
fn a_flush_repeats_nothing_wherever_reading_had_stopped() {
    for steps in [0, 1, 2, 3, 5, 100] {
        let journald = Journald::booting("", &[]);
        journald.write("k3s", &lines(0..2000));
        journald.control("--rotate");
        journald.write("k3s", &lines(2000..5000));
        let mut follower = Follower::new(journald.folders());
        follower.journal.look();
        for _ in 0..steps {
            follower.step();
        }
        journald.control("--flush");
        journald.write("k3s", &lines(5000..5100));
        // Either the deleted files in /run are still open, or only their copy is left.
        if steps != 2 {
            follower.restart(&["k3s"]);
        }
        follower.expect(&lines(0..5100));
    }
}

#[test]
fn resumes_after_crashes_and_reboots_that_it_did_not_see() {
    let mut journald = Journald::booting("", &[]);
    let mut follower = Follower::new(journald.folders());
    journald.write("k3s", &lines(0..100));
    follower.expect(&lines(0..100));
    follower.restart(&["k3s"]);

    journald.write("k3s", &lines(100..200));
    journald.control("--flush");
    journald.restart();
    journald.write("k3s", &lines(200..300));
    journald.reboot();
    journald.write("k3s", &lines(300..400));
    follower.expect(&lines(100..400));

    journald.control("--flush");
    journald.write("k3s", &lines(400..500));
    follower.expect(&lines(400..500));
}

#[test]
fn vacuuming_what_has_been_read_loses_nothing_and_keeps_the_position_small() {
    let journald = Journald::flushed();
    let mut follower = Follower::new(journald.folders());
    let mut sizes = Vec::new();
    for _ in 0..5 {
        journald.write("k3s", &lines(0..5000));
        follower.expect(&lines(0..5000));
        journald.control("--rotate --vacuum-files=1");
        follower.expect("");
        assert_eq!(follower.journal.files(), 1);
        let position = serde_json::to_string(&follower.journal.position());
        sizes.push(position.unwrap().len());
    }
    assert!(sizes[4] < sizes[0] + 10, "{sizes:?}");
}

#[test]
fn a_file_that_was_vacuumed_unread_is_one_loss() {
    let journald = Journald::flushed();
    let mut follower = Follower::new(journald.folders());
    for when in ["while down", "between looks", "between look and read"] {
        journald.write("k3s", "read\n");
        follower.expect("read\n");
        journald.write("k3s", "lost\n");
        match when {
            "while down" => follower.restart(&["k3s"]),
            "between look and read" => follower.journal.look(),
            _ => {}
        }
        journald.control("--rotate --vacuum-files=1");
        journald.write("k3s", "kept\n");
        follower.step();
        follower.catch_up();
        assert_eq!(follower.journal.take_losses(), ONE_DELETION, "{when}");
        follower.restart(&["k3s"]);
        follower.expect("kept\n");
    }
}

#[test]
fn entries_written_to_a_deleted_file_are_read() {
    let journald = Journald::flushed();
    let mut follower = Follower::new(journald.folders());
    follower.expect("");
    let machine = fs::read_dir(&journald.folders()[0]).unwrap().next();
    fs::remove_file(machine.unwrap().unwrap().path().join("system.journal")).unwrap();
    follower.expect("");
    journald.write("k3s", "unlinked\n");
    journald.control("--rotate");
    journald.write("k3s", "linked\n");
    follower.expect("unlinked\nlinked\n");
    assert_eq!(follower.journal.files(), 1);
}

#[test]
fn other_units_leave_the_position_as_it_is() {
    let journald = Journald::flushed();
    let mut follower = Follower::new(journald.folders());
    journald.write("k3s", "ours\n");
    follower.expect("ours\n");
    let position = follower.journal.position();
    journald.write("sshd", "theirs\n");
    follower.expect("");
    assert_eq!(follower.journal.position(), position);
}

#[test]
fn rate_limiting_is_a_loss_for_the_limited_unit_only() {
    let journald = Journald::booting("RateLimitBurst=10\nRateLimitIntervalSec=2s", &[]);
    let mut follower = Follower::new(journald.folders());
    for unit in ["noisy", "k3s"] {
        journald.write(unit, &lines(0..500));
    }
    // journald owns up with the unit's first line after the interval.
    for (unit, losses) in [("noisy", Losses::default()), ("k3s", ONE_DELETION)] {
        wait_for("the notice", || {
            journald.write(unit, "later\n");
            let notices = journald.control("--output=cat _TRANSPORT=driver");
            notices.contains(&format!("messages from {unit}.service"))
        });
        follower.catch_up();
        assert_eq!(follower.journal.take_losses(), losses);
    }
    journald.control("--flush");
    follower.restart(&["k3s"]);
    follower.take_text();
    follower.expect("");
}

#[test]
fn a_flood_holds_up_neither_another_unit_nor_the_end_of_a_look() {
    let journald = Journald::booting("", &[]);
    journald.write("flood", &lines(0..20_000));
    journald.write("k3s", "in time\n");
    let mut follower = Follower::new(journald.folders());
    follower.restart(&["k3s", "flood"]);
    follower.journal.look();
    let unread = follower.journal.unread_bytes();
    journald.write("k3s", "too late\n");
    assert!(follower.step() && follower.step());
    assert!((unread / 2..unread).contains(&follower.journal.unread_bytes()));
    while follower.step() {}
    assert_eq!(follower.take_text(), "in time\n");
    follower.expect("too late\n");
}

/// As a system journal and a user's do, and in more files than are kept open.
#[test]
fn files_that_overlap_in_time_are_merged_in_order() {
    const FILES: usize = 70;
    let folder = TempDir::new().unwrap();
    let text = lines(0..10 * FILES);
    for file in 0..FILES {
        let entry = |(n, line)| {
            format!(
                "__REALTIME_TIMESTAMP={0}\n__MONOTONIC_TIMESTAMP={0}\n_BOOT_ID={1:032}\n\
                 _SYSTEMD_UNIT=k3s.service\nMESSAGE={line}\n\n",
                n + 1,
                1
            )
        };
        let share = text.lines().enumerate().skip(file).step_by(FILES);
        let export = folder.path().join("export");
        fs::write(&export, share.map(entry).collect::<String>()).unwrap();
        let output = Command::new("/lib/systemd/systemd-journal-remote")
            .arg("--output")
            .args([folder.path().join(format!("user@{file}.journal")), export])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    Follower::new(vec![folder.path().into()]).expect(&text);
}
