//! The journal reader, with what it has delivered.

use std::path::PathBuf;

use kubelog_exporter::tail::journal::{Journal, Losses, Position};

pub struct Follower {
    pub journal: Journal,
    /// The CRI lines of the first unit.
    pub framed: Vec<u8>,
    folders: Vec<PathBuf>,
}

impl Follower {
    /// Follows k3s from the beginning.
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            journal: Journal::new(folders.clone(), vec!["k3s".into()], Position::default()),
            framed: Vec::new(),
            folders,
        }
    }

    /// Starts again from a position that has been through JSON.
    pub fn restart(&mut self, units: &[&str]) {
        let saved = serde_json::to_string(&self.journal.position()).unwrap();
        self.resume(units, &saved);
    }

    pub fn resume(&mut self, units: &[&str], saved: &str) {
        let units = units.iter().map(|&unit| unit.into()).collect();
        let position = serde_json::from_str(saved).unwrap();
        self.journal = Journal::new(self.folders.clone(), units, position);
    }

    pub fn step(&mut self) -> bool {
        self.journal.read(&mut |unit, block| {
            assert!(block.ends_with(b"\n"));
            if unit == 0 {
                self.framed.extend_from_slice(block);
            }
        })
    }

    pub fn catch_up(&mut self) {
        self.journal.look();
        while self.step() {}
    }

    /// Takes what has been delivered, without its framing and with partial lines joined.
    pub fn take_text(&mut self) -> String {
        let framed = String::from_utf8(std::mem::take(&mut self.framed)).unwrap();
        let unframe = |line: &'_ str| match line.split_once(" stderr ").unwrap().1.split_at(2) {
            ("F ", text) => format!("{text}\n"),
            ("P ", text) => text.to_owned(),
            (tag, _) => panic!("unknown tag {tag}"),
        };
        framed.split_terminator('\n').map(unframe).collect()
    }

    /// Catches up, and demands exactly `expected` with nothing lost or unreadable.
    #[track_caller]
    pub fn expect(&mut self, expected: &str) {
        self.catch_up();
        let text = self.take_text();
        let difference = text.lines().zip(expected.lines()).find(|(a, b)| a != b);
        assert_eq!(difference, None);
        assert_eq!(text.lines().count(), expected.lines().count());
        assert_eq!(self.journal.take_losses(), Losses::default());
        assert_eq!(self.journal.unread_bytes(), 0);
        let unreadable: Vec<_> = self.journal.unreadable().collect();
        assert!(unreadable.is_empty(), "{unreadable:?}");
    }
}
