use std::fs;

use super::*;

const METRIC: &str = "metrics:\n  - name: a_total\n    help: a\n    labels: {x: []}\n";

fn check(text: impl AsRef<[u8]>) -> Result<usize, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("c.yaml");
    fs::write(&path, text).unwrap();
    let checked = Config::load(Some(&path)).and_then(|config| examples::run(&config));
    checked.map_err(|error| {
        format!("{error:#}").replace(&format!("{}/", directory.path().display()), "")
    })
}

#[test]
fn every_built_in_rule_has_examples_of_both_kinds_and_they_pass() {
    let config = Config::load(None).unwrap();
    for document in &config.documents {
        assert!(
            document
                .rules
                .iter()
                .all(|rule| !rule.examples.is_empty() && !rule.counterexamples.is_empty())
        );
        assert!(document.echoes.iter().all(|echo| !echo.examples.is_empty()));
    }
    assert!(examples::run(&config).unwrap() > 100);
}

#[test]
fn the_example_is_valid_however_it_is_saved() {
    let example = include_str!("../../config/example.yaml");
    let utf16: Vec<u8> =
        format!("\u{feff}{example}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = check(example);
    assert_eq!(expected, check("").map(|built_in| built_in + 3));
    for saved in [
        example.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}---\n{example}").into_bytes(),
        utf16,
    ] {
        assert_eq!(check(saved), expected);
    }
}

#[test]
fn a_mistake_is_reported_with_file_line_and_cause() {
    let rule = |rest: &str| format!("{METRIC}rules:\n  - name: r\n    metric: a_total\n{rest}");
    let matching = |pattern: &str| {
        rule(&format!(
            "    labels: {{x: a}}\n    match:\n      message:\n        - fine\n        - {pattern}\n"
        ))
    };
    for (text, line, cause) in [
        ("limits:\n  series: 100\n  rows: 1\n".to_owned(), 3, "unknown field `rows`"),
        ("limits:\n  series: 100\n  record_bytes: 1\n".to_owned(), 3, "must be from 4096"),
        ("\npreset: eks\n".to_owned(), 2, "unknown variant `eks`"),
        ("sources:\n  files:\n    - path: /a\n    - path: '/[a'\n".to_owned(), 4, "is not a glob"),
        (
            "sources:\n  files:\n    - path: /a\n      component: a b\n".to_owned(),
            4,
            "is not a name",
        ),
        ("disable:\n  - slow-trace\n  - typo\n".to_owned(), 3, "no rule or echo named \"typo\""),
        (METRIC.replace("a_total", "a-total"), 2, "not a metric name"),
        (METRIC.replace("a_total", "a"), 2, "ends in _total"),
        (METRIC.replace("a_total", "kubelog_leases_lost_total"), 2, "already defined"),
        (
            METRIC.replace("a_total", "kubelog_files_followed_total"),
            2,
            "clashes with the metric kubelog_files_followed",
        ),
        (
            METRIC.replace("a_total", "kubelog_slow_trace_duration_seconds_count_total"),
            2,
            "clashes",
        ),
        (METRIC.replace("x:", "le:"), 4, "cannot be a label"),
        ("metrics:\n  - name: a\n    help: a\n    buckets: [2, 1]\n".to_owned(), 4, "rising order"),
        (
            rule("    match: {message: a}\n").replace("metric: a", "metric: b"),
            7,
            "not among the metrics",
        ),
        (rule("    match: {message: a}\n"), 6, "label \"x\" needs a value"),
        (
            rule("    match: {message: a}\n    labels:\n      x: <typo>\n"),
            10,
            "\"typo\" is not a capture",
        ),
        (
            rule("    labels: {x: a}\n    match:\n      severity: error\n      mesage: a\n"),
            11,
            "\"mesage\" is not a capture",
        ),
        (rule("    labels: {x: <table.none>}\n    match: {message: a}\n"), 8, "no table named"),
        (matching("'<a><b>'"), 12, "text between"),
        (matching("'a <b'"), 12, "never closed"),
        (matching(&"a".repeat(2000)), 12, "too large"),
        (matching("regex: '(a{999}){999}'"), 12, "size limit"),
        (matching("regex: '('"), 12, "unclosed group"),
        (
            matching("a") + "    examples:\n      - line: a\n      - line: b\n",
            15,
            "does not count this example",
        ),
        (matching("a") + "    examples:\n      - {line: a, labels: {x: b}}\n", 14, "not x=\"b\""),
        (matching("a") + "    counterexamples:\n      - a\n", 14, "counts this counterexample"),
    ] {
        let error = check(&text).unwrap_err();
        assert!(
            error.starts_with(&format!("c.yaml:{line}: ")) && error.contains(cause),
            "{error}\n{text}"
        );
    }
}

#[test]
fn a_built_in_rule_is_replaced_in_place_or_disabled() {
    let names = |text: &'static str| {
        let ruleset =
            Config::parse(Some(Source::built_in("c.yaml", text))).unwrap().ruleset().unwrap();
        ruleset
            .rules
            .iter()
            .map(|rule| (rule.name.clone(), ruleset.metrics[rule.metric].name.clone()))
            .collect::<Vec<_>>()
    };
    let mut expected = names("");
    expected.retain(|(name, _)| name != "slow-trace");
    expected[0].1 = "kubelog_request_timeouts_total".to_owned();
    let text = "disable: [slow-trace]\nrules: [{name: refused-connection, metric: kubelog_request_timeouts_total, match: {message: a}}]";
    assert_eq!(names(text), expected);
}

#[test]
fn every_preset_adds_a_source_with_a_known_component() {
    use clap::ValueEnum;
    for &preset in Preset::value_variants() {
        let flags = SourceFlags {
            pod_logs: "/".into(),
            logs: vec![],
            preset: Some(preset),
            units: vec![],
            journal_folders: vec![],
        };
        let Followed { files, units } = Config::load(None).unwrap().followed(&flags).unwrap();
        let of_files = files
            .files
            .iter()
            .map(|file| crate::tail::component::of_path(Path::new(file.glob.as_str())));
        let components: Vec<_> = of_files
            .map(str::to_owned)
            .chain(units.into_iter().map(|unit| unit.component))
            .collect();
        assert!(
            !components.is_empty() && components.iter().all(|name| name != "unknown"),
            "{preset:?}: {components:?}"
        );
    }
}
