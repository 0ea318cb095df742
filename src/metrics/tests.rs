use super::{Counts, Format};
use crate::matcher::{Ruleset, spec};
use crate::pipeline::{Limits, Pipeline, Stream};
use crate::tail::{Block, Notice};

const TWO_COUNTERS: &str = "
metrics:
  - {name: a_total, help: a, labels: {kind: [known], name: []}}
  - {name: b_total, help: b, labels: {name: []}}
rules:
  - {name: a, metric: a_total, match: {message: 'a <name*>'}, labels: {kind: known, name: <name>}}
  - {name: b, metric: b_total, match: {message: 'b <name*>'}, labels: {name: <name>}}";

fn pipeline(rules: &str, counts: Counts) -> Pipeline {
    let document: spec::Document = serde_yaml::from_str(rules).unwrap();
    Pipeline::new(
        Ruleset::compile(&[document], &[]).unwrap(),
        Limits { series: 100, ..Limits::default() },
        counts,
    )
}

fn feed(pipeline: &mut Pipeline, text: impl AsRef<[u8]>) -> String {
    let block = Block { file: 0, starts_file: true, bytes: text.as_ref() };
    pipeline.handle("c", &mut Stream::default(), Notice::Block(block), |_| {});
    pipeline.registry.page(Format::Classic, Vec::new(), u64::MAX)
}

fn flood() -> String {
    (0..1000).map(|number| format!("a {number}\n")).collect()
}

#[track_caller]
fn assert_has(page: &str, lines: &[&str]) {
    for line in lines {
        assert!(page.lines().any(|have| have == *line), "no {line} in\n{page}");
    }
}

#[test]
fn a_flood_of_labels_overflows_and_leaves_room_for_other_metrics() {
    let page = feed(&mut pipeline(TWO_COUNTERS, Counts::default()), flood() + "a 0\nb new\n");
    let expected = [
        r#"a_total{component="c",kind="known",name="0"} 2"#,
        r#"a_total{component="c",kind="known",name="overflow"} 950"#,
        r#"b_total{component="c",name="new"} 1"#,
        r#"kubelog_input_problems_total{component="c",cause="series_overflow"} 950"#,
    ];
    assert_has(&page, &expected);
}

#[test]
fn idle_series_make_room_and_their_counts_go_nowhere() {
    let mut pipeline = pipeline(TWO_COUNTERS, Counts::default());
    feed(&mut pipeline, flood());
    pipeline.registry.now += 2 * 86_400;
    pipeline.registry.drop_idle_series();
    feed(&mut pipeline, "a 7\n");
    pipeline.registry.now += 2 * 86_400;
    pipeline.registry.drop_idle_series();
    let page = feed(&mut pipeline, "a fresh\n");
    let series: Vec<_> = page.lines().filter(|line| line.starts_with("a_total")).collect();
    assert_eq!(
        series,
        [
            r#"a_total{component="c",kind="known",name="7"} 2"#,
            r#"a_total{component="c",kind="known",name="fresh"} 1"#
        ]
    );
}

#[test]
fn any_bytes_make_a_valid_label() {
    let text = [b"b \"}\\\xff\t\x1b\n", format!("b {}\n", "é".repeat(500)).as_bytes()].concat();
    let page = feed(&mut pipeline(TWO_COUNTERS, Counts::default()), text);
    let expected = [
        "b_total{component=\"c\",name=\"\\\"}\\\\\u{fffd}\u{fffd}\u{fffd}\"} 1",
        &format!("b_total{{component=\"c\",name=\"{}\"}} 1", "é".repeat(126)),
        r#"kubelog_input_problems_total{component="c",cause="label_cut"} 1"#,
        r#"kubelog_input_problems_total{component="c",cause="label_invalid"} 1"#,
    ];
    assert_has(&page, &expected);
}

#[test]
fn counts_outlive_a_change_of_labels_and_buckets_and_a_spell_without_their_metric() {
    let histogram = |labels: &str, buckets: &str| {
        let values = labels.replace("[]", "<x>");
        format!(
            "metrics: [{{name: h, help: h, labels: {labels}, buckets: {buckets}}}]
rules: [{{name: h, metric: h, match: {{message: '<x> <took>'}}, labels: {values}, value: <took>}}]"
        )
    };
    let mut before = pipeline(&histogram("{x: []}", "[1, 2, 4]"), Counts::default());
    let page = feed(&mut before, "a 1s\nb 1.5\nb 3000ms\nb 1m\nb soon\n");
    assert_has(
        &page,
        &[
            r#"h_bucket{component="c",x="a",le="1"} 1"#,
            r#"kubelog_input_problems_total{component="c",cause="bad_value"} 1"#,
        ],
    );
    let mut without = pipeline(TWO_COUNTERS, before.registry.take_counts());
    assert!(!feed(&mut without, "\n").contains("h_count"));
    let page =
        feed(&mut pipeline(&histogram("{}", "[2, 10]"), without.registry.take_counts()), "\n");
    assert_has(
        &page,
        &[
            r#"h_bucket{component="c",le="2"} 2"#,
            r#"h_bucket{component="c",le="10"} 3"#,
            r#"h_count{component="c"} 4"#,
            r#"h_sum{component="c"} 65.5"#,
        ],
    );
}
