//! Counts the warnings and errors that no rule knows, by the statement that logged them.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use memchr::memchr;
use memchr::memmem::FinderRev;

use crate::pipeline::Seen;
use crate::record::{Format, Record, Severity};
use crate::scan::reader::Place;
use crate::words::excerpt;

pub const MOST_STATEMENTS: usize = 4096;
/// Once room has run out, one newcomer in this many gets in. A common one soon does.
const ADMITTED_ONE_IN: u64 = 61;
const LONGEST_EXAMPLE: usize = 240;
/// `E0102 03:04:05.000001 `, after which come the process id and `file.go:12]`.
const KLOG_STAMP: usize = 22;

static VERBOSITY: LazyLock<FinderRev> = LazyLock::new(|| FinderRev::new(",\"v\":"));

pub struct Statement {
    pub count: u64,
    pub severity: Severity,
    pub component: String,
    pub example: String,
    pub place: Place,
}

#[derive(Default)]
pub struct Unknown {
    pub total: u64,
    /// Rare statements have been dropped, so counts may be low.
    pub is_crowded: bool,
    statements: HashMap<u64, Statement>,
}

impl Unknown {
    #[inline]
    pub fn offer(&mut self, seen: &Seen, place: Place) {
        let record = seen.record;
        // Only klog's information has a verbosity, and this finds it without reading every field.
        if record.text.starts_with(b"{\"ts\":") && VERBOSITY.rfind(record.text).is_some() {
            return;
        }
        let severity = record.severity();
        // The dispatcher follows each warning that a rule counts with this error.
        if severity < Severity::Warning || record.opening().starts_with(b"failed calling webhook ")
        {
            return;
        }
        self.total += 1;
        let key = statement(record, seen.component);
        match self.statements.get_mut(&key) {
            Some(statement) => statement.count += 1,
            None if self.is_crowded && !self.total.is_multiple_of(ADMITTED_ONE_IN) => {}
            None => self.insert(key, severity, seen, place),
        }
    }

    #[cold]
    fn insert(&mut self, key: u64, severity: Severity, seen: &Seen, place: Place) {
        if self.statements.len() >= MOST_STATEMENTS {
            let mut ranks: Vec<_> =
                self.statements.iter().map(|(key, it)| (it.count, *key)).collect();
            let median = *ranks.select_nth_unstable(MOST_STATEMENTS / 2).1;
            self.statements.retain(|key, it| (it.count, *key) > median);
            self.is_crowded = true;
        }
        let (message, mut text) = (seen.record.message(), Vec::new());
        message.decode_into(&mut text);
        if let Some(error) = seen.record.error().filter(|error| error.raw != message.raw) {
            text.truncate(text.trim_ascii_end().len());
            text.extend_from_slice(b": ");
            error.decode_into(&mut text);
        }
        let statement = Statement {
            count: 1,
            severity,
            component: seen.component.to_owned(),
            example: excerpt(&text, LONGEST_EXAMPLE),
            place,
        };
        self.statements.insert(key, statement);
    }

    pub fn commonest(&self) -> Vec<&Statement> {
        let mut statements: Vec<_> = self.statements.values().collect();
        statements.sort_by_key(|it| (std::cmp::Reverse(it.count), it.place, &it.example));
        statements
    }
}

/// A hash of the source file and line where the logger gives them, or else of the first words.
#[inline]
fn statement(record: &Record, component: &str) -> u64 {
    let caller = match record.format() {
        Format::Klog => record.text.get(KLOG_STAMP..).and_then(|rest| {
            let caller = &rest[..memchr(b']', rest)?];
            caller.rsplit(|&byte| byte == b' ').next()
        }),
        Format::Json => record.field("caller").map(|caller| caller.raw),
        _ => None,
    };
    let words = || {
        let opening = record.opening();
        let opening = &opening[..opening.len().min(40)];
        let mut parts = opening.split(|byte| byte.is_ascii_digit() || matches!(byte, b'"' | b':'));
        parts.next().unwrap_or_default()
    };
    FixedState::default().hash_one((component, caller.unwrap_or_else(words)))
}
