//! Checks documents of rules and builds what the engine runs.

use std::collections::BTreeMap;

use super::condition::{CaptureUse, Condition, Scope, Table, Template};
use super::fault::Fault;
use super::metric::Metric;
use super::sieve::Sieve;
use super::spec::{self, Document};
use super::subject::{self, Names};

const MOST_RULES: usize = 1000;

pub struct Ruleset {
    pub metrics: Vec<Metric>,
    pub rules: Vec<Rule>,
    pub echoes: Vec<Echo>,
    pub(super) tables: Vec<Table>,
    pub(super) names: Names,
    /// The alternatives of all rules in order, then those of all echoes, each with its owner.
    pub(super) clauses: Vec<(usize, Condition)>,
    pub(super) first_echo_clause: usize,
    pub(super) sieve: Sieve,
    /// The clauses of rules, and those of echoes, that the sieve cannot rule out.
    pub(super) unsifted: [Vec<usize>; 2],
}

pub struct Rule {
    pub name: String,
    /// Its position in `Ruleset::metrics`.
    pub metric: usize,
    pub(super) mark: u32,
    /// Those that can keep it from counting, by position in `Ruleset::echoes`.
    pub(super) echoes: Vec<usize>,
    pub(super) unless: Vec<Condition>,
    /// One for each label of the metric.
    pub(super) labels: Vec<Template>,
    pub(super) value: Option<Template>,
}

pub struct Echo {
    pub name: String,
    pub because: String,
    pub(super) unless: Vec<Condition>,
}

/// Items in order, where one of a later document replaces its namesake in an earlier one.
fn merged<'a, T>(
    documents: &'a [Document],
    key: &str,
    items: impl Fn(&'a Document) -> &'a [T],
    name: impl Fn(&T) -> &str,
) -> Result<Vec<(&'a T, Fault)>, Fault> {
    let mut merged: Vec<(&T, Fault)> = Vec::new();
    for (number, document) in documents.iter().enumerate() {
        for (index, item) in items(document).iter().enumerate() {
            let place = Fault::in_document(number).key(key).index(index);
            if index >= MOST_RULES {
                return Err(place.because(format!("at most {MOST_RULES} {key} in a file")));
            }
            match merged.iter_mut().find(|(earlier, _)| name(earlier) == name(item)) {
                Some((_, earlier)) if earlier.document == number || key == "metrics" => {
                    return Err(place
                        .key("name")
                        .because(format!("{:?} is already defined", name(item))));
                }
                Some(earlier) => *earlier = (item, place),
                None => merged.push((item, place)),
            }
        }
    }
    Ok(merged)
}

impl Ruleset {
    /// `taken` holds the names of the metrics that the exporter keeps about itself.
    pub fn compile(documents: &[Document], taken: &[&str]) -> Result<Self, Fault> {
        let mut rules = merged(documents, "rules", |it| &it.rules, |rule| &rule.name)?;
        let mut echoes = merged(documents, "echoes", |it| &it.echoes, |echo| &echo.name)?;
        let rule_names: Vec<_> = rules.iter().map(|(rule, _)| &rule.name).collect();
        for (echo, place) in &echoes {
            if let Some(name) = echo.rules.iter().find(|name| !rule_names.contains(name)) {
                return Err(place.key("rules").because(format!("there is no rule named {name:?}")));
            }
        }
        for (number, document) in documents.iter().enumerate() {
            for (index, name) in document.disable.iter().enumerate() {
                let before = rules.len() + echoes.len();
                rules.retain(|(rule, _)| rule.name != *name);
                echoes.retain(|(echo, _)| echo.name != *name);
                if rules.len() + echoes.len() == before {
                    let place = Fault::in_document(number).key("disable").index(index);
                    return Err(place.because(format!("there is no rule or echo named {name:?}")));
                }
            }
        }
        let mut compiler = Compiler { metrics: metrics(documents, taken)?, ..Compiler::default() };
        compiler.add_tables(documents)?;
        let rules = rules
            .iter()
            .enumerate()
            .map(|(index, (rule, place))| compiler.rule(index, rule, place));
        let mut rules: Vec<_> = rules.collect::<Result<_, _>>()?;
        let first_echo_clause = compiler.clauses.len();
        let echoes = echoes
            .iter()
            .enumerate()
            .map(|(index, (echo, place))| compiler.echo(index, echo, place, &mut rules));
        let echoes = echoes.collect::<Result<_, _>>()?;
        let Compiler { metrics, names, tables, clauses, .. } = compiler;
        let (mut literals, mut unsifted) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (clause, (_, condition)) in clauses.iter().enumerate() {
            // An echo is tried only where a rule may match, so it is not worth slowing every record for.
            match condition.literals().filter(|it| {
                clause < first_echo_clause || it.iter().all(|literal| literal.is_cheap())
            }) {
                Some(found) => literals.extend(found.into_iter().map(|literal| (literal, clause))),
                None => unsifted[usize::from(clause >= first_echo_clause)].push(clause),
            }
        }
        Ok(Self {
            metrics,
            rules,
            echoes,
            tables,
            names,
            clauses,
            first_echo_clause,
            sieve: Sieve::new(literals),
            unsifted,
        })
    }
}

