//! Names the clauses whose literals a record has, in time that hardly depends on their number.
//!
//! It reads the record as it stands in the log, before anything is parsed or unescaped. It may
//! name a clause that then fails, but never leaves out one that would match.

use aho_corasick::AhoCorasick;
use foldhash::HashMap;

use crate::record::Record;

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
    /// Not text, but as quick to check and rarer still: the severity is `fatal`.
    Fatal,
}

impl Literal {
    /// The most telling part of `text` that no format escapes.
    pub fn within(text: &[u8], opens_message: bool) -> Option<Self> {
        // Go's JSON also escapes the characters that matter in HTML.
        let mut parts =
            text.split(|byte| !matches!(byte, b' '..=b'~') || b"\"\\<>&".contains(byte));
        let opening = parts
            .clone()
            .next()
            .filter(|_| opens_message)
            .map(|part| Self::Opening(part.to_vec()));
        let literals = parts
            .by_ref()
            .map(|part| Self::Anywhere(part.to_vec()))
            .chain(opening);
        literals
            .filter(|literal| !literal.text().is_empty())
            .max_by_key(Self::strength)
    }

    fn text(&self) -> &[u8] {
        match self {
            Self::Opening(text) | Self::Anywhere(text) => text,
            Self::Fatal => b"",
        }
    }

    /// Whether looking for it adds next to nothing to the time per record.
    pub fn is_cheap(&self) -> bool {
        matches!(self, Self::Opening(_) | Self::Fatal) || self.text().len() >= WINDOW
    }

    /// Higher is better.
    pub fn strength(&self) -> (bool, bool, usize) {
        let is_telling_opening =
            matches!(self, Self::Opening(text) if text.len() >= TELLING_OPENING);
        (self.is_cheap(), is_telling_opening, self.text().len())
    }
}

struct Opening {
    bytes: u128,
    mask: u128,
    clause: usize,
}

struct Long {
    text: Vec<u8>,
    /// Where in `text` the gram that led here lies.
    gram_at: usize,
    clause: usize,
}

pub struct Sieve {
    /// By first byte.
    openings: Vec<Vec<Opening>>,
    /// Whether some gram has this hash.
    filter: Box<[bool; 1 << FILTER_BITS]>,
    longs: HashMap<u64, Vec<Long>>,
    shorts: Option<(AhoCorasick, Vec<usize>)>,
    fatal: Vec<usize>,
}

#[inline]
fn filter_index(gram: u64) -> usize {
    (gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS)) as usize
}

#[inline]
fn opening_bytes(text: &[u8]) -> u128 {
    u128::from_le_bytes(text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; OPENING];
        padded[..text.len()].copy_from_slice(text);
        padded
    }))
}

impl Sieve {
    pub fn new(literals: Vec<(Literal, usize)>) -> Self {
        let openings = (0..=u8::MAX).map(|_| Vec::new()).collect();
        let mut sieve = Self {
            openings,
            filter: Box::new([false; _]),
            longs: HashMap::default(),
            shorts: None,
            fatal: Vec::new(),
        };
        let (mut shorts, mut short_clauses) = (Vec::new(), Vec::new());
        for (literal, clause) in literals {
            match literal {
                Literal::Fatal => sieve.fatal.push(clause),
                Literal::Opening(text) => {
                    let mask = u128::MAX >> (8 * OPENING.saturating_sub(text.len()));
                    sieve.openings[usize::from(text[0])].push(Opening {
                        bytes: opening_bytes(&text),
                        mask,
                        clause,
                    });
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
        if record.is_fatal() {
            self.fatal.iter().copied().for_each(&mut report);
        }
        if let Some(&first) = opening.first() {
            let bytes = opening_bytes(opening);
            let fitting = self.openings[usize::from(first)]
                .iter()
                .filter(|it| bytes & it.mask == it.bytes);
            fitting.for_each(|it| report(it.clause));
        }
        for (index, gram) in text.as_chunks::<GRAM>().0.iter().enumerate() {
            let gram = u64::from_le_bytes(*gram);
            if self.filter[filter_index(gram)] {
                self.verify(text, gram, index * GRAM, &mut report);
            }
        }
        if let Some((automaton, clauses)) = &self.shorts {
            automaton
                .find_overlapping_iter(text)
                .for_each(|found| report(clauses[found.pattern()]));
        }
    }

    #[inline(never)]
    fn verify(&self, text: &[u8], gram: u64, at: usize, report: &mut impl FnMut(usize)) {
        for long in self.longs.get(&gram).into_iter().flatten() {
            if at
                .checked_sub(long.gram_at)
                .is_some_and(|start| text[start..].starts_with(&long.text))
            {
                report(long.clause);
            }
        }
    }
}
