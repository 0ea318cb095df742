//! Puts together the built-in rules and sources, the configuration file and the flags.

pub mod examples;
mod sources;
#[cfg(test)]
mod tests;
pub mod yaml;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::matcher::spec::{self, Document};
use crate::matcher::{Fault, Ruleset};
use crate::metrics::own;
use crate::pipeline::Limits;
pub use sources::{Followed, Preset, SourceFlags, Unit};
use yaml::Source;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$((concat!("config/rules/", $name), include_str!(concat!("../../config/rules/", $name)))),*]
    };
}

const BUILT_IN_RULES: [(&str, &str); 6] = built_in!(
    "connections.yaml",
    "webhooks.yaml",
    "traces.yaml",
    "etcd.yaml",
    "lifecycle.yaml",
    "echoes.yaml"
);

const RECORD_BYTES: RangeInclusive<usize> = 4096..=16 << 20;
const SERIES: RangeInclusive<usize> = 100..=1_000_000;

/// The configuration file. It repeats the keys of `Document`, because `#[serde(flatten)]` would
/// let unknown keys through.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    preset: Option<Preset>,
    sources: sources::Listed,
    limits: Limits,
    metrics: Vec<spec::Metric>,
    rules: Vec<spec::Rule>,
    echoes: Vec<spec::Echo>,
    tables: BTreeMap<String, Vec<spec::Case>>,
    disable: Vec<String>,
}

/// A parsed configuration.
pub struct Config {
    /// The built-in ones, then the file's. `documents` is parallel to it.
    texts: Vec<Source>,
    documents: Vec<Document>,
    preset: Option<Preset>,
    sources: sources::Listed,
    pub limits: Limits,
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        Self::parse(path.map(Source::read).transpose()?)
    }

    fn parse(text: Option<Source>) -> Result<Self> {
        let mut texts: Vec<_> =
            BUILT_IN_RULES.iter().map(|(name, text)| Source::built_in(name, text)).collect();
        let mut documents: Vec<Document> =
            texts.iter().map(Source::parse).collect::<Result<_>>()?;
        let file: File = text.as_ref().map(Source::parse).transpose()?.unwrap_or_default();
        let File { preset, sources, limits, metrics, rules, echoes, tables, disable } = file;
        documents.extend(text.is_some().then_some(Document {
            metrics,
            rules,
            echoes,
            tables,
            disable,
        }));
        texts.extend(text);
        let config = Self { texts, documents, preset, sources, limits };
        let place = Fault::in_document(BUILT_IN_RULES.len());
        for (key, value, range) in
            [("record_bytes", limits.record_bytes, RECORD_BYTES), ("series", limits.series, SERIES)]
        {
            if !range.contains(&value) {
                let cause = format!("{key} must be from {} to {}", range.start(), range.end());
                return Err(config.explain(&place.key("limits").key(key).because(cause)));
            }
        }
        config.sources.check(&place.key("sources")).map_err(|fault| config.explain(&fault))?;
        Ok(config)
    }

    pub fn ruleset(&self) -> Result<Ruleset> {
        self.ruleset_of(self.documents.len())
    }

    fn ruleset_of(&self, documents: usize) -> Result<Ruleset> {
        Ruleset::compile(&self.documents[..documents], own::NAMES)
            .map_err(|fault| self.explain(&fault))
    }

    pub fn followed(&self, flags: &SourceFlags) -> Result<Followed> {
        Followed::gather(flags, flags.preset.or(self.preset), &self.sources)
    }

    fn explain(&self, fault: &Fault) -> anyhow::Error {
        self.texts[fault.document].error_at(&fault.path, &fault.cause)
    }
}
