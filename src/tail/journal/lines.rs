//! Frames messages as a container runtime would, so that nothing downstream knows of journald.

use std::io::Write;

use jiff::Timestamp;

use super::entry::Message;

const BLOCK_SIZE: usize = 32 << 10;
const MICROS: u64 = 1_000_000;

#[derive(Default)]
pub struct Lines {
    block: Vec<u8>,
    /// The second that `prefix` spells.
    second: Option<u64>,
    prefix: Vec<u8>,
}

impl Lines {
    /// Returns the number of bytes that the message came to.
    pub fn push(&mut self, realtime: u64, message: &Message, sink: &mut dyn FnMut(&[u8])) -> usize {
        self.set_time(realtime);
        let text = message.text.strip_suffix(b"\n").unwrap_or(&message.text);
        let (mut start, mut written) = (0, 0);
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let continues = message.cut && end == text.len();
            let before = self.block.len();
            self.block.extend_from_slice(&self.prefix);
            self.block.extend_from_slice(if continues { b" stderr P " } else { b" stderr F " });
            self.block.extend_from_slice(&text[start..end]);
            self.block.push(b'\n');
            written += self.block.len() - before;
            start = end + 1;
            if self.block.len() >= BLOCK_SIZE {
                self.flush(sink);
            }
        }
        written
    }

    pub fn flush(&mut self, sink: &mut dyn FnMut(&[u8])) {
        if !self.block.is_empty() {
            sink(&self.block);
            self.block.clear();
        }
    }

    fn set_time(&mut self, realtime: u64) {
        let (second, mut fraction) = (realtime / MICROS, realtime % MICROS);
        if self.second.replace(second) != self.second {
            let time = Timestamp::from_second(second as i64).expect("entries have valid times");
            self.prefix.clear();
            write!(self.prefix, "{time:.9}").expect("a vector takes any write");
        }
        for digit in self.prefix.iter_mut().rev().skip("000Z".len()).take(6) {
            *digit = b'0' + (fraction % 10) as u8;
            fraction /= 10;
        }
    }
}
