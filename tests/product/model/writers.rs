//! Components that write, and the programs that rotate their logs.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::World;
use crate::support::logs::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Rotation {
    Kubelet,
    Create,
    CopyTruncate,
}

pub struct Writer {
    path: PathBuf,
    file: File,
    rotation: Rotation,
    /// Bytes still to be written, each with the event that it finishes.
    unwritten: VecDeque<(u8, Option<String>)>,
    is_mid_line: bool,
    /// Oldest first.
    rotated: VecDeque<PathBuf>,
    serial: usize,
}

impl Writer {
    pub fn new(path: PathBuf, rotation: Rotation) -> Self {
        Self {
            file: open_to_append(&path),
            path,
            rotation,
            unwritten: VecDeque::new(),
            is_mid_line: false,
            rotated: VecDeque::new(),
            serial: 0,
        }
    }

    pub fn step(&mut self, world: &mut World) {
        match (world.random.u8(..12), self.rotation) {
            (0..=2, Rotation::Kubelet) => self.rotate_as_kubelet(world),
            (0..=2, _) => self.rotate_as_logrotate(world),
            (3, Rotation::Kubelet) => self.restart(world),
            _ => {
                (0..world.random.usize(..4)).for_each(|_| self.compose(world));
                let length = world.random.usize(..=self.unwritten.len());
                self.write(length, world);
            }
        }
    }

    pub fn finish(&mut self, world: &mut World) {
        self.write(self.unwritten.len(), world);
    }

    fn compose(&mut self, world: &mut World) {
        let (number, shape) = (world.next_event, world.random.u8(..20));
        world.next_event += 1;
        let mut text = match shape {
            0..=3 => klog(&format!(
                "Trace[1]: begin {number} (total time: 1ms):\nTrace[1]: step\nTrace[1]: end {number}. [1ms] END"
            )),
            4..=6 => klog(&format!("begin {number} {{\n  more\n}}. end {number}.")),
            7 => klog(&format!("begin {number} {} end {number}.", "long ".repeat(14_000))),
            _ => klog(&format!("begin {number} end {number}.")),
        };
        if self.rotation == Rotation::Kubelet {
            let split = |line: &str| {
                let (first, second) = line.split_at(world.random.usize(..line.len()));
                if first.len() % 2 == 0 {
                    frame('F', line)
                } else {
                    frame('P', first) + &frame('F', second)
                }
            };
            text = text.lines().map(split).collect();
        }
        self.unwritten.extend(text.bytes().map(|byte| (byte, None)));
        self.unwritten.back_mut().unwrap().1 = Some(format!("{number}-{number}"));
    }

    fn write(&mut self, length: usize, world: &mut World) {
        let (bytes, events): (Vec<_>, Vec<_>) = self.unwritten.drain(..length).unzip();
        self.file.write_all(&bytes).unwrap();
        self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
        world.finished.extend(events.into_iter().flatten());
    }

    fn finish_line(&mut self, world: &mut World) {
        if self.is_mid_line {
            self.write(
                self.unwritten.iter().position(|(byte, _)| *byte == b'\n').unwrap() + 1,
                world,
            );
        }
    }

    /// The writer goes on in the renamed file until it is told to reopen, and at times after that.
    fn reopen(&mut self, world: &mut World) {
        world.interleave();
        let mut new = open_to_append(&self.path);
        world.interleave();
        self.finish_line(world);
        if world.random.bool() {
            self.finish(world);
            // First lines repeat from file to file.
            new.write_all(frame('F', &"banner ".repeat(50)).as_bytes()).unwrap();
            world.interleave();
            self.compose(world);
            self.finish(world);
        }
        self.file = new;
    }

    fn rotate_as_kubelet(&mut self, world: &mut World) {
        while self.rotated.len() > 2 {
            delete(&[self.rotated.pop_front().unwrap()], world);
        }
        for path in
            self.rotated.iter_mut().filter(|path| path.extension().is_some_and(|it| it != "gz"))
        {
            compress(path, || world.interleave());
            *path = with_suffix(path, ".gz");
        }
        self.serial += 1;
        let rotated = rotated_name(&self.path, self.serial);
        fs::rename(&self.path, &rotated).unwrap();
        if world.random.u8(..5) == 0 {
            world.interleave();
            return fs::rename(&rotated, &self.path).unwrap();
        }
        self.rotated.push_back(rotated);
        self.reopen(world);
    }

    fn rotate_as_logrotate(&mut self, world: &mut World) {
        // A line may be split by a rotation, but does not outlive the file that it began in.
        if self.serial % 2 == 1 {
            self.finish_line(world);
        }
        self.serial += 1;
        let numbered =
            |number: usize, suffix| with_suffix(&self.path, &format!(".{number}{suffix}"));
        if numbered(3, ".gz").exists() {
            delete(&[numbered(3, ".gz")], world);
        }
        if numbered(1, "").exists() {
            compress(&numbered(1, ""), || world.interleave());
        }
        for number in [2, 1].into_iter().filter(|&number| numbered(number, ".gz").exists()) {
            fs::rename(numbered(number, ".gz"), numbered(number + 1, ".gz")).unwrap();
            world.interleave();
        }
        if self.rotation == Rotation::Create {
            fs::rename(&self.path, numbered(1, "")).unwrap();
            return self.reopen(world);
        }
        let (content, copy) = (fs::read(&self.path).unwrap(), numbered(1, ""));
        let (first, second) = content.split_at(world.random.usize(..=content.len()));
        for part in [first, second] {
            append(&copy, part);
            world.interleave();
        }
        self.file.set_len(0).unwrap();
    }

    /// The container starts again, and sometimes its pod is replaced.
    fn restart(&mut self, world: &mut World) {
        self.finish(world);
        self.serial += 1;
        let old: Vec<_> = self.rotated.drain(..).chain([self.path.clone()]).collect();
        if world.random.bool() {
            delete(&old, world);
            fs::remove_dir(self.path.parent().unwrap()).ok();
            world.interleave();
        }
        self.path.set_file_name(format!("{}.log", self.serial));
        self.file = open_to_append(&self.path);
    }
}

/// Nobody can read a file that is deleted before it is opened, so the exporter looks first. It must
/// then still read and save it before its next crash.
fn delete(paths: &[PathBuf], world: &mut World) {
    world.exporter.look();
    paths.iter().for_each(|path| fs::remove_file(path).unwrap());
    world.scrape();
}
