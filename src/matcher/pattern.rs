//! Patterns such as `*dial tcp <target>: connect: connection refused`.
//!
//! A pattern is cut at its wildcards into runs. Each run is taken at the first place where it
//! fits and is never reconsidered, so matching takes linear time.

use std::ops::Range;

use memchr::memchr3;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;

use super::sieve::Literal;
use super::spec;
use super::subject::{Names, Slot};

const LONGEST_PATTERN: usize = 1024;
const LONGEST_WORD: usize = 1024;
const LARGEST_REGEX: usize = 256 * 1024;

/// Receives each capture as a range of the text.
pub type Capture<'a> = &'a mut dyn FnMut(Slot, Range<usize>);

#[derive(Debug)]
pub enum Pattern {
    Runs(Vec<Run>),
    Regex {
        regex: Regex,
        groups: Vec<(usize, Slot)>,
    },
}

#[derive(Debug, Default)]
pub struct Run {
    /// All but a pattern's first run follow a wildcard.
    wildcard: Option<Wildcard>,
    pieces: Vec<Piece>,
}

#[derive(Debug)]
struct Wildcard {
    slot: Option<Slot>,
    /// For the run's first piece.
    finder: Option<Box<Finder<'static>>>,
}

#[derive(Debug)]
enum Piece {
    Text(Vec<u8>),
    Word(Option<Slot>),
    End,
}

impl Pattern {
    pub fn compile(spec: &spec::Pattern, names: &mut Names) -> Result<Self, String> {
        let (spec::Pattern::Text(source) | spec::Pattern::Regex(source)) = spec;
        if source.len() > LONGEST_PATTERN {
            return Err(format!(
                "the pattern is too large: at most {LONGEST_PATTERN} bytes"
            ));
        }
        if let spec::Pattern::Text(_) = spec {
            return parse(source, names).map(Self::Runs);
        }
        let mut builder = RegexBuilder::new(source);
        let regex = builder
            .unicode(false)
            .size_limit(LARGEST_REGEX)
            .dfa_size_limit(LARGEST_REGEX)
            .build();
        let regex = regex.map_err(|error| error.to_string())?;
        let named = regex
            .capture_names()
            .enumerate()
            .filter_map(|(group, name)| Some((group, name?)));
        let groups = named
            .map(|(group, name)| Ok((group, names.capture(name)?)))
            .collect::<Result<_, String>>()?;
        Ok(Self::Regex { regex, groups })
    }

    /// The captures that it sets.
    pub fn slots(&self) -> Vec<Slot> {
        let of_run = |run: &Run| {
            let words = run.pieces.iter().filter_map(|piece| {
                if let Piece::Word(slot) = piece {
                    *slot
                } else {
                    None
                }
            });
            words
                .chain(run.wildcard.as_ref().and_then(|wildcard| wildcard.slot))
                .collect::<Vec<_>>()
        };
        match self {
            Self::Runs(runs) => runs.iter().flat_map(of_run).collect(),
            Self::Regex { groups, .. } => groups.iter().map(|&(_, slot)| slot).collect(),
        }
    }

