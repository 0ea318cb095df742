use std::time::Duration;

use super::*;
use crate::tail::Block;

const WARNING: &str = "W0102 03:04:05.000001       1 a.go:1] ";
const TRACE: [&str; 3] = [
    r#"I0102 03:04:05.000001       1 trace.go:236] Trace[7]: "Get" (02-Jan-2026 03:04:04.000) (total time: 900ms):"#,
    r#"Trace[7]: ---"About to write a response" 900ms (03:04:04.900)"#,
    "Trace[7]: [900ms] [900ms] END",
];

/// Keeps the last form in which each record was shown.
#[derive(Default)]
struct Reader {
    decoder: Decoder,
    messages: Vec<String>,
    tally: Tally,
}

fn decoded(text: Text) -> String {
    let mut bytes = Vec::new();
    text.decode_into(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Reader {
    fn with(&mut self, action: impl FnOnce(&mut Decoder, &mut Output)) -> &mut Self {
        let mut sink = |record: &Record, counted: &mut Counted| {
            let message = decoded(record.message());
            match counted.first() {
                Some(&earlier) => self.messages[earlier as usize] = message,
                None => {
                    counted.push(self.messages.len() as u32);
                    self.messages.push(message);
                }
            }
        };
        let mut output = Output { sink: &mut sink, limit: 4096, tally: self.tally };
        action(&mut self.decoder, &mut output);
        self.tally = output.tally;
        self
    }

    fn feed(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.with(|decoder, output| {
            decoder.feed(&Block { file: 0, starts_file: false, bytes: text.as_ref() }, output)
        })
    }

    fn feed_new_file(&mut self, text: &str) -> &mut Self {
        self.with(|decoder, output| {
            decoder.feed(&Block { file: 1, starts_file: true, bytes: text.as_bytes() }, output)
        })
    }

    fn rest(&mut self, seconds: u64) -> &[String] {
        &self
            .with(|decoder, output| decoder.rest(Duration::from_secs(seconds), false, output))
            .messages
    }

    fn finish(&mut self) -> Vec<String> {
        self.with(Decoder::finish).messages.clone()
    }
}

fn messages(text: impl AsRef<[u8]>) -> Vec<String> {
    Reader::default().feed(text).finish()
}

fn each_record<T>(text: &str, mut describe: impl FnMut(&Record) -> T) -> Vec<T> {
    let (mut decoder, mut described) = (Decoder::default(), Vec::new());
    let mut sink = |record: &Record, _: &mut Counted| described.push(describe(record));
    let mut output = Output { sink: &mut sink, limit: 4096, tally: Tally::default() };
    decoder.feed(&Block { file: 0, starts_file: true, bytes: text.as_bytes() }, &mut output);
    decoder.finish(&mut output);
    described
}

/// One record of each form that spans lines, and some that do not.
fn sample() -> Vec<String> {
    let lines = [
        &format!("{WARNING}first") as &str,
        TRACE[0],
        TRACE[1],
        TRACE[2],
        r#"{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"from \"zap\""}"#,
        &format!("{WARNING}connect to {{"),
        r#"  "Addr": "a""#,
        "}. Err: no",
        &format!(r#"{WARNING}"Unhandled Error" err=<"#),
        "\tone",
        "\ttwo",
        r#" > logger="UnhandledError""#,
        &format!("{WARNING}last"),
    ];
    lines.map(str::to_owned).into()
}

#[test]
fn every_wrapping_gives_the_same_records() {
    let expected = messages(sample().join("\n"));
    assert_eq!(
        expected[2..],
        ["from \"zap\"", "connect to {\n  \"Addr\": \"a\"\n}. Err: no", "one\ntwo", "last"]
    );
    assert_eq!(expected[1].lines().count(), 3);
    let prefixes = [
        "2026-01-02T03:04:05.000000001Z stderr F ",
        "2026-01-02T03:04:05+01:00 stdout F:more ",
        "2026-01-02T03:04:05.1Z ",
        "[pod/etcd-cp1/etcd] 2026-01-02T03:04:05.12Z ",
        "Jan  2 03:04:05 cp1 k3s[812]: ",
        " 1月 02 03:04:05 cp1 kubelet[812]: ",
        "janv. 02 03:04:05 cp1 rke2[1]: ",
        "Fri 2026-01-02 03:04:05 UTC cp1 k3s[812]: ",
        "[  123.456789] cp1 k3s[812]: ",
        "kube-system kube-apiserver-cp1 kube-apiserver ",
        "192.0.2.10: ",
    ];
    let quoted = |line: &str| serde_json::to_string(line).unwrap();
    type Wrapping<'a> = Box<dyn Fn(&str) -> String + 'a>;
    let mut wrappings: Vec<Wrapping> = vec![
        Box::new(|line| format!("{line}\r\n\r\n")),
        Box::new(|line| {
            format!(
                "{{\"log\":{},\"stream\":\"stderr\",\"time\":\"2026-01-02T03:04:05Z\"}}\n",
                quoted(&format!("{line}\n"))
            )
        }),
        Box::new(|line| {
            format!(
                "Jan 02 03:04:05 cp1 k0s[9]: time=\"2026-01-02 03:04:05\" level=info msg={} component=etcd stream=stderr\n",
                quoted(line)
            )
        }),
    ];
    wrappings.extend(
        prefixes.map(|prefix| Box::new(move |line: &str| format!("{prefix}{line}\n")) as Box<_>),
    );
    for wrap in wrappings {
        let text: String = sample().iter().map(|line| wrap(line)).collect();
        assert_eq!(messages(&text), expected, "{text}");
        assert_eq!(messages(format!("\u{feff}{text}")), expected, "{text}");
        assert_eq!(messages(format!("me@cp1:~$ cat log\n{text}"))[1..], expected, "{text}");
    }
}

#[test]
fn partial_frames_are_joined_within_their_stream() {
    let frame = |stream, tag, text| format!("2026-01-02T03:04:05Z {stream} {tag} {text}\n");
    let cri = [
        frame("stderr", "P", &WARNING[..9]),
        frame("stdout", "F", "noise"),
        frame("stderr", "P", &WARNING[9..]),
        frame("stderr", "F", "whole"),
    ];
    assert_eq!(messages(cri.concat()), ["noise", "whole"]);
    let docker = format!(
        "{{\"log\":\"{WARNING}a \\u003c\",\"stream\":\"stderr\"}}\n{{\"log\":\" b\\n\",\"stream\":\"stderr\"}}\n"
    );
    assert_eq!(messages(docker), ["a < b"]);
    let chunk = |text, number| {
        format!(
            "time=\"2026-01-02 03:04:05\" level=info msg=\"{text}\" chunk={number} component=etcd\n"
        )
    };
    assert_eq!(messages(chunk(&*format!("{WARNING}wh"), 1) + &chunk("ole", 2)), ["whole"]);
}

#[test]
fn interleaved_pods_keep_their_own_records() {
    let text: String = TRACE
        .iter()
        .flat_map(|line| ["a", "b"].map(|pod| format!("[pod/{pod}/kube-apiserver] {line}\n")))
        .collect();
    let described = each_record(&text, |record| {
        (record.origin.component.map(str::to_owned), record.origin.line, record.text.len())
    });
    let (component, length) = (Some("kube-apiserver".to_owned()), TRACE.join("\n").len());
    assert_eq!(described, [(component.clone(), 1, length), (component, 2, length)]);
}

#[test]
fn a_collapsed_log_of_any_length_reads_as_the_original() {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let original = (sample().join("\n") + "\n").repeat(50);
    let expected: Vec<_> = messages(&original).iter().map(|message| squeeze(message)).collect();
    let mut reader = Reader::default();
    assert_eq!(reader.feed(squeeze(&original)).finish(), expected);
    assert_eq!(reader.tally.cut, 0);
}

#[test]
fn quoted_headers_start_no_record() {
    let inner = "E0102 03:04:05.000001 1 b.go:2] inner";
    for text in [
        format!("{WARNING}denied: {inner}"),
        format!("W0102 03:04:05.000001 1234567 a.go:1] denied: {inner}"),
        format!("2026-01-02T03:04:05Z stderr F W0102 03:04:05.000001 1 a.go:1] denied: {inner}"),
        format!("{WARNING}denied:\nbecause {inner}"),
        format!("{WARNING}\"denied\" err=<\n\t2026-01-02T03:04:05Z {inner}\n\t{inner}\n >"),
        format!(
            "Jan 02 03:04:05 cp1 k3s[1]: {WARNING}denied:\nJan 02 03:04:05 cp1 k3s[1]: as it says: {inner}"
        ),
        format!("{{\"msg\":\"denied}} {inner}\"}}"),
    ] {
        assert_eq!(messages(&text).len(), 1, "{text}");
    }
}

#[test]
fn a_record_is_shown_at_once_unless_it_promises_more() {
    let mut reader = Reader::default();
    assert_eq!(reader.feed(format!("{WARNING}one\n")).rest(0), ["one"]);
    assert_eq!(reader.feed("more\n").rest(0), ["one\nmore"]);
    assert_eq!(reader.feed(format!("{}\n", TRACE[0])).rest(0).len(), 1);
    assert_eq!(reader.rest(1).len(), 2);
    assert_eq!(reader.feed(format!("{}\n{}\n", TRACE[1], TRACE[2])).finish()[1].lines().count(), 3);
    assert_eq!(reader.messages.len(), 2);
}

#[test]
fn a_last_line_is_shown_after_five_seconds_and_can_still_be_finished() {
    let mut reader = Reader::default();
    assert!(reader.feed(format!("{WARNING}connection ref")).rest(4).is_empty());
    assert_eq!(reader.rest(5), ["connection ref"]);
    assert_eq!(reader.feed("used\n").finish(), ["connection refused"]);
    let mut reader = Reader::default();
    reader.feed(format!("{WARNING}one\nW01")).rest(5);
    assert_eq!(reader.feed(format!("{}two\n", &WARNING[3..])).finish()[1], "two");
    let mut reader = Reader::default();
    assert!(
        reader.feed(format!("2026-01-02T03:04:05Z stderr F {WARNING}half")).rest(60).is_empty()
    );
}

#[test]
fn a_line_may_end_in_the_next_file_or_late_in_its_own() {
    assert_eq!(
        Reader::default().feed(format!("{WARNING}wh")).feed_new_file("ole\n").finish(),
        ["whole"]
    );
    let late = Reader::default()
        .feed(format!("{WARNING}ol"))
        .feed_new_file(&format!("{WARNING}new\n"))
        .feed("d\n")
        .finish();
    assert_eq!(late, ["new", "old"]);
}

#[test]
fn a_long_record_keeps_its_start_and_its_end() {
    let middle = "x".repeat(100_000);
    let frames: String =
        (0..1000).map(|_| format!("2026-01-02T03:04:05Z stderr P {}\n", &middle[..100])).collect();
    let framed = format!(
        "2026-01-02T03:04:05Z stderr P {WARNING}start\n{frames}2026-01-02T03:04:05Z stderr F end"
    );
    for long in [
        format!("{WARNING}start{middle}end"),
        format!("{WARNING}start\n{}end", "x\n".repeat(9000)),
        framed,
    ] {
        let mut reader = Reader::default();
        let read = reader.feed(format!("{long}\n{WARNING}next\n")).finish();
        assert!(read[0].starts_with("start") && read[0].ends_with("end") && read[0].len() < 4096);
        assert_eq!((&read[1..], reader.tally.cut), (&["next".to_owned()][..], 1));
    }
}

#[test]
fn each_format_has_a_severity_a_file_a_message_and_an_error() {
    for (line, expected) in [
        (
            r#"E0102 03:04:05.000001       1 a.go:1] "m \"q\"" n={"err": "]"} err="e\xc3\xa9""#,
            "error a.go m \"q\" eé",
        ),
        (
            r#"I0102 03:04:05.000001       1 a.go:1] "quoted" is printf"#,
            "info a.go \"quoted\" is printf ",
        ),
        (r#"{"o":{"msg":"no"}, "err": "e", "msg": "m", "caller": "x/a.go:1"}"#, "error a.go m e"),
        (r#"{"ts":1,"caller":"x/a.go:1","msg":"m","v":0}"#, "info a.go m "),
        (r#"{"level":"fatal","msg":"m","error":"cut sho"#, "fatal  m cut sho"),
        (r#"time="2026-01-02T03:04:05Z" level=warning msg=m error="e""#, "warning  m e"),
        ("2026-01-02 03:04:05.000001 C | etcdmain: m", "fatal  m "),
        ("WARNING: 2026/01/02 03:04:05 m", "warning  m "),
        ("2026/01/02 03:04:05 ERROR m", "error  m "),
        ("2026-01-02T03:04:05.1Z\twarn\traft\tx/a.go:1\tm\t{\"error\": \"e\"}", "warning a.go m e"),
        ("fatal error: m", "fatal  fatal error: m "),
        ("failed for no reason", "none  failed for no reason "),
    ] {
        let described = each_record(line, |record| {
            assert_eq!(record.is_fatal(), record.severity() == Severity::Fatal);
            let (file, error) =
                (decoded(record.file().into()), record.error().map(decoded).unwrap_or_default());
            format!("{} {file} {} {error}", record.severity().name(), decoded(record.message()))
        });
        assert_eq!(described, [expected]);
    }
}

fn times(text: &str, latest: &str) -> Vec<String> {
    let mut clock = Clock::not_after(latest.parse().unwrap());
    each_record(text, |record| {
        jiff::Timestamp::from_millisecond(clock.time(record).unwrap().millis).unwrap().to_string()
    })
}

#[test]
fn the_runtimes_time_is_preferred_to_the_records_own() {
    for line in [
        &*format!("2026-01-02T04:04:05.25+01:00 stderr F {}", WARNING.replace("0102", "0606")),
        r#"{"ts":1767323045250.9,"msg":"m"}"#,
        r#"{"ts":"2026-01-01T22:04:05.250-0500","msg":"m"}"#,
        "2026-01-02 03:04:05.250001 W | a: m",
        "I0102 03:04:05.250001       1 a.go:1] m",
    ] {
        assert_eq!(times(line, "2026-06-01T00:00:00Z"), ["2026-01-02T03:04:05.25Z"], "{line}");
    }
}

#[test]
fn klog_keeps_its_order_across_new_year() {
    let text = "I1231 23:59:59.000000       1 a.go:1] a\nI0101 00:00:01.000000       1 a.go:1] b";
    for latest in ["2026-01-01T00:00:02Z", "2026-12-20T00:00:00Z"] {
        assert_eq!(times(text, latest), ["2025-12-31T23:59:59Z", "2026-01-01T00:00:01Z"]);
    }
    assert_eq!(
        times("I0229 00:00:00.000000       1 a.go:1] a", "2027-01-01T00:00:00Z"),
        ["2024-02-29T00:00:00Z"]
    );
}

#[test]
fn stalls_in_every_further_line_do_not_multiply_the_marks() {
    let mut reader = Reader::default();
    reader.feed(format!("{WARNING}one\n"));
    for _ in 0..12 {
        reader.feed("more");
        reader.with(|decoder, output| decoder.rest(Duration::from_secs(5), false, output));
        reader.feed("\n");
    }
    let saved = serde_json::to_string(&reader.decoder).unwrap();
    assert!(saved.contains(r#""counted":[0]"#), "{saved}");
}

#[test]
fn a_collapsed_record_may_be_empty_or_cut_inside_its_header() {
    let header = "I0102 03:04:05.000001 1 a.go:1";
    assert_eq!(messages(format!("{header}] {header}] two\n")), ["", "two"]);
    assert_eq!(messages(format!("{header} {header}] two\n")), [header, "two"]);
}
