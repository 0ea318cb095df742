//! Splits a log whose newlines and padding became single spaces, as when copied from a web page.

use std::sync::LazyLock;

use memchr::memchr_iter;
use memchr::memmem::Finder;

use super::fields::nested_length;
use super::head::{Format, Head, PID_AT, PID_WIDTH};

/// Where the next record starts, if `line` shows that it was collapsed.
///
/// A line as its component wrote it is never split, so text that it quotes stays text.
#[inline]
pub fn next_record(line: &[u8], head: Head) -> Option<(usize, Head)> {
    match head.format {
        Format::Klog if lost_padding(line) => memchr_iter(b' ', line).find_map(|space| {
            let rest = &line[space + 1..];
            let may_start =
                rest.starts_with(b"{\"level\":\"") || (lost_padding(rest) && rest[0] != b'{');
            let head = may_start.then(|| Head::parse(rest)).flatten()?;
            matches!(head.format, Format::Klog | Format::Json).then_some((space + 1, head))
        }),
        Format::Json => {
            let rest = after_object(line)?;
            Some((line.len() - rest.len(), Head::parse(rest)?))
        }
        _ => None,
    }
}

/// Whether `line` has the signs of a collapsed one.
#[inline]
pub fn may_be(line: &[u8], head: Head) -> bool {
    match head.format {
        Format::Klog => lost_padding(line),
        Format::Json => after_object(line).is_some(),
        _ => false,
    }
}

fn after_object(line: &[u8]) -> Option<&[u8]> {
    static OBJECT_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("} "));
    OBJECT_END.find(line)?;
    Some(line[nested_length(line)..].trim_ascii_start()).filter(|rest| !rest.is_empty())
}

/// A process id that fills its columns has no padding to lose.
#[inline]
fn lost_padding(line: &[u8]) -> bool {
    line.get(PID_AT..PID_AT + PID_WIDTH)
        .is_some_and(|pid| pid[0].is_ascii_digit() && pid.contains(&b' '))
}

/// Where the last record of a collapsed line starts, if it has several.
pub fn last_record(line: &[u8], mut head: Head) -> Option<usize> {
    let mut start = 0;
    while let Some((length, next)) = next_record(&line[start..], head) {
        (start, head) = (start + length, next);
    }
    (start > 0).then_some(start)
}
