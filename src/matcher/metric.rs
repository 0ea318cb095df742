//! A metric that rules count into, checked against Prometheus's naming rules.

use twox_hash::XxHash3_64;

use super::fault::Fault;
use super::spec;

const MOST_LABELS: usize = 8;
const MOST_BUCKETS: usize = 32;
/// Every combination of known values exists for every component.
const MOST_COMBINATIONS: usize = 256;
/// Ours, the format's, and those that Prometheus attaches to every target.
const RESERVED_LABELS: [&str; 5] = ["component", "le", "quantile", "job", "instance"];

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    pub help: String,
    /// Sorted by name. `component` is not among them.
    pub labels: Vec<Label>,
    /// Upper bounds. Empty for a counter.
    pub buckets: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub name: String,
    /// Empty if they are not known in advance.
    pub values: Vec<String>,
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

impl Metric {
    pub(super) fn compile(spec: &spec::Metric, place: &Fault) -> Result<Self, Fault> {
        let name = &spec.name;
        let fail = |key: &str, cause: String| Err(place.key(key).because(cause));
        if !is_name(name) {
            return fail(
                "name",
                format!("{name:?} is not a metric name: use letters, digits and _"),
            );
        }
        if name.ends_with("_total") == spec.buckets.is_some() {
            return fail(
                "name",
                format!(
                    "{name}: a counter's name ends in _total; a histogram has buckets, and its name does not"
                ),
            );
        }
        if spec.help.trim().is_empty()
            || spec
                .help
                .contains(|letter: char| letter.is_control() || matches!(letter, '\\' | '"'))
        {
            return fail(
                "help",
                "help is one line of text, without quotes or backslashes".to_owned(),
            );
        }
        if let Some(label) = spec
            .labels
            .keys()
            .find(|label| !is_name(label) || RESERVED_LABELS.contains(&label.as_str()))
        {
            let cause = format!(
                "{label:?} cannot be a label: use letters, digits and _, and none of {}",
                RESERVED_LABELS.join(", ")
            );
            return Err(place.key("labels").key(label).because(cause));
        }
        let combinations = spec
            .labels
            .values()
            .fold(1usize, |product, values| product.saturating_mul(values.len().max(1)));
        if spec.labels.len() > MOST_LABELS || combinations > MOST_COMBINATIONS {
            return fail(
                "labels",
                format!(
                    "at most {MOST_LABELS} labels, with {MOST_COMBINATIONS} combinations of listed values"
                ),
            );
        }
        if let Some(bounds) = &spec.buckets
            && !((1..=MOST_BUCKETS).contains(&bounds.len())
                && bounds.is_sorted_by(|a, b| a < b)
                && bounds.iter().all(|it| it.is_finite()))
        {
            return fail(
                "buckets",
                format!("buckets are 1 to {MOST_BUCKETS} finite numbers in rising order"),
            );
        }
        let labels = spec
            .labels
            .iter()
            .map(|(name, values)| Label { name: name.clone(), values: values.clone() });
        let buckets = spec.buckets.clone().unwrap_or_default();
        Ok(Self { name: name.clone(), help: spec.help.clone(), labels: labels.collect(), buckets })
    }

    pub fn is_histogram(&self) -> bool {
        !self.buckets.is_empty()
    }

    /// The name without a counter's `_total`.
    pub fn family(&self) -> &str {
        self.name.strip_suffix("_total").unwrap_or(&self.name)
    }

    /// Whether a parser could take one of its samples for one of the family `other`, or the reverse.
    pub fn clashes_with(&self, other: &str) -> bool {
        let (own, other) = (self.family(), other.strip_suffix("_total").unwrap_or(other));
        let extends = |long: &str, short| {
            matches!(
                long.strip_prefix(short),
                Some("" | "_count" | "_sum" | "_bucket" | "_created")
            )
        };
        extends(own, other) || extends(other, own)
    }

    /// Left on the records that it has counted. Saved with them, so it must never change.
    pub(super) fn mark(&self) -> u32 {
        XxHash3_64::oneshot(self.name.as_bytes()) as u32
    }
}
