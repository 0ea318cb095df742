//! Rules as an operator writes them. `docs/rules.md` is the reference.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The rules of one file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Document {
    pub metrics: Vec<Metric>,
    pub rules: Vec<Rule>,
    pub echoes: Vec<Echo>,
    pub tables: BTreeMap<String, Vec<Case>>,
    pub disable: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    pub name: String,
    pub help: String,
    /// Each with the values that it can have, or none if they are not known in advance.
    #[serde(default)]
    pub labels: BTreeMap<String, Vec<String>>,
    /// Makes it a histogram.
    pub buckets: Option<Vec<f64>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    pub metric: String,
    #[serde(rename = "match")]
    pub matches: Any<Condition>,
    #[serde(default)]
    pub unless: Any<Condition>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    pub value: Option<String>,
    #[serde(default)]
    pub examples: Vec<Example>,
    #[serde(default)]
    pub counterexamples: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub line: String,
    pub component: Option<String>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    pub value: Option<f64>,
}

/// A record that repeats or quotes an event that is counted elsewhere.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Echo {
    pub name: String,
    pub because: String,
    pub rules: Vec<String>,
    #[serde(rename = "match")]
    pub matches: Any<Condition>,
    #[serde(default)]
    pub unless: Any<Condition>,
    #[serde(default)]
    pub examples: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub value: String,
    #[serde(default)]
    pub when: Any<Condition>,
}

/// Subjects and their patterns, in the order written, which says what to look for first.
#[derive(Debug)]
pub struct Condition(pub Vec<(String, Any<Pattern>)>);

#[derive(Debug)]
pub enum Pattern {
    Text(String),
    Regex(String),
}

/// One item, or a list of alternatives.
#[derive(Debug)]
pub struct Any<T>(pub Vec<T>);

impl<T> Default for Any<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

// These visitors stand in for `#[serde(untagged)]`, which would lose each error's line and cause.

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Any<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMore<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMore<T> {
            type Value = Vec<T>;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("quoted text, a map or a list")
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(text.into_deserializer())?])
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
                Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(OneOrMore(PhantomData)).map(Self)
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;
        impl<'de> Visitor<'de> for InOrder {
            type Value = Condition;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a condition such as `message: some text`")
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Condition, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Condition)
            }
        }
        deserializer.deserialize_map(InOrder)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Regex {
            regex: String,
        }
        struct TextOrRegex;
        impl<'de> Visitor<'de> for TextOrRegex {
            type Value = Pattern;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a quoted pattern, or `regex:`")
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<Pattern, E> {
                Ok(Pattern::Text(text.to_owned()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Pattern, A::Error> {
                Ok(Pattern::Regex(Regex::deserialize(MapAccessDeserializer::new(map))?.regex))
            }
        }
        deserializer.deserialize_any(TextOrRegex)
    }
}
