//! Runs the rules on one record at a time.

use std::ops::Range;

use super::compile::{Rule, Ruleset};
use super::condition::any_holds;
use super::duration;
use super::subject::{Scratch, View};
use crate::record::{Counted, Record};

pub const LABEL_SEPARATOR: char = '\t';

pub struct Matcher {
    ruleset: Ruleset,
    /// Also find out which rules an echo kept from counting, which costs time.
    pub explains: bool,
    /// An echo ruled the last record out. Known even to a matcher that does not explain.
    pub saw_echo: bool,
    /// The clauses of rules, and those of echoes, that the last record may match.
    candidates: [Vec<usize>; 2],
    scratch: Scratch,
    verdict: Verdict,
}

/// What the rules made of a record.
#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    counts: Vec<Count>,
    label_text: Vec<u8>,
    label_ranges: Vec<Range<usize>>,
    pub passed: Vec<Passed>,
}

#[derive(Debug, PartialEq)]
struct Count {
    rule: usize,
    metric: usize,
    labels: Range<usize>,
    value: f64,
}

/// A rule that matched and yet did not count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passed {
    pub rule: usize,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// Its position in `Ruleset::echoes`. Reported only by a matcher that explains.
    Echo(usize),
    Unless,
    /// The value is neither a number nor a duration.
    BadValue,
}

/// One increment or observation. Positions are in the `Ruleset`.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub rule: usize,
    pub metric: usize,
    /// In seconds if it was a duration; zero for a counter.
    pub value: f64,
    label_text: &'a [u8],
    label_ranges: &'a [Range<usize>],
}

impl<'a> Event<'a> {
    /// In the order of the metric's labels. They come straight from the log: any bytes, any length.
    #[inline]
    pub fn labels(&self) -> impl Iterator<Item = &'a [u8]> + Clone + use<'a> {
        let text = self.label_text;
        self.label_ranges.iter().map(move |range| &text[range.clone()])
    }

    /// The same in one piece, with `LABEL_SEPARATOR` before each.
    #[inline]
    pub fn joined_labels(&self) -> &'a [u8] {
        let ends = self.label_ranges.first().zip(self.label_ranges.last());
        ends.map_or(&[], |(first, last)| &self.label_text[first.start - 1..last.end])
    }
}

impl Verdict {
    #[inline]
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.counts.iter().map(|count| Event {
            rule: count.rule,
            metric: count.metric,
            value: count.value,
            label_text: &self.label_text,
            label_ranges: &self.label_ranges[count.labels.clone()],
        })
    }

    #[inline]
    fn clear(&mut self) {
        self.counts.clear();
        self.label_text.clear();
        self.label_ranges.clear();
        self.passed.clear();
    }

    fn add(
        &mut self,
        index: usize,
        rule: &Rule,
        ruleset: &Ruleset,
        view: &mut View,
    ) -> Result<(), Reason> {
        let mut value = 0.0;
        if let Some(template) = &rule.value {
            let start = self.label_text.len();
            template.render(&ruleset.tables, view, &mut self.label_text);
            value = duration::seconds(&self.label_text[start..]).ok_or(Reason::BadValue)?;
        }
        let first_label = self.label_ranges.len();
        for template in &rule.labels {
            self.label_text.push(LABEL_SEPARATOR as u8);
            let start = self.label_text.len();
            template.render(&ruleset.tables, view, &mut self.label_text);
            self.label_ranges.push(start..self.label_text.len());
        }
        self.counts.push(Count {
            rule: index,
            metric: rule.metric,
            labels: first_label..self.label_ranges.len(),
            value,
        });
        Ok(())
    }
}

impl Matcher {
    pub fn new(ruleset: Ruleset) -> Self {
        Self {
            ruleset,
            explains: false,
            saw_echo: false,
            candidates: Default::default(),
            scratch: Scratch::default(),
            verdict: Verdict::default(),
        }
    }

