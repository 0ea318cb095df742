//! Feeds each log through the pipeline, and shows a watcher what was counted, when and where.

use std::io;
use std::ops::Range;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::content::Content;
use super::remarks::{Remarks, Skip};
use super::timing::Timing;
use super::walk::{File, Log};
use super::year::{Basis, Preview};
use crate::pipeline::{Observer, Pipeline, Seen, Stream};
use crate::record::{Clock, Format, Record};
use crate::tail::{Block, Loss, Notice};

const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// When and where a record was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Since the epoch.
    pub millis: i64,
    /// Positions in the list of logs, and in that log's files.
    pub log: u32,
    pub file: u32,
    pub line: u64,
}

pub trait Watcher {
    /// Finding each record's time is not free.
    fn needs_times(&self) -> bool {
        true
    }

    fn see(&mut self, seen: &Seen, place: Place);

    /// Nobody is left to read what it writes.
    fn has_given_up(&self) -> bool {
        false
    }
}

/// What came of reading one log.
#[derive(Clone, Default)]
pub struct Outcome {
    pub files: u64,
    /// Records in a known format inside the window, and outside it.
    pub records: u64,
    pub outside: u64,
    /// The earliest and latest time inside the window.
    pub span: Option<(i64, i64)>,
    pub timing: Timing,
    pub basis: Option<Basis>,
}

pub struct Reader<'a> {
    pub pipeline: &'a mut Pipeline,
    pub remarks: &'a mut Remarks,
    pub window: Option<Range<i64>>,
    pub year: Option<i16>,
    pub shows_progress: bool,
}

/// The state of one log while it is read.
struct Pass<'a, W> {
    watcher: &'a mut W,
    window: Option<Range<i64>>,
    needs_times: bool,
    /// Until then, lines in no known format may be any text that mentions a failure.
    is_known_log: bool,
    log: u32,
    /// Each file read so far, with the number of lines before it.
    starts: Vec<(u32, u64)>,
    outcome: Outcome,
}

impl<W: Watcher> Observer for Pass<'_, W> {
    #[inline]
    fn admits(&mut self, record: &Record, clock: &mut Clock) -> bool {
        let is_recognised = record.format() != Format::Plain;
        let outcome = &mut self.outcome;
        self.is_known_log |= is_recognised;
        if self.needs_times {
            outcome.timing.advance(record, clock);
        }
        let now = outcome.timing.now;
        let is_inside = self.window.as_ref().is_none_or(|it| it.contains(&now));
        let is_new = u64::from(is_recognised && !record.again);
        if is_inside {
            outcome.records += is_new;
        } else {
            outcome.outside += is_new;
        }
        is_inside && self.is_known_log
    }

    #[inline]
    fn observe(&mut self, seen: Seen) {
        let (line, millis) = (seen.record.origin.line, self.outcome.timing.now);
        if self.outcome.timing.has_times || seen.matcher.verdict().events().next().is_some() {
            let (first, last) = self.outcome.span.unwrap_or((millis, millis));
            self.outcome.span = Some((first.min(millis), last.max(millis)));
        }
        let start = self.starts.iter().rfind(|(_, before)| *before < line);
        let (file, before) = start.copied().unwrap_or_default();
        let place = Place { millis, log: self.log, file, line: line - before };
        self.watcher.see(&seen, place);
    }
}