fn metrics(documents: &[Document], taken: &[&str]) -> Result<Vec<Metric>, Fault> {
    let mut metrics: Vec<Metric> = Vec::new();
    for (spec, place) in merged(documents, "metrics", |it| &it.metrics, |metric| &metric.name)? {
        let metric = Metric::compile(spec, &place)?;
        let mut others =
            taken.iter().copied().chain(metrics.iter().map(|other| other.name.as_str()));
        if let Some(other) = others.find(|other| metric.clashes_with(other)) {
            return Err(place
                .key("name")
                .because(format!("{} clashes with the metric {other}", metric.name)));
        }
        metrics.push(metric);
    }
    Ok(metrics)
}

#[derive(Default)]
struct Compiler<'a> {
    metrics: Vec<Metric>,
    names: Names,
    table_names: Vec<&'a str>,
    tables: Vec<Table>,
    table_captures: Vec<CaptureUse>,
    clauses: Vec<(usize, Condition)>,
}

impl<'a> Compiler<'a> {
    fn add_tables(&mut self, documents: &'a [Document]) -> Result<(), Fault> {
        let of_document = |(number, document): (usize, &'a Document)| {
            document
                .tables
                .iter()
                .map(move |(name, cases)| (name.as_str(), (cases, Fault::in_document(number))))
        };
        let tables: BTreeMap<_, _> = documents.iter().enumerate().flat_map(of_document).collect();
        for (name, (cases, place)) in tables {
            // A table cannot use a table, which rules out cycles.
            let mut scope =
                Scope { names: &mut self.names, table_names: &[], captures: CaptureUse::default() };
            let mut table = Table::new();
            for (index, case) in cases.iter().enumerate() {
                let place = place.key("tables").key(name).index(index);
                table.push((
                    scope.conditions(&case.when, &place.key("when"))?,
                    scope.template(&case.value, &place.key("value"))?,
                ));
            }
            self.table_captures.push(scope.captures);
            self.table_names.push(name);
            self.tables.push(table);
        }
        Ok(())
    }

    fn scope(&mut self) -> Scope<'_> {
        Scope {
            names: &mut self.names,
            table_names: &self.table_names,
            captures: CaptureUse::default(),
        }
    }

    fn add_clauses(
        &mut self,
        owner: usize,
        conditions: Vec<Condition>,
        captures: &CaptureUse,
        place: &Fault,
    ) -> Result<(), Fault> {
        if conditions.is_empty() {
            return Err(place.key("match").because("there is nothing to match"));
        }
        let all =
            || captures.tables.iter().map(|&table| &self.table_captures[table]).chain([captures]);
        let mut read = all().flat_map(|captures| &captures.read);
        if let Some((slot, read_at)) =
            read.find(|(slot, _)| !all().any(|captures| captures.set.contains(slot)))
        {
            let place = if read_at.document == place.document { read_at } else { place };
            return Err(place.because(subject::unknown(self.names.name(*slot))));
        }
        self.clauses.extend(conditions.into_iter().map(|condition| (owner, condition)));
        Ok(())
    }

    fn rule(&mut self, index: usize, spec: &spec::Rule, place: &Fault) -> Result<Rule, Fault> {
        let position = self.metrics.iter().position(|metric| metric.name == spec.metric);
        let position = position.ok_or_else(|| {
            place.key("metric").because(format!("{:?} is not among the metrics", spec.metric))
        })?;
        let metric = self.metrics[position].clone();
        if let Some(name) =
            spec.labels.keys().find(|name| metric.labels.iter().all(|label| label.name != **name))
        {
            return Err(place
                .key("labels")
                .key(name)
                .because(format!("{} has no label {name:?}", metric.name)));
        }
        if spec.value.is_some() != metric.is_histogram() {
            return Err(place
                .key("value")
                .because("a rule has a value if its metric is a histogram, and only then"));
        }
        let mut scope = self.scope();
        let conditions = scope.conditions(&spec.matches, &place.key("match"))?;
        let unless = scope.conditions(&spec.unless, &place.key("unless"))?;
        let value = spec
            .value
            .as_ref()
            .map(|value| scope.template(value, &place.key("value")))
            .transpose()?;
        let mut labels = Vec::new();
        for label in &metric.labels {
            let place = place.key("labels").key(&label.name);
            let source = spec.labels.get(&label.name).ok_or_else(|| {
                place.because(format!("label {:?} needs a value, or ''", label.name))
            })?;
            let template = scope.template(source, &place)?;
            if template.constant().is_some_and(|value| {
                !label.values.is_empty() && label.values.iter().all(|known| known != value)
            }) {
                return Err(
                    place.because(format!("{source:?} is not one of {}", label.values.join(", ")))
                );
            }
            labels.push(template);
        }
        let captures = scope.captures;
        self.add_clauses(index, conditions, &captures, place)?;
        Ok(Rule {
            name: spec.name.clone(),
            metric: position,
            mark: metric.mark(),
            echoes: Vec::new(),
            unless,
            labels,
            value,
        })
    }

    fn echo(
        &mut self,
        index: usize,
        spec: &spec::Echo,
        place: &Fault,
        rules: &mut [Rule],
    ) -> Result<Echo, Fault> {
        let mut scope = self.scope();
        let conditions = scope.conditions(&spec.matches, &place.key("match"))?;
        let unless = scope.conditions(&spec.unless, &place.key("unless"))?;
        let captures = scope.captures;
        self.add_clauses(index, conditions, &captures, place)?;
        for rule in rules.iter_mut().filter(|rule| spec.rules.contains(&rule.name)) {
            rule.echoes.push(index);
        }
        Ok(Echo { name: spec.name.clone(), because: spec.because.clone(), unless })
    }
}
