//! Cuts the bytes of one log, which may span rotated files, into lines.

use std::mem::take;
use std::time::Duration;

use memchr::{memchr, memchr_iter};
use serde::{Deserialize, Serialize};

use super::clipped::Clipped;
use super::joiner::Preview;
use super::unwrap::{self, Unwrapper};
use super::{Counted, Output, Record, frame};
use crate::tail::{Block, FileId};

/// A record is one write, so lines that it promised and that are this late may never come.
const RECORD_PATIENCE: Duration = Duration::from_secs(1);
const LINE_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decoder {
    /// At most one for each file, because a renamed file can still be written to.
    fragments: Vec<Fragment>,
    unwrapper: Unwrapper,
    #[serde(skip)]
    lines: u64,
}

/// A line that has no newline yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Fragment {
    file: FileId,
    text: Clipped,
    starts_file: bool,
    #[serde(skip)]
    was_shown: bool,
    preview: Option<Preview>,
}

impl Decoder {
    /// The number of lines ended so far.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    /// Whether `text` is recognisably the start of a line of this log, and not the rest of one.
    pub fn starts_line(&self, text: &[u8]) -> bool {
        self.unwrapper.starts_line(text)
    }

    pub fn feed(&mut self, block: &Block, output: &mut Output) {
        if block.starts_file {
            self.fragments.push(Fragment {
                file: block.file,
                starts_file: true,
                ..Fragment::default()
            });
        }
        // No line inside a piece can then be over the limit.
        for piece in block.bytes.chunks(output.limit) {
            self.feed_piece(block.file, piece, output);
        }
    }

    fn feed_piece(&mut self, file: FileId, mut bytes: &[u8], output: &mut Output) {
        if let Some(mut fragment) = self.take_fragment(file) {
            let newline = memchr(b'\n', bytes);
            self.extend(&mut fragment, &bytes[..newline.unwrap_or(bytes.len())], output);
            let Some(newline) = newline else {
                return self.fragments.push(fragment);
            };
            self.end_line(fragment, output);
            bytes = &bytes[newline + 1..];
        }
        let (mut start, before) = (0, self.lines);
        for newline in memchr_iter(b'\n', bytes) {
            self.lines += 1;
            self.unwrapper.line(&bytes[start..newline], self.lines, output);
            start = newline + 1;
        }
        output.tally.lines += self.lines - before;
        if start < bytes.len() {
            let mut fragment = Fragment { file, ..Fragment::default() };
            self.extend(&mut fragment, &bytes[start..], output);
            self.fragments.push(fragment);
        }
    }

    /// Shows what there is no more reason to wait for, all bytes so far having been fed.
    ///
    /// `has_ended` says that the writer is gone.
    pub fn rest(&mut self, still_for: Duration, has_ended: bool, output: &mut Output) {
        if still_for < RECORD_PATIENCE {
            return self.unwrapper.joiner.show_finished(output);
        }
        self.unwrapper.joiner.show_all(output);
        if still_for < LINE_PATIENCE {
            return;
        }
        if has_ended {
            return self.finish(output);
        }
        let mut fragments = take(&mut self.fragments);
        // A runtime always ends its frames, so half of one is a write that has stalled.
        for fragment in fragments
            .iter_mut()
            .filter(|it| !it.was_shown && !frame::is_framed(it.text.unclipped()))
        {
            self.preview(fragment, output);
        }
        self.fragments = fragments;
    }

    /// No more bytes will come from this file.
    pub fn end_file(&mut self, file: FileId, output: &mut Output) {
        if let Some(fragment) = self.take_fragment(file) {
            self.end_line(fragment, output);
        }
    }

    /// No more bytes will come at all.
    pub fn finish(&mut self, output: &mut Output) {
        while let Some(file) = self.fragments.last().map(|fragment| fragment.file) {
            self.end_file(file, output);
        }
        self.unwrapper.finish(self.lines, output);
    }

    fn take_fragment(&mut self, file: FileId) -> Option<Fragment> {
        let at = self.fragments.iter().position(|fragment| fragment.file == file)?;
        Some(self.fragments.remove(at))
    }

    fn extend(&mut self, fragment: &mut Fragment, bytes: &[u8], output: &mut Output) {
        fragment.text.push(bytes, output);
        fragment.was_shown = false;
        if fragment.text.unclipped().len() > output.limit {
            self.shed_whole_records(fragment, output);
        }
    }

    /// A collapsed log is one line of any length; only its last record needs to be held.
    fn shed_whole_records(&mut self, fragment: &mut Fragment, output: &mut Output) {
        if let Some(length) = unwrap::whole_records(fragment.text.unclipped()) {
            self.unwrapper.joiner.preview = fragment.preview.take();
            self.unwrapper.line(
                fragment.text.unclipped()[..length].trim_ascii_end(),
                self.lines + 1,
                output,
            );
            fragment.text.drop_front(length);
            fragment.starts_file = false;
        }
    }

    fn end_line(&mut self, mut fragment: Fragment, output: &mut Output) {
        while fragment.starts_file
            && !self.unwrapper.starts_line(fragment.text.unclipped())
            && let Some(mut earlier) = self.fragments.pop()
        {
            earlier.text.push(fragment.text.unclipped(), output);
            fragment = earlier;
        }
        self.lines += 1;
        output.tally.lines += 1;
        self.unwrapper.joiner.preview = fragment.preview;
        self.unwrapper.line(fragment.text.clip(output), self.lines, output);
        self.unwrapper.joiner.preview = None;
    }

    /// Shows an unfinished line to a copy of the unwrapper, so that its rest can still join it.
    fn preview(&mut self, fragment: &mut Fragment, output: &mut Output) {
        self.shed_whole_records(fragment, output);
        self.unwrapper.joiner.show_all(output);
        let mut copy = self.unwrapper.clone();
        copy.joiner.preview.clone_from(&fragment.preview);
        let text = fragment.text.clip(output);
        let mut sink = |record: &Record, counted: &mut Counted| {
            (output.sink)(record, counted);
            fragment.preview = Some(Preview {
                counted: counted.clone(),
                continued: record.origin.line <= self.lines,
            });
        };
        let mut aside = Output { sink: &mut sink, limit: output.limit, tally: output.tally };
        copy.line(text, self.lines + 1, &mut aside);
        copy.joiner.show_all(&mut aside);
        fragment.was_shown = true;
    }
}
