//! Markdown tables, printed row by row, and the verdict on each target at the end.

use std::process::ExitCode;

use anyhow::Result;

pub struct Table;

impl Table {
    pub fn start(
        title: &str,
        method: &str,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let columns: Vec<_> = columns.into_iter().collect();
        println!("\n## {title}\n\n{method}\n");
        Self.row(&columns);
        println!("|{}", "---|".repeat(columns.len()));
        Self
    }

    pub fn row(&self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells: Vec<_> = cells.into_iter().map(|c| c.as_ref().to_owned()).collect();
        println!("| {} |", cells.join(" | "));
    }

    /// A name, then figures.
    pub fn figures(&self, name: &str, figures: impl IntoIterator<Item = Option<f64>>) {
        let figures = figures.into_iter().map(figure);
        self.row([name.to_owned()].into_iter().chain(figures));
    }
}

/// To about three digits.
pub fn figure(value: Option<f64>) -> String {
    match value {
        None => "-".to_owned(),
        Some(value @ 100.0..) => format!("{value:.0}"),
        Some(value @ 10.0..) => format!("{value:.1}"),
        Some(value) => format!("{value:.2}"),
    }
}

pub fn ratio(value: Option<f64>, base: Option<f64>) -> Option<f64> {
    Some(value? / base?)
}

#[derive(Default)]
pub struct Report {
    verdicts: Vec<[String; 5]>,
    failures: Vec<String>,
}

impl Report {
    /// A run that failed or miscounted gives no figure, and is listed at the end.
    pub fn accept<T>(&mut self, what: &str, outcome: Result<T>) -> Option<T> {
        let note = |error| self.failures.push(format!("{what}: {error:#}"));
        outcome.map_err(note).ok()
    }

    pub fn at_least(&mut self, measure: &str, value: Option<f64>, target: Option<f64>) {
        self.judge(measure, value, "≥", target, |ratio| ratio >= 1.0);
    }

    pub fn at_most(&mut self, measure: &str, value: Option<f64>, target: Option<f64>) {
        self.judge(measure, value, "≤", target, |ratio| ratio <= 1.0);
    }

    /// Judges the highest of the corpora's values, if there are any.
    pub fn worst_at_most(&mut self, measure: &str, values: &[Option<f64>], target: f64) {
        if let Some(worst) = values.iter().copied().reduce(|a, b| Some(a?.max(b?))) {
            self.at_most(&format!("{measure}, worst corpus"), worst, Some(target));
        }
    }

    fn judge(
        &mut self,
        measure: &str,
        value: Option<f64>,
        sign: &str,
        target: Option<f64>,
        is_met: fn(f64) -> bool,
    ) {
        let ratio = ratio(value, target);
        let verdict = match ratio.map(is_met) {
            Some(true) => "yes",
            Some(false) => "**no**",
            None => "not measured",
        };
        self.verdicts.push([
            measure.to_owned(),
            figure(value),
            format!("{sign} {}", figure(target)),
            figure(ratio),
            verdict.to_owned(),
        ]);
    }

    /// Wrong counts fail the run. A missed target does not, since a busy machine can cause one.
    pub fn finish(self) -> ExitCode {
        if !self.verdicts.is_empty() {
            let columns = ["Measure", "Measured", "Target", "Ratio", "Met"];
            let table = Table::start("Targets", "The ratio is measured to target.", columns);
            self.verdicts.iter().for_each(|row| table.row(row));
        }
        if self.failures.is_empty() {
            return ExitCode::SUCCESS;
        }
        println!("\n## Runs that failed or miscounted\n");
        self.failures.iter().for_each(|what| println!("- {what}"));
        ExitCode::FAILURE
    }
}
