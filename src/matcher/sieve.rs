//! Names the clauses whose literals a record has, in time that hardly depends on their number.
//!
//! It reads the record as it stands in the log, before anything is parsed or unescaped. It may
//! name a clause that then fails, but never leaves out one that would match.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;

use crate::record::{Format, Record};

/// Every `GRAM`th position is looked up, so any `WINDOW` bytes hold one whole gram.
const GRAM: usize = 8;
const WINDOW: usize = 2 * GRAM - 1;
const FILTER_BITS: u32 = 16;
/// How much of a message's start is compared.
const OPENING: usize = 16;
/// A shorter start lets too many records through to be worth preferring.
const TELLING_OPENING: usize = 5;

/// Text that every format writes unescaped.
#[derive(Clone, Debug)]
pub enum Literal {
    /// The message starts with it.
    Opening(Vec<u8>),
    Anywhere(Vec<u8>),
    /// Not text, but as quick to check and as rare: the severity is `fatal` or `none`.
    RareSeverity,
}

impl Literal {
    /// The most telling part of `text` that no format escapes.
    pub fn within(text: &[u8], opens_message: bool) -> Option<Self> {
        // Go's JSON also escapes the characters that matter in HTML.
        let mut parts =
            text.split(|byte| !matches!(byte, b' '..=b'~') || b"\"\\<>&".contains(byte));
        let opening =
            parts.clone().next().filter(|_| opens_message).map(|part| Self::Opening(part.to_vec()));
        let literals = parts.by_ref().map(|part| Self::Anywhere(part.to_vec())).chain(opening);
        literals.filter(|literal| !literal.text().is_empty()).max_by_key(Self::strength)
    }

    fn text(&self) -> &[u8] {
        match self {
            Self::Opening(text) | Self::Anywhere(text) => text,
            Self::RareSeverity => b"",
        }
    }

    /// Whether looking for it adds next to nothing to the time per record.
    pub fn is_cheap(&self) -> bool {
        matches!(self, Self::Opening(_) | Self::RareSeverity) || self.text().len() >= WINDOW
    }

    /// Higher is better.
    pub fn strength(&self) -> (bool, bool, usize) {
        let is_telling_opening =
            matches!(self, Self::Opening(text) if text.len() >= TELLING_OPENING);
        (self.is_cheap(), is_telling_opening, self.text().len())
    }
}

/// Up to 16 first bytes, to be compared in one step.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    bytes: u128,
    mask: u128,
}

impl Start {
    pub fn new(text: &[u8]) -> Self {
        let unused_bits = 8 * OPENING.saturating_sub(text.len()) as u32;
        Self { bytes: Self::of(text), mask: u128::MAX.unbounded_shr(unused_bits) }
    }

    #[inline]
    pub fn of(text: &[u8]) -> u128 {
        match text.first_chunk() {
            Some(bytes) => u128::from_le_bytes(*bytes),
            None => text.iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
        }
    }

    #[inline]
    pub fn admits(self, start: u128) -> bool {
        start & self.mask == self.bytes
    }
}

struct Long {
    text: Vec<u8>,
    /// Where in `text` the gram that led here lies.
    gram_at: usize,
    clause: usize,
}

pub struct Sieve {
    /// By first byte.
    openings: Vec<Vec<(Start, usize)>>,
    /// Whether some gram has this hash.
    filter: Box<[bool; 1 << FILTER_BITS]>,
    longs: HashMap<u64, Vec<Long>>,
    shorts: Option<(AhoCorasick, Vec<usize>)>,
    rare_severity: Vec<usize>,
}

#[inline]
fn filter_index(gram: u64) -> usize {
    (gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS)) as usize
}

impl Sieve {
    pub fn new(literals: Vec<(Literal, usize)>) -> Self {
        let openings = (0..=u8::MAX).map(|_| Vec::new()).collect();
        let mut sieve = Self {
            openings,
            filter: Box::new([false; _]),
            longs: HashMap::default(),
            shorts: None,
            rare_severity: Vec::new(),
        };
        let (mut shorts, mut short_clauses) = (Vec::new(), Vec::new());
        for (literal, clause) in literals {
            match literal {
                Literal::RareSeverity => sieve.rare_severity.push(clause),
                Literal::Opening(text) => {
                    sieve.openings[usize::from(text[0])].push((Start::new(&text), clause))
                }
                Literal::Anywhere(text) if text.len() >= WINDOW => {
                    // Messages tend to begin alike and end differently.
                    for (gram_at, gram) in
                        text.array_windows().enumerate().skip(text.len() - WINDOW)
                    {
                        let gram = u64::from_le_bytes(*gram);
                        sieve.filter[filter_index(gram)] = true;
                        sieve.longs.entry(gram).or_default().push(Long {
                            text: text.clone(),
                            gram_at,
                            clause,
                        });
                    }
                }
                Literal::Anywhere(text) => {
                    shorts.push(text);
                    short_clauses.push(clause);
                }
            }
        }
        if !shorts.is_empty() {
            let automaton = AhoCorasick::new(shorts).expect("only billions of states make it fail");
            sieve.shorts = Some((automaton, short_clauses));
        }
        sieve
    }

    /// Reports clauses in no order, and some more than once.
    #[inline]
    pub fn sift(&self, record: &Record, mut report: impl FnMut(usize)) {
        let (text, opening) = (record.text, record.opening());
        if record.is_fatal() || record.format() == Format::Plain {
            self.rare_severity.iter().copied().for_each(&mut report);
        }
        if let Some(&first) = opening.first() {
            let start = Start::of(opening);
            let fitting =
                self.openings[usize::from(first)].iter().filter(|(it, _)| it.admits(start));
            fitting.for_each(|&(_, clause)| report(clause));
        }
        let is_listed = |gram: &[u8; GRAM]| self.filter[filter_index(u64::from_le_bytes(*gram))];
        let grams = text.as_chunks::<GRAM>().0;
        // Hits are rare, so four grams share a branch.
        let (fours, remainder) = grams.as_chunks::<4>();
        let last_four = grams.last_chunk::<4>().map_or(remainder, |four| four);
        for (index, four) in fours.iter().enumerate() {
            if four.iter().fold(false, |any, gram| any | is_listed(gram)) {
                self.verify(text, 4 * index..4 * index + 4, &mut report);
            }
        }
        if last_four.iter().fold(false, |any, gram| any | is_listed(gram)) {
            self.verify(text, 4 * fours.len()..grams.len(), &mut report);
        }
        if let Some((automaton, clauses)) = &self.shorts {
            automaton
                .find_overlapping_iter(text)
                .for_each(|found| report(clauses[found.pattern()]));
        }
    }

    #[inline(never)]
    fn verify(&self, text: &[u8], grams: Range<usize>, report: &mut impl FnMut(usize)) {
        for (index, gram) in grams.clone().zip(&text.as_chunks::<GRAM>().0[grams]) {
            let gram = u64::from_le_bytes(*gram);
            let Some(longs) =
                self.filter[filter_index(gram)].then(|| self.longs.get(&gram)).flatten()
            else {
                continue;
            };
            for long in longs {
                let found = (index * GRAM)
                    .checked_sub(long.gram_at)
                    .and_then(|start| text[start..].get(..long.text.len()));
                if found.is_some_and(|found| found[0] == long.text[0] && found == long.text) {
                    report(long.clause);
                }
            }
        }
    }
}
