//! Names the clauses whose literals a record has, in time that hardly depends on their number.
//!
//! It reads the record as it stands in the log, before anything is parsed or unescaped. It may
//! name a clause that then fails, but never leaves out one that would match.

use aho_corasick::AhoCorasick;

use crate::record::{Format, Record};

/// Every `GRAM`th position is looked up, so any `WINDOW` bytes hold one whole gram.
const GRAM: usize = 8;
const WINDOW: usize = 2 * GRAM - 1;
const FILTER_BITS: u32 = 16;
const BUCKET_BITS: u32 = 10;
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

    /// Whether it is cheap, and also long enough to be rare.
    pub fn is_telling(&self) -> bool {
        self.is_cheap() && !matches!(self, Self::Opening(text) if text.len() < TELLING_OPENING)
    }

    /// Higher is better.
    pub fn strength(&self) -> (bool, bool, usize) {
        (self.is_cheap(), self.is_telling() && matches!(self, Self::Opening(_)), self.text().len())
    }
}

/// Up to 16 first bytes, to be compared in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Start {
    bytes: u128,
    mask: u128,
}

impl Start {
    pub fn new(text: &[u8]) -> Self {
        let unused_bits = 8 * OPENING.saturating_sub(text.len()) as u32;
        Self { bytes: Self::of(text, 0), mask: u128::MAX.unbounded_shr(unused_bits) }
    }

    /// The start of `text[from..]`.
    #[inline(always)]
    pub fn of(text: &[u8], from: usize) -> u128 {
        match (text[from..].first_chunk(), text.last_chunk()) {
            (Some(bytes), _) => u128::from_le_bytes(*bytes),
            (None, Some(bytes)) => {
                u128::from_le_bytes(*bytes).unbounded_shr(8 * (from + OPENING - text.len()) as u32)
            }
            (None, None) => {
                text[from..].iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte))
            }
        }
    }

    /// The `first_bit` of each byte that it may start with.
    pub fn first_bits(self) -> u64 {
        if self.mask == 0 { u64::MAX } else { Self::first_bit(self.bytes as u8) }
    }

    #[inline]
    pub fn first_bit(byte: u8) -> u64 {
        1 << (byte % 64)
    }

    #[inline]
    pub fn admits(self, start: u128) -> bool {
        start & self.mask == self.bytes
    }
}

/// A long literal, as seen from one of its grams.
struct Long {
    gram: u64,
    start: Start,
    /// Where in the literal the gram lies.
    gram_at: usize,
    clauses: Vec<usize>,
}

pub struct Sieve {
    /// By first byte.
    openings: Vec<Vec<(Start, usize)>>,
    /// Whether some gram, or some opening's gate, has this hash.
    filter: Box<[bool; 1 << FILTER_BITS]>,
    /// Selects the bytes of a message's start that all openings have.
    gate: u64,
    /// By the first bits of the gram's hash.
    longs: Box<[Vec<Long>; 1 << BUCKET_BITS]>,
    shorts: Option<(AhoCorasick, Vec<usize>)>,
    rare_severity: Vec<usize>,
}

#[inline]
fn filter_index(gram: u64) -> usize {
    (gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS)) as usize
}

#[inline]
fn bucket_index(gram: u64) -> usize {
    filter_index(gram) >> (FILTER_BITS - BUCKET_BITS)
}

impl Sieve {
    pub fn new(literals: Vec<(Literal, usize)>) -> Self {
        let gate = literals.iter().fold(u64::MAX, |gate, (literal, _)| match literal {
            Literal::Opening(text) => gate & Start::new(text).mask as u64,
            _ => gate,
        });
        let mut sieve = Self {
            openings: (0..=u8::MAX).map(|_| Vec::new()).collect(),
            filter: Box::new([false; _]),
            gate,
            longs: Box::new([const { Vec::new() }; _]),
            shorts: None,
            rare_severity: Vec::new(),
        };
        let (mut shorts, mut short_clauses) = (Vec::new(), Vec::new());
        for (literal, clause) in literals {
            match literal {
                Literal::RareSeverity => sieve.rare_severity.push(clause),
                Literal::Opening(text) => {
                    sieve.filter[filter_index(Start::of(&text, 0) as u64 & gate)] = true;
                    let openings = &mut sieve.openings[usize::from(text[0])];
                    openings.push((Start::new(&text), clause));
                    openings.dedup();
                }
                Literal::Anywhere(text) if text.len() >= WINDOW => sieve.add_long(&text, clause),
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

    fn add_long(&mut self, text: &[u8], clause: usize) {
        let start = Start::new(text);
        // Messages tend to begin alike and end differently.
        for (gram_at, gram) in text.array_windows().enumerate().skip(text.len() - WINDOW) {
            let gram = u64::from_le_bytes(*gram);
            self.filter[filter_index(gram)] = true;
            let longs = &mut self.longs[bucket_index(gram)];
            let is_same =
                |long: &&mut Long| (long.gram, long.start, long.gram_at) == (gram, start, gram_at);
            match longs.iter_mut().find(is_same) {
                Some(long) => long.clauses.push(clause),
                None => {
                    longs.reserve_exact(1);
                    longs.push(Long { gram, start, gram_at, clauses: vec![clause] });
                }
            }
        }
    }

    /// Reports clauses in no order, and some more than once.
    #[inline(always)]
    pub fn sift(&self, record: &Record, mut report: impl FnMut(usize)) {
        let (text, start) = (record.content(), Start::of(record.opening(), 0));
        if record.is_fatal() || record.format() == Format::Plain {
            self.rare_severity.iter().copied().for_each(&mut report);
        }
        if self.filter[filter_index(start as u64 & self.gate)] {
            let openings = &self.openings[usize::from(start as u8)];
            let fitting = openings.iter().filter(|(opening, _)| opening.admits(start));
            fitting.for_each(|&(_, clause)| report(clause));
        }
        let (grams, mut end) = (text.as_chunks::<GRAM>().0, 0);
        while end < grams.len() {
            let batch = &grams[end..grams.len().min(end + u64::BITS as usize)];
            end += batch.len();
            // One bit for each gram, the last one lowest, so that the loop has no branch.
            let mut hits = batch.iter().fold(0u64, |hits, gram| {
                2 * hits + u64::from(self.filter[filter_index(u64::from_le_bytes(*gram))])
            });
            while hits != 0 {
                let at = end - 1 - hits.trailing_zeros() as usize;
                self.verify(text, u64::from_le_bytes(grams[at]), at * GRAM, &mut report);
                hits &= hits - 1;
            }
        }
        if let Some((automaton, clauses)) = &self.shorts {
            automaton
                .find_overlapping_iter(text)
                .for_each(|found| report(clauses[found.pattern()]));
        }
    }

    /// A literal's start and one gram of its end are enough to let a record through.
    #[inline(always)]
    fn verify(&self, text: &[u8], gram: u64, offset: usize, report: &mut impl FnMut(usize)) {
        for long in self.longs[bucket_index(gram)].iter().filter(|long| long.gram == gram) {
            if offset
                .checked_sub(long.gram_at)
                .is_some_and(|at| long.start.admits(Start::of(text, at)))
            {
                long.clauses.iter().copied().for_each(&mut *report);
            }
        }
    }
}
