//! Says what was assumed about time, and what was cut at a limit.

use std::collections::{BTreeMap, BTreeSet};

use super::reader::Outcome;
use super::walk::Log;
use crate::metrics::Registry;
use crate::metrics::own::{self, Problem};
use crate::words::{Moment, counted, printable_path};

pub fn of_times(logs: &[Log], outcomes: &[Outcome]) -> Vec<String> {
    let mut years = BTreeMap::<_, BTreeSet<_>>::new();
    let (mut notes, mut timeless, mut assumed_zone) = (Vec::new(), Vec::new(), false);
    for (log, outcome) in logs.iter().zip(outcomes) {
        let (timing, path) = (&outcome.timing, || printable_path(&log.files[0].path));
        assumed_zone |= timing.assumed_zone;
        if let Some((basis, first)) = outcome.basis.zip(timing.first_without_year) {
            years.entry(basis).or_default().insert(Moment(first).year());
            notes.extend(timing.contradiction.map(|dated| {
                let year = Moment(dated).year();
                format!(
                    "A later record in {} is dated {year}, so its times jump; try --year {year}.",
                    path()
                )
            }));
        }
        if !timing.has_times && outcome.basis.is_some() && outcome.span.is_some() {
            timeless.push(path());
        }
    }
    let years = years.into_iter().map(|(basis, years)| {
        format!("{} ({})", Vec::from_iter(years).join(" and "), basis.source())
    });
    match years.collect::<Vec<_>>().join(", and in ") {
        years if !years.is_empty() => {
            notes.insert(0, format!("klog's times have no zone or year: taken as UTC, in {years}."))
        }
        _ if assumed_zone => notes.insert(0, "Times without a zone are taken as UTC.".to_owned()),
        _ => {}
    }
    notes.extend(timeless.first().map(|first| {
        let logs = counted(timeless.len() as u64, "log");
        format!("No timestamps in {logs} ({first}): the file's modification time stands in.")
    }));
    let outside: u64 = outcomes.iter().map(|outcome| outcome.outside).sum();
    if outside > 0 {
        notes.push(format!("Left out {} by --since and --until.", counted(outside, "record")));
    }
    notes
}

/// The page of `--output prometheus` has the same as `kubelog_input_problems_total`.
pub fn of_limits(registry: &Registry) -> Vec<String> {
    let problems = [
        (Problem::RecordCut, "record", "exceeded limits.record_bytes and lost the middle"),
        (Problem::LabelCut, "label", "had to be shortened"),
        (
            Problem::BadValue,
            "record",
            "had a value that is neither a number nor a duration, and did not count",
        ),
    ];
    let total = |problem: Problem| {
        let families =
            registry.families().filter(|(metric, _)| metric.name == own::INPUT_PROBLEMS.name);
        let series = families.flat_map(|(_, family)| family.sorted());
        series
            .filter_map(|(values, series)| {
                (values.last() == Some(problem.cause())).then_some(series.count)
            })
            .sum()
    };
    let notes = problems.into_iter().filter_map(|(problem, noun, what)| {
        let count = total(problem);
        (count > 0).then(|| format!("{} {what}.", counted(count, noun)))
    });
    notes.collect()
}