impl Reader<'_> {
    /// The outcomes are in the order of `logs`.
    pub fn read(&mut self, logs: &[Log], watcher: &mut impl Watcher) -> Vec<Outcome> {
        let progress = progress_bar(logs);
        let mut outcomes = vec![Outcome::default(); logs.len()];
        // Logs that may have to borrow a year go last.
        let needs_times = watcher.needs_times() || self.window.is_some();
        let mut order: Vec<_> = (0..logs.len()).collect();
        if needs_times && logs.len() > 1 {
            order.sort_by_cached_key(|&index| may_need_other_logs(&logs[index].files[0]));
        }
        let mut dated = None;
        for index in order {
            let mut pass = Pass {
                watcher,
                window: self.window.clone(),
                needs_times,
                is_known_log: logs[index].files.iter().any(File::is_surely_a_log),
                log: index as u32,
                starts: Vec::new(),
                outcome: Outcome::default(),
            };
            self.read_log(&logs[index], &mut pass, dated, &progress);
            dated = dated.max(pass.outcome.timing.dated);
            outcomes[index] = pass.outcome;
        }
        progress.finish_and_clear();
        outcomes
    }

    fn read_log(
        &mut self,
        log: &Log,
        pass: &mut Pass<impl Watcher>,
        dated: Option<i64>,
        progress: &ProgressBar,
    ) {
        let mut stream = Stream::default();
        for (index, file) in (0..).zip(&log.files) {
            let Some(content) = self.open(file, progress) else {
                continue;
            };
            if pass.needs_times && !pass.outcome.timing.has_times {
                let preview = Preview::of(&content.head);
                let (clock, basis) = preview.clock(self.year, dated, file.modified);
                (stream.clock, pass.outcome.basis) = (clock, Some(basis));
                pass.outcome.timing.now = preview.dated.unwrap_or(file.modified.as_millisecond());
            }
            // A last line without a newline ends with its file, unless the next file goes on with it.
            if let Some(&(previous, _)) = pass.starts.last()
                && stream.decoder.starts_line(&content.head)
            {
                let ended = Notice::FileEnded(previous.into());
                self.pipeline.handle_with(&log.component, &mut stream, ended, pass);
            }
            pass.starts.push((index, stream.decoder.lines()));
            let (is_gzip, mut starts_file) = (content.is_gzip, true);
            let result = content.read(|bytes| {
                let block = Block {
                    file: index.into(),
                    starts_file: std::mem::take(&mut starts_file) && !bytes.is_empty(),
                    bytes,
                };
                self.pipeline.handle_with(&log.component, &mut stream, Notice::Block(block), pass);
                if self.shows_progress
                    && progress.is_hidden()
                    && progress.elapsed() > PROGRESS_DELAY
                {
                    progress.set_draw_target(ProgressDrawTarget::stderr());
                    self.shows_progress = false;
                }
                !pass.watcher.has_given_up()
            });
            if let Err(error) = result {
                self.report_damage(file, is_gzip, &error);
                self.pipeline.handle_with(
                    &log.component,
                    &mut stream,
                    Notice::Lost(Loss::Corrupt),
                    pass,
                );
            }
        }
        self.pipeline.handle_with(&log.component, &mut stream, Notice::Ended, pass);
        if pass.is_known_log {
            self.pipeline.registry.follow(&log.component);
            pass.outcome.files = pass.starts.len() as u64;
        } else {
            for &(index, _) in &pass.starts {
                self.remarks.skip(Skip::NotALog, &log.files[index as usize].path);
            }
        }
    }

    fn open(&mut self, file: &File, progress: &ProgressBar) -> Option<Content> {
        let content = Content::open(file, progress)
            .inspect_err(|error| self.remarks.fail(&file.path, error))
            .ok()?;
        match content.archive() {
            Some(advice) if file.is_named() => self.remarks.fail(&file.path, advice),
            Some(_) => self.remarks.skip(Skip::Archive, &file.path),
            None if content.is_binary() && !file.is_surely_a_log() => {
                self.remarks.skip(Skip::NotALog, &file.path);
            }
            None if file.is_surely_a_log() && content.has_only_carriage_returns() => {
                let advice = r"its lines end in CR alone; pipe it through tr '\r' '\n'";
                self.remarks.fail(&file.path, advice);
            }
            None => return Some(content),
        }
        None
    }

    fn report_damage(&mut self, file: &File, is_gzip: bool, error: &io::Error) {
        let cause = if is_gzip && error.raw_os_error().is_none() {
            format!("its gzip data is damaged or cut short ({error})")
        } else {
            error.to_string()
        };
        let cause = format!("{cause}; only the part before that was counted");
        self.remarks.fail(&file.path, cause);
    }
}

fn may_need_other_logs(file: &File) -> bool {
    file.size.is_none()
        || Content::open(file, &ProgressBar::hidden())
            .is_ok_and(|content| Preview::of(&content.head).needs_other_logs())
}

/// Hidden until the input has proved long.
fn progress_bar(logs: &[Log]) -> ProgressBar {
    let total: Option<u64> = logs.iter().flat_map(|log| &log.files).map(|file| file.size).sum();
    let template = match total {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "{bytes} read",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style)
}
