//! Puts an episode into words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Facts;
use super::shape::{Episode, Share};
use crate::scan::story::Strand;
use crate::scan::story::kind::KINDS;
use crate::tail::component;
use crate::words::{Moment, duration, excerpt, number, printable};

/// Standard input has no name to tell its component by.
const NAMELESS: &str = "the component";
const MOST_SHARES: usize = 20;
const MOST_CAUSES: usize = 2;
const LONGEST_NAME: usize = 64;

/// The events of `strands` by name, most first. Empty names are left out.
pub fn shares<N: AsRef<str> + Ord>(strands: &[Strand], name: impl Fn(&Strand) -> N) -> Vec<Share> {
    let mut counts = BTreeMap::<N, u64>::new();
    for strand in strands {
        *counts.entry(name(strand)).or_default() += strand.run.count;
    }
    let named = counts.into_iter().filter(|(name, _)| !name.as_ref().is_empty());
    let share =
        |(name, count): (N, u64)| Share { name: printable(name.as_ref().as_bytes()), count };
    let mut shares: Vec<_> = named.map(share).collect();
    shares.sort_by_key(|share| Reverse(share.count));
    shares
}

/// Fills in a kind's text. What comes from a log is never searched for placeholders.
pub fn fill(template: &str, count: u64, who: &str, subject: &str) -> String {
    let (n, mut text) = (number(count), String::new());
    for part in template.split_inclusive('}') {
        let (literal, placeholder) = part.split_once('{').unwrap_or((part, ""));
        text += literal;
        match (placeholder, count) {
            ("n}", _) => text += &n,
            ("s}", 2..) => text += "s",
            ("times}", 1) => text += "once",
            ("times}", _) => text += &format!("{n} times"),
            ("again}", 2..) => text += &format!(" {n} times"),
            ("who}", _) => text += who,
            ("subject}", _) => text += subject,
            _ => {}
        }
    }
    text
}

/// `timeout`, or `timeout 7, tls 2, …`
pub fn causes(why: &[Share]) -> String {
    let name = |share: &Share| excerpt(share.name.replace('_', " ").as_bytes(), LONGEST_NAME);
    if let [only] = why {
        return name(only);
    }
    let shown = why.iter().take(MOST_CAUSES);
    let shown = shown.map(|share| format!("{} {}", name(share), number(share.count)));
    let more = (why.len() > MOST_CAUSES).then(|| "…".to_owned());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

pub fn episode(rank: usize, strands: &[Strand], facts: &Facts) -> Episode {
    let (kind, mut run) = (&KINDS[strands[0].kind], strands[0].run);
    strands[1..].iter().for_each(|strand| run.absorb(&strand.run));
    let writer = |strand: &Strand| &facts.table.series[strand.series].writer;
    let mut who = shares(strands, |strand| match writer(strand) {
        writer if writer.node.is_empty() => writer.component.clone(),
        writer => format!("{}-{}", writer.component, writer.node),
    });
    let mut against = shares(strands, |strand| facts.subject(strand));
    let mut why = shares(strands, |strand| facts.label(strand, kind.cause));
    let components = shares(strands, |strand| &writer(strand).component);
    let writers = match (&who[..], &components[..]) {
        ([only], _) if only.name == component::UNKNOWN => NAMELESS.to_owned(),
        ([only], _) => only.name.clone(),
        (_, [only]) => format!("{} on {} nodes", only.name, who.len()),
        (_, [one, other]) => format!("{} and {}", one.name, other.name),
        (_, several) => format!("{} components", several.len()),
    };
    let subject = match &against[..] {
        [only] => {
            let name = excerpt(only.name.as_bytes(), LONGEST_NAME);
            match kind.subject.0 {
                noun @ ("lease" | "webhook") => format!("{noun} {name}"),
                _ => name,
            }
        }
        _ if kind.subject.1.is_empty() => format!("their {}s", kind.subject.0),
        several => format!("{} {}", number(several.len() as u64), kind.subject.1),
    };
    let sentence = match &*writers {
        NAMELESS => kind.sentence.replace(" from {who}", ""),
        _ => kind.sentence.to_owned(),
    };
    let mut summary = fill(&sentence, run.count, &writers, &subject);
    let is_timed = facts.metric(&strands[0]).is_histogram();
    if is_timed && kind.name != "custom" {
        summary += &format!(", up to {}", duration((run.longest * 1000.0) as i64));
    }
    if !why.is_empty() {
        let lead = if kind.cause == "waited_on" { "waiting on " } else { "" };
        summary += &format!(" ({lead}{})", causes(&why));
    }
    [&mut who, &mut against, &mut why].into_iter().for_each(|shares| shares.truncate(MOST_SHARES));
    Episode {
        rank,
        kind: kind.name,
        signal: kind.signal,
        start: Moment(run.first.millis),
        end: Moment(run.last),
        seconds: (run.last - run.first.millis) as f64 / 1000.0,
        count: run.count,
        summary,
        who,
        against,
        why,
        longest_seconds: is_timed.then_some(run.longest),
        first: facts.source(run.first),
    }
}
