//! Turns records into events, by rules.
//!
//! `spec` is the rules as written and `compile` checks them. For each record the `sieve` names the
//! few clauses that could match, and only those are run, in `engine`.

mod compile;
mod condition;
mod duration;
mod engine;
mod fault;
mod metric;
mod pattern;
mod sieve;
pub mod spec;
mod subject;
#[cfg(test)]
mod tests;
pub mod trace;

pub use compile::{Echo, Rule, Ruleset};
pub use engine::{Event, LABEL_SEPARATOR, Matcher, Passed, Reason, Verdict};
pub use fault::{Fault, Step};
pub use metric::{Label, Metric};