    pub fn ruleset(&self) -> &Ruleset {
        &self.ruleset
    }

    /// Of the last record that was evaluated.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// A record counts at most once in each metric, by the first rule that matches.
    ///
    /// Returns false if no rule could apply, in which case the verdict is empty.
    #[inline(always)]
    pub fn evaluate(&mut self, record: &Record, component: &str, counted: &mut Counted) -> bool {
        let Ruleset { sieve, unsifted, first_echo_clause, .. } = &self.ruleset;
        self.verdict.clear();
        self.candidates.iter_mut().for_each(Vec::clear);
        self.saw_echo = false;
        sieve.sift(record, |clause| {
            self.candidates[usize::from(clause >= *first_echo_clause)].push(clause)
        });
        let may_match = !self.candidates[0].is_empty() || !unsifted[0].is_empty();
        if may_match {
            self.run_candidates(record, component, counted);
        }
        may_match
    }

    /// The same without the sieve, to test the sieve against.
    #[cfg(test)]
    pub fn evaluate_every_rule(&mut self, record: &Record, component: &str, counted: &mut Counted) {
        let Ruleset { clauses, first_echo_clause, .. } = &self.ruleset;
        self.verdict.clear();
        self.candidates =
            [0..*first_echo_clause, *first_echo_clause..clauses.len()].map(Vec::from_iter);
        self.run_candidates(record, component, counted);
    }

    #[inline(never)]
    fn run_candidates(&mut self, record: &Record, component: &str, counted: &mut Counted) {
        let Self {
            ruleset,
            candidates: [of_rules, of_echoes],
            scratch,
            verdict,
            explains,
            saw_echo,
        } = self;
        of_rules.extend(ruleset.unsifted[0].iter().copied());
        of_rules.sort_unstable();
        of_rules.dedup();
        scratch.start(record);
        let mut view = View { record, component, names: &ruleset.names, scratch };
        for clauses in
            of_rules.chunk_by(|&one, &other| ruleset.clauses[one].0 == ruleset.clauses[other].0)
        {
            let index = ruleset.clauses[clauses[0]].0;
            let rule = &ruleset.rules[index];
            if counted.contains(&rule.mark) {
                continue;
            }
            // Echoes go first because they are cheaper, and half of a storm.
            let echo = find_echo(ruleset, rule, of_echoes, &mut view);
            *saw_echo |= echo.is_some();
            view.scratch.captures.clear();
            if (echo.is_some() && !*explains)
                || !clauses.iter().any(|&clause| ruleset.clauses[clause].1.holds(&mut view))
            {
                continue;
            }
            let outcome = match echo {
                Some(echo) => Err(Reason::Echo(echo)),
                None if any_holds(&rule.unless, &mut view) => Err(Reason::Unless),
                None => verdict.add(index, rule, ruleset, &mut view),
            };
            match outcome {
                Ok(()) => counted.push(rule.mark),
                Err(reason) => verdict.passed.push(Passed { rule: index, reason }),
            }
        }
        // A stray line that joins the record later must not undo an exception, as by moving its end.
        let excepted = verdict.passed.iter().filter(|passed| passed.reason == Reason::Unless);
        counted.extend(excepted.map(|passed| ruleset.rules[passed.rule].mark));
    }
}

#[inline]
fn find_echo(ruleset: &Ruleset, rule: &Rule, sifted: &[usize], view: &mut View) -> Option<usize> {
    if rule.echoes.is_empty() {
        return None;
    }
    let clauses = sifted.iter().chain(&ruleset.unsifted[1]);
    clauses.map(|&clause| &ruleset.clauses[clause]).find_map(|(index, condition)| {
        let echo = &ruleset.echoes[*index];
        view.scratch.captures.clear();
        (rule.echoes.contains(index) && condition.holds(view) && !any_holds(&echo.unless, view))
            .then_some(*index)
    })
}
