//! Patterns such as `*dial tcp <target>: connect: connection refused`.
//!
//! A pattern is cut at its wildcards into runs. Each run is taken at the first place where it
//! fits and is never reconsidered, so matching takes linear time.

mod parse;

use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr2, memchr3};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;

use super::sieve::{Literal, Start};
use super::spec;
use super::subject::{Names, Slot};

const LONGEST_PATTERN: usize = 1024;
const LONGEST_WORD: usize = 1024;
const LARGEST_REGEX: usize = 256 * 1024;

pub type Captures = Vec<(Slot, Range<usize>)>;

#[derive(Debug)]
pub enum Pattern {
    /// The pieces before the first wildcard, and the runs from there on.
    Runs(Vec<Piece>, Vec<Run>),
    Regex {
        regex: Regex,
        groups: Vec<(usize, Slot)>,
    },
}

/// A wildcard and what follows it, up to the next.
#[derive(Debug)]
pub struct Run {
    slot: Option<Slot>,
    until: Until,
    rest: Vec<Piece>,
}

/// What ends a wildcard.
#[derive(Debug)]
enum Until {
    Text(Box<Finder<'static>>),
    /// Text that must also end the subject, and so need not be searched for.
    Suffix(Vec<u8>),
    End,
}

#[derive(Debug)]
pub enum Piece {
    Text(Vec<u8>),
    /// A word, the text after it if there is any, and where that has its first space.
    Word {
        slot: Option<Slot>,
        next: Vec<u8>,
        space: Option<usize>,
    },
    End,
}

impl Piece {
    fn text(&self) -> &[u8] {
        match self {
            Self::Text(text) | Self::Word { next: text, .. } => text,
            Self::End => b"",
        }
    }
}

impl Pattern {
    pub fn compile(spec: &spec::Pattern, names: &mut Names) -> Result<Self, String> {
        let (spec::Pattern::Text(source) | spec::Pattern::Regex(source)) = spec;
        if source.len() > LONGEST_PATTERN {
            return Err(format!("the pattern is too large: at most {LONGEST_PATTERN} bytes"));
        }
        if let spec::Pattern::Text(_) = spec {
            return parse::parse(source, names);
        }
        let mut builder = RegexBuilder::new(source);
        let regex =
            builder.unicode(false).size_limit(LARGEST_REGEX).dfa_size_limit(LARGEST_REGEX).build();
        let regex = regex.map_err(|error| error.to_string())?;
        let named =
            regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)));
        let groups = named
            .map(|(group, name)| Ok((group, names.capture(name)?)))
            .collect::<Result<_, String>>()?;
        Ok(Self::Regex { regex, groups })
    }

    /// The captures that it sets.
    pub fn slots(&self) -> Vec<Slot> {
        match self {
            Self::Runs(first, runs) => {
                let pieces = first.iter().chain(runs.iter().flat_map(|run| &run.rest));
                let words = pieces.filter_map(|piece| {
                    if let Piece::Word { slot, .. } = piece { *slot } else { None }
                });
                words.chain(runs.iter().filter_map(|run| run.slot)).collect()
            }
            Self::Regex { groups, .. } => groups.iter().map(|&(_, slot)| slot).collect(),
        }
    }

    fn opening(&self) -> &[u8] {
        match self {
            Self::Runs(first, _) if matches!(first[..], [Piece::Text(_), ..]) => first[0].text(),
            _ => b"",
        }
    }

    /// What every matching text starts with.
    pub fn start(&self) -> Start {
        Start::new(self.opening())
    }

    /// Literals of which every matching text has at least one.
    pub fn literals(&self, is_message: bool) -> Option<Vec<Literal>> {
        match self {
            Self::Runs(first, runs) => {
                let pieces =
                    first.iter().chain(runs.iter().flat_map(|run| &run.rest)).map(Piece::text);
                let ends = runs.iter().map(|run| match &run.until {
                    Until::Text(finder) => finder.needle(),
                    Until::Suffix(text) => text,
                    Until::End => b"",
                });
                let anywhere = pieces.chain(ends).filter_map(|text| Literal::within(text, false));
                let best = anywhere
                    .chain(Literal::within(self.opening(), is_message))
                    .max_by_key(Literal::strength);
                best.map(|literal| vec![literal])
            }
            Self::Regex { regex, .. } => {
                let parsed = regex_syntax::ParserBuilder::new()
                    .unicode(false)
                    .utf8(false)
                    .build()
                    .parse(regex.as_str());
                let prefixes = Extractor::new().limit_total(16).extract(&parsed.ok()?);
                prefixes
                    .literals()?
                    .iter()
                    .map(|prefix| Literal::within(prefix.as_bytes(), false))
                    .collect()
            }
        }
    }

    /// Matches `text[from..]`. It may add captures even if it then fails.
    #[inline(always)]
    pub fn matches(&self, text: &[u8], from: usize, captures: &mut Captures) -> bool {
        match self {
            Self::Runs(first, runs) => {
                let mut end = fit(first, text, from, captures);
                for run in runs {
                    let Some(at) = end else { break };
                    end = run.find(text, at, captures);
                }
                end.is_some()
            }
            Self::Regex { regex, groups } => match_regex(regex, groups, text, from, captures),
        }
    }
}