    /// Literals of which every matching text has at least one.
    pub fn literals(&self, is_message: bool) -> Option<Vec<Literal>> {
        match self {
            Self::Runs(runs) => {
                let pieces = runs.iter().flat_map(|run| {
                    run.pieces
                        .iter()
                        .map(|piece| (run.wildcard.is_none(), piece))
                });
                let literals = pieces
                    .enumerate()
                    .filter_map(|(at, (is_first_run, piece))| match piece {
                        Piece::Text(text) => {
                            Literal::within(text, is_message && is_first_run && at == 0)
                        }
                        _ => None,
                    });
                literals
                    .max_by_key(Literal::strength)
                    .map(|literal| vec![literal])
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

    /// May report captures even if it then fails.
    #[inline]
    pub fn matches(&self, text: &[u8], capture: Capture) -> bool {
        match self {
            Self::Runs(runs) => runs
                .iter()
                .try_fold(0, |at, run| run.find(text, at, capture))
                .is_some(),
            Self::Regex { regex, groups } if groups.is_empty() => regex.is_match(text),
            Self::Regex { regex, groups } => regex.captures(text).is_some_and(|found| {
                groups.iter().for_each(|&(group, slot)| {
                    capture(slot, found.get(group).map_or(0..0, |it| it.range()))
                });
                true
            }),
        }
    }
}

impl Run {
    /// Where the run ends, at the first place from `from` on where it fits.
    #[inline]
    fn find(&self, text: &[u8], from: usize, capture: Capture) -> Option<usize> {
        let Some(wildcard) = &self.wildcard else {
            return fit(&self.pieces, text, from, capture);
        };
        let (mut start, mut end) = (text.len(), text.len());
        if let Some(finder) = &wildcard.finder {
            start = from;
            end = loop {
                start += finder.find(&text[start..])?;
                match fit(
                    &self.pieces[1..],
                    text,
                    start + finder.needle().len(),
                    capture,
                ) {
                    Some(end) => break end,
                    None => start += 1,
                }
            };
        }
        if let Some(slot) = wildcard.slot {
            capture(slot, from..start);
        }
        Some(end)
    }
}

#[inline]
fn fit(pieces: &[Piece], text: &[u8], mut at: usize, capture: Capture) -> Option<usize> {
    for (index, piece) in pieces.iter().enumerate() {
        let rest = &text[at..];
        match piece {
            // The first byte settles most comparisons without a call.
            Piece::Text(expected)
                if rest.first() == expected.first() && rest.starts_with(expected) =>
            {
                at += expected.len()
            }
            Piece::End if rest.trim_ascii().is_empty() => {}
            Piece::Text(_) | Piece::End => return None,
            Piece::Word(slot) => {
                let next = if let Some(Piece::Text(next)) = pieces.get(index + 1) {
                    &next[..]
                } else {
                    b""
                };
                let length = word_length(rest, next)?;
                slot.inspect(|&slot| capture(slot, at..at + length));
                at += length;
            }
        }
    }
    Some(at)
}

/// A word ends where `next` first follows, and at the latest before a space or a newline.
#[inline]
fn word_length(text: &[u8], next: &[u8]) -> Option<usize> {
    let longest = &text[..text.len().min(LONGEST_WORD)];
    let mut end = 0;
    while let Some(found) = memchr3(
        b' ',
        b'\n',
        next.first().copied().unwrap_or(b' '),
        &longest[end..],
    ) {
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

fn parse(source: &str, names: &mut Names) -> Result<Vec<Run>, String> {
    let (mut runs, mut run) = (Vec::new(), Run::default());
    let mut rest = source;
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let mut name = match letter {
            '*' => "*",
            '<' => {
                let (name, after) = rest
                    .split_once('>')
                    .ok_or("a < is never closed; write \\< for the character")?;
                rest = after;
                name
            }
            '$' if rest.is_empty() => {
                run.pieces.push(Piece::End);
                break;
            }
            '\\' => {
                let escaped = rest
                    .chars()
                    .next()
                    .filter(|it| "*<$\\".contains(*it))
                    .ok_or("a backslash goes before * < $ or \\")?;
                rest = &rest[1..];
                run.push_letter(escaped);
                continue;
            }
            _ => {
                run.push_letter(letter);
                continue;
            }
        };
        if matches!(run.pieces.last(), Some(Piece::Word(_)))
            || (run.pieces.is_empty() && run.wildcard.is_some())
        {
            return Err("there must be text between two wildcards or captures".to_owned());
        }
        let is_wildcard = name.strip_suffix('*').inspect(|bare| name = bare).is_some();
        let slot = if matches!(name, "" | "_") {
            None
        } else {
            Some(names.capture(name)?)
        };
        if is_wildcard {
            runs.push(std::mem::replace(
                &mut run,
                Run {
                    wildcard: Some(Wildcard { slot, finder: None }),
                    pieces: Vec::new(),
                },
            ));
        } else {
            run.pieces.push(Piece::Word(slot));
        }
    }
    runs.push(run);
    runs.retain(|run| run.wildcard.is_some() || !run.pieces.is_empty());
    for run in &mut runs {
        if let (Some(wildcard), Some(Piece::Text(text))) = (&mut run.wildcard, run.pieces.first()) {
            wildcard.finder = Some(Box::new(Finder::new(text).into_owned()));
        }
    }
    Ok(runs)
}

impl Run {
    fn push_letter(&mut self, letter: char) {
        let mut buffer = [0; 4];
        let bytes = letter.encode_utf8(&mut buffer).as_bytes();
        match self.pieces.last_mut() {
            Some(Piece::Text(text)) => text.extend_from_slice(bytes),
            _ => self.pieces.push(Piece::Text(bytes.to_vec())),
        }
    }
}
