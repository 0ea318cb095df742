//! Chooses the year of a log whose timestamps, like klog's, have none.

use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::Offset;
use memchr::memmem;

use crate::record::{Clock, Counted, Decoder, Output, Record, Tally};
use crate::tail::Block;

/// Where a log's year came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Flag,
    Dated,
    Modified,
}

/// What the first records of a log say about its time.
#[derive(Default)]
pub struct Preview {
    lacks_year: bool,
    /// The first time that has one, in milliseconds since the epoch.
    pub dated: Option<i64>,
}

impl Basis {
    pub fn source(self) -> &'static str {
        match self {
            Self::Flag => "from --year",
            Self::Dated => "from records that have one",
            Self::Modified => "the latest that fits the file's age; --year sets another",
        }
    }
}

impl Preview {
    pub fn of(head: &[u8]) -> Self {
        let (mut preview, mut decoder) = (Self::default(), Decoder::default());
        // Any leap year will do to tell a timestamp without a year from none at all.
        let mut clock = end_of(2000);
        for piece in head.chunks(4096).map(Some).chain([None]) {
            let mut sink = |record: &Record, _: &mut Counted| {
                let time = clock.time(record);
                preview.lacks_year |= time.is_some_and(|time| time.assumed_year);
                let dated = time.filter(|time| !time.assumed_year).map(|time| time.millis);
                preview.dated = preview.dated.or(dated).or_else(|| trace_date(record));
            };
            let mut output = Output { sink: &mut sink, limit: head.len(), tally: Tally::default() };
            match piece {
                Some(bytes) => {
                    let (file, starts_file) = (0, false);
                    decoder.feed(&Block { file, starts_file, bytes }, &mut output);
                }
                None => decoder.finish(&mut output),
            }
            if preview.dated.is_some() {
                break;
            }
        }
        preview
    }

    pub fn needs_other_logs(&self) -> bool {
        self.lacks_year && self.dated.is_none()
    }

    /// `others` is a dated time from the other logs.
    pub fn clock(
        &self,
        flag: Option<i16>,
        others: Option<i64>,
        modified: Timestamp,
    ) -> (Clock, Basis) {
        match (flag, self.dated.or(others)) {
            (Some(year), _) => (end_of(year), Basis::Flag),
            (_, Some(millis)) => (Clock::near(millis), Basis::Dated),
            _ => (Clock::not_after(modified), Basis::Modified),
        }
    }
}

/// A clock allows a day for time zones, so this one reaches 31 December and no further.
fn end_of(year: i16) -> Clock {
    Clock::not_after(midnight(date(year, 12, 30)).unwrap_or_default())
}

fn midnight(day: Date) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(day.into()).ok()
}

/// A trace's header ends in `(02-Jan-2026 03:04:05.000) (total time: 1000ms):`.
fn trace_date(record: &Record) -> Option<i64> {
    let text = Some(record.opening()).filter(|text| text.starts_with(b"Trace["))?;
    let end = memmem::find(text, b") (total time: ")?;
    let started = &text[end.checked_sub("02-Jan-2026 03:04:05.000".len())?..end];
    let day = Date::strptime("%d-%b-%Y", &started[.."02-Jan-2026".len()]).ok()?;
    Some(midnight(day)?.as_millisecond())
}