#[cold]
#[inline(never)]
fn match_regex(
    regex: &Regex,
    groups: &[(usize, Slot)],
    text: &[u8],
    from: usize,
    captures: &mut Captures,
) -> bool {
    if groups.is_empty() {
        return regex.is_match(&text[from..]);
    }
    regex.captures(&text[from..]).is_some_and(|found| {
        let range = |group| found.get(group).map_or(0..0, |it| from + it.start()..from + it.end());
        captures.extend(groups.iter().map(|&(group, slot)| (slot, range(group))));
        true
    })
}

impl Run {
    /// Where the run ends, at the first place from `from` on where it fits.
    #[inline(always)]
    fn find(&self, text: &[u8], from: usize, captures: &mut Captures) -> Option<usize> {
        let (start, end) = match &self.until {
            Until::End => (text.len(), text.len()),
            Until::Suffix(suffix) => {
                let before = text[from..].trim_ascii_end();
                (before.last() == suffix.last()).then_some(())?;
                (from + before.strip_suffix(&suffix[..])?.len(), text.len())
            }
            Until::Text(finder) => {
                let (mut start, set) = (from, captures.len());
                loop {
                    start += finder.find(&text[start..])?;
                    if let Some(end) =
                        fit(&self.rest, text, start + finder.needle().len(), captures)
                    {
                        break (start, end);
                    }
                    captures.truncate(set);
                    start += 1;
                }
            }
        };
        if let Some(slot) = self.slot {
            captures.push((slot, from..start));
        }
        Some(end)
    }
}

#[inline(always)]
fn fit(pieces: &[Piece], text: &[u8], mut at: usize, captures: &mut Captures) -> Option<usize> {
    for piece in pieces {
        let rest = &text[at..];
        match piece {
            Piece::Text(expected) if rest.starts_with(expected) => at += expected.len(),
            Piece::End if rest.trim_ascii_start().is_empty() => {}
            Piece::Text(_) | Piece::End => return None,
            Piece::Word { slot, next, space } => {
                let length = word_length(rest, next, *space)?;
                if let Some(slot) = slot {
                    captures.push((*slot, at..at + length));
                }
                at += length + next.len();
            }
        }
    }
    Some(at)
}

/// A word ends where `next` first follows, and at the latest before a space or a newline.
#[inline(always)]
fn word_length(text: &[u8], next: &[u8], space: Option<usize>) -> Option<usize> {
    let longest = &text[..text.len().min(LONGEST_WORD)];
    // If `next` has a space, the first space in the text must be that one.
    if let Some(space) = space {
        let end = memchr2(b' ', b'\n', longest)?.checked_sub(space).filter(|&end| end > 0)?;
        return text[end..].starts_with(next).then_some(end);
    }
    let mut end = 0;
    while let Some(found) =
        memchr3(b' ', b'\n', next.first().copied().unwrap_or(b' '), &longest[end..])
    {
        end += found;
        if end > 0 && text[end..].starts_with(next) {
            return Some(end);
        }
        if matches!(text[end], b' ' | b'\n') {
            return None;
        }
        end += 1;
    }
    (next.is_empty() && !text.is_empty()).then_some(longest.len())
}
