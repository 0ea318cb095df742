//! Runs the examples of rules and echoes through the real pipeline.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{BUILT_IN_RULES, Config};
use crate::matcher::{Fault, Reason, spec};
use crate::metrics::{Counts, label_value};
use crate::pipeline::{Pipeline, Seen, Stream};
use crate::tail::{Block, Notice, component};

/// What became of one example.
#[derive(Default)]
struct Outcome {
    events: Vec<Counted>,
    /// The rule that an echo stopped, and the echo.
    echoes: Vec<(String, String)>,
}

struct Counted {
    rule: String,
    labels: BTreeMap<String, String>,
    value: f64,
}

/// Returns how many examples there were, or all that failed.
pub fn run(config: &Config) -> Result<usize> {
    let (mut count, mut faults) = (0, Vec::new());
    // A file may change what the built-in rules do, so their examples are run without it.
    for documents in [0..BUILT_IN_RULES.len(), BUILT_IN_RULES.len()..config.documents.len()] {
        let mut pipeline =
            Pipeline::new(config.ruleset_of(documents.end)?, config.limits, Counts::default());
        pipeline.matcher.explains = true;
        for number in documents {
            let results = check_document(
                &mut pipeline,
                &config.documents[number],
                &Fault::in_document(number),
            );
            count += results.len();
            faults.extend(
                results
                    .into_iter()
                    .filter_map(Result::err)
                    .map(|fault| config.explain(&fault).to_string()),
            );
        }
    }
    if !faults.is_empty() {
        bail!("{}", faults.join("\n"));
    }
    Ok(count)
}

fn check_document(
    pipeline: &mut Pipeline,
    document: &spec::Document,
    place: &Fault,
) -> Vec<Result<(), Fault>> {
    let mut results = Vec::new();
    for (index, rule) in
        document.rules.iter().enumerate().filter(|(_, rule)| !document.disable.contains(&rule.name))
    {
        let place = place.key("rules").index(index);
        for (index, example) in rule.examples.iter().enumerate() {
            let outcome = feed(pipeline, &example.line, example.component.as_deref());
            results.push(
                outcome
                    .check(&rule.name, example)
                    .map_err(|cause| place.key("examples").index(index).because(cause)),
            );
        }
        for (index, line) in rule.counterexamples.iter().enumerate() {
            let is_counted =
                feed(pipeline, line, None).events.iter().any(|event| event.rule == rule.name);
            let fault = || {
                place
                    .key("counterexamples")
                    .index(index)
                    .because(format!("rule {} counts this counterexample", rule.name))
            };
            results.push(if is_counted { Err(fault()) } else { Ok(()) });
        }
    }
    for (index, echo) in document
        .echoes
        .iter()
        .enumerate()
        .filter(|(_, echo)| !document.disable.contains(&echo.name))
    {
        let place = place.key("echoes").index(index).key("examples");
        for (index, line) in echo.examples.iter().enumerate() {
            let is_echo =
                feed(pipeline, line, None).echoes.iter().any(|(_, name)| *name == echo.name);
            let fault = || {
                place.index(index).because(format!(
                    "echo {} keeps none of its rules from counting this example",
                    echo.name
                ))
            };
            results.push(if is_echo { Ok(()) } else { Err(fault()) });
        }
    }
    results
}

fn feed(pipeline: &mut Pipeline, text: &str, component: Option<&str>) -> Outcome {
    let (mut stream, mut outcome) = (Stream::default(), Outcome::default());
    for notice in
        [Notice::Block(Block { file: 0, starts_file: true, bytes: text.as_bytes() }), Notice::Ended]
    {
        pipeline.handle(component.unwrap_or(component::UNKNOWN), &mut stream, notice, |seen| {
            outcome.note(&seen)
        });
    }
    outcome
}

impl Outcome {
    fn note(&mut self, seen: &Seen) {
        let (ruleset, verdict) = (seen.matcher.ruleset(), seen.matcher.verdict());
        for event in verdict.events() {
            let names = ruleset.metrics[event.metric].labels.iter().map(|label| label.name.clone());
            let labels = names.zip(event.labels().map(|value| label_value(value).0)).collect();
            self.events.push(Counted {
                rule: ruleset.rules[event.rule].name.clone(),
                labels,
                value: event.value,
            });
        }
        for passed in &verdict.passed {
            if let Reason::Echo(echo) = passed.reason {
                self.echoes.push((
                    ruleset.rules[passed.rule].name.clone(),
                    ruleset.echoes[echo].name.clone(),
                ));
            }
        }
    }

    fn check(&self, rule: &str, example: &spec::Example) -> Result<(), String> {
        let Some(event) = self.events.iter().find(|event| event.rule == rule) else {
            let echo = self.echoes.iter().find(|(stopped, _)| stopped == rule);
            let why = echo.map(|(_, echo)| format!(": it is the echo {echo}")).unwrap_or_default();
            return Err(format!("rule {rule} does not count this example{why}"));
        };
        if let Some((name, expected)) =
            example.labels.iter().find(|(name, value)| event.labels.get(*name) != Some(value))
        {
            return Err(format!("rule {rule} gives {:?}, not {name}={expected:?}", event.labels));
        }
        match example
            .value
            .filter(|expected| (expected - event.value).abs() > expected.abs() * 1e-9)
        {
            Some(expected) => {
                Err(format!("rule {rule} gives the value {}, not {expected}", event.value))
            }
            None => Ok(()),
        }
    }
}
