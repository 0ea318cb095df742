use std::fs;

use super::pattern::Pattern;
use super::subject::Names;
use super::*;
use crate::config::Config;
use crate::record::{Counted, Decoder, Output, Record, Tally};
use crate::tail::Block;

/// The captures as `name=value`, if it matches.
fn captures(pattern: &str, text: &str) -> Option<String> {
    let mut names = Names::default();
    let pattern = Pattern::compile(&spec::Pattern::Text(pattern.to_owned()), &mut names).unwrap();
    let mut found = Vec::new();
    pattern.matches(text.as_bytes(), 0, &mut found).then_some(())?;
    let mut found: Vec<_> = found
        .into_iter()
        .map(|(slot, range)| format!("{}={}", names.name(slot), &text[range]))
        .collect();
    found.sort();
    Some(found.join(" "))
}

#[test]
fn patterns_match_from_the_start_and_cut_out_captures() {
    for (pattern, text, expected) in [
        ("lease lost", "lease lost today", Some("")),
        ("lease lost", "no lease lost", None),
        ("lease lost$", "lease lost today", None),
        ("*lost$", "lost, found, lost\n", Some("")),
        ("lease <name>", "lease a/b\nmore", Some("name=a/b")),
        ("lease <name>", "lease ", None),
        ("lease <name>: ", "lease two words: x", None),
        ("*dial <to>: refused", "dial a: timeout; dial [::1]:2: refused", Some("to=[::1]:2")),
        ("<who*> said <what*>", "a b said c said d", Some("what=c said d who=a b")),
        ("<_> \\<nil> \\* \\$", "x <nil> * $", Some("")),
    ] {
        assert_eq!(captures(pattern, text).as_deref(), expected, "{pattern} on {text}");
    }
}

/// Rules that between them use every way through the sieve.
const VARIED_RULES: &str = r#"
metrics:
  - {name: a_total, help: a, labels: {x: []}}
  - {name: b_total, help: b}
  - {name: c_total, help: c}
  - {name: d_total, help: d}
  - {name: e_total, help: e}
  - {name: f_total, help: f}
rules:
  - {name: short, metric: a_total, match: {text: '*EOF<x*>'}, labels: {x: <x>}}
  - {name: regex, metric: b_total, match: {message: {regex: '(Skipping|Adding) (API|Group\w+)'}}}
  - {name: quoted, metric: c_total, match: {message: ['"', '*"https://down.lab.svc:443/']}}
  - {name: field, metric: d_total, match: {field.controller: '*-controller'}}
  - {name: no-literal, metric: e_total, match: {severity: warning}}
  - {name: any-case, metric: f_total, match: {error: {regex: '(?i)HANDLER timeout'}}}
"#;

fn matcher(directory: &tempfile::TempDir, rules: &str) -> Matcher {
    let path = directory.path().join("rules.yaml");
    fs::write(&path, rules).unwrap();
    Matcher::new(Config::load(Some(&path)).unwrap().ruleset().unwrap())
}

fn verdicts(
    pieces: Vec<&[u8]>,
    matcher: &mut Matcher,
    evaluate: fn(&mut Matcher, &Record, &mut Counted),
) -> Vec<String> {
    let (mut decoder, mut verdicts) = (Decoder::default(), Vec::new());
    let mut sink = |record: &Record, counted: &mut Counted| {
        evaluate(matcher, record, counted);
        let describe = |event: Event| {
            format!(
                "{} {} {:?} {}",
                record.origin.line,
                event.rule,
                event.labels().collect::<Vec<_>>(),
                event.value
            )
        };
        verdicts.extend(matcher.verdict().events().map(describe));
    };
    let mut output = Output { sink: &mut sink, limit: 8192, tally: Tally::default() };
    pieces
        .into_iter()
        .for_each(|bytes| decoder.feed(&Block { file: 0, starts_file: false, bytes }, &mut output));
    decoder.finish(&mut output);
    verdicts
}

#[test]
fn the_sieve_agrees_with_trying_every_rule_wherever_blocks_are_cut() {
    let logs =
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/*/pods/*/*/*.log"))
            .unwrap();
    let corpus: Vec<u8> = logs.flat_map(|path| fs::read(path.unwrap()).unwrap()).collect();
    let lines: Vec<_> = corpus.split_inclusive(|&byte| byte == b'\n').collect();
    let directory = tempfile::tempdir().unwrap();
    let mut matchers = [matcher(&directory, ""), matcher(&directory, VARIED_RULES)];
    let mut events = 0;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = Vec::new();
        for _ in 0..20 {
            let (run, is_bare) = (&lines[random.usize(..lines.len() - 12)..][..12], random.bool());
            for line in run {
                let mut line = line
                    .splitn(if is_bare { 4 } else { 1 }, |&byte| byte == b' ')
                    .last()
                    .unwrap()
                    .to_vec();
                // Damage moves literals to other alignments, and breaks quoting.
                if line.len() > 2 && random.u8(..4) == 0 {
                    let at = random.usize(..line.len() - 2);
                    line.splice(
                        at..at + random.usize(..2),
                        (0..random.usize(..3)).map(|_| *random.choice(b" \"\\:x\xff").unwrap()),
                    );
                }
                text.extend(line);
            }
        }
        let (mut blocks, mut rest) = (Vec::new(), &text[..]);
        while !rest.is_empty() {
            let longest = rest.len().min(1 << random.u8(..14));
            blocks.extend(rest.split_off(..random.usize(1..=longest)));
        }
        let matcher = &mut matchers[seed as usize % 2];
        let by_line = text.split_inclusive(|&byte| byte == b'\n').collect();
        let simple = verdicts(by_line, matcher, |matcher, record, counted| {
            matcher.evaluate_every_rule(record, "etcd", counted)
        });
        let fast = verdicts(blocks, matcher, |matcher, record, counted| {
            _ = matcher.evaluate(record, "etcd", counted)
        });
        assert_eq!(fast, simple, "seed {seed}");
        events += simple.len();
    }
    assert!(events > 2000, "only {events} events were compared");
}

#[test]
fn no_built_in_rule_has_to_be_tried_on_every_record() {
    let ruleset = Config::load(None).unwrap().ruleset().unwrap();
    for (_, condition) in &ruleset.clauses[..ruleset.first_echo_clause] {
        let literals = condition.literals().unwrap();
        assert!(literals.iter().all(|literal| literal.is_cheap()), "{literals:?}");
    }
}
