//! Merges the strands of all logs into episodes, and ranks them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Facts;
use super::shape::Episode;
use super::wording;
use crate::scan::story::Strand;
use crate::scan::story::kind::{KINDS, Kind, Signal};

/// Up to this many subjects that fail together get an episode each.
const MOST_APART: usize = 3;
const MOST_EPISODES: usize = 500;
/// How long after its start, in milliseconds, a component may wait for its peers to start too.
const BOOT: i64 = 30_000;
/// A component may dial this long before it logs its version, which counts as its start.
const BEFORE_VERSION: i64 = 2000;
const FEW: u64 = 3;
/// More starts than this in an hour are a crash loop, as for the alert.
const USUAL_STARTS: usize = 5;
const HOUR: i64 = 3_600_000;

/// Strands of one kind, in order of time. Never empty.
type Cluster = Vec<Strand>;

fn clusters<K: Ord>(strands: &[Strand], facts: &Facts, key: impl Fn(&Strand) -> K) -> Vec<Cluster> {
    let mut all = Vec::<Cluster>::new();
    let mut open = BTreeMap::<K, (usize, i64)>::new();
    for strand in strands {
        let gap = KINDS[strand.kind].gap.max(facts.story.runs.forced_gap);
        match open.get_mut(&key(strand)) {
            Some((index, last)) if strand.run.first.millis <= *last + gap => {
                all[*index].push(*strand);
                *last = strand.run.last.max(*last);
            }
            _ => {
                open.insert(key(strand), (all.len(), strand.run.last));
                all.push(vec![*strand]);
            }
        }
    }
    all
}

/// A component that is killed, as for its memory or by a probe, logs nothing but its next start.
pub fn find_crash_loops(strands: &[Strand], facts: &Facts) -> Vec<Strand> {
    let (mut strands, mut starts) = (strands.to_vec(), BTreeMap::<_, Vec<_>>::new());
    for (index, strand) in strands.iter().enumerate() {
        if KINDS[strand.kind].name == "start" {
            let writer = &facts.table.series[strand.series].writer;
            starts.entry(writer).or_default().push((strand.run.first.millis, index));
        }
    }
    for window in starts.values().flat_map(|starts| starts.windows(USUAL_STARTS + 1)) {
        if window[USUAL_STARTS].0 - window[0].0 <= HOUR {
            window.iter().for_each(|&(_, index)| strands[index].kind = Kind::named("crash_loop"));
        }
    }
    strands
}

/// Components start in any order, and all at once on one disk. So refusals that soon end, and a
/// few slightly slow requests, are part of a healthy boot.
pub fn excuse_boots(strands: &[Strand], facts: &Facts) -> Vec<Strand> {
    let writer = |strand: &Strand| &facts.table.series[strand.series].writer;
    let (mut starts, mut exits) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for strand in strands {
        match KINDS[strand.kind].name {
            "start" => starts.entry(writer(strand)).or_default().push(strand.run.first.millis),
            "fatal_exit" => _ = exits.insert(writer(strand)),
            _ => {}
        }
    }
    let is_boot = |strand: &Strand| {
        let Strand { run, .. } = strand;
        let starts = starts.get(writer(strand)).map_or(&[][..], Vec::as_slice);
        let start = starts.get(starts.partition_point(|&start| start < run.last - BOOT));
        start.is_some_and(|&start| start <= run.first.millis + BEFORE_VERSION)
            && !exits.contains(writer(strand))
    };
    // Refusals at the very end of a log may be the start of an outage.
    let has_ended = |Strand { run, .. }: &Strand| {
        let span = facts.outcomes[run.first.log as usize].span;
        span.is_some_and(|(_, end)| end > run.last + 1000)
    };
    let is_slight = |Strand { run, .. }: &Strand| run.count <= FEW && run.longest < 1.0;
    let mut all = clusters(strands, facts, |strand| strand.kind);
    for cluster in all.iter_mut().filter(|cluster| cluster.iter().all(is_boot)) {
        let kind = &KINDS[cluster[0].kind];
        let excuse = match kind.name {
            "webhook_refused" => continue,
            "etcd_slow" | "etcd_trace" if cluster.iter().all(is_slight) => "boot_slow",
            _ if kind.signal == Some(Signal::Refused) && cluster.iter().all(has_ended) => {
                "boot_refused"
            }
            _ => continue,
        };
        let excuse = Kind::named(excuse);
        cluster.iter_mut().for_each(|strand| strand.kind = excuse);
    }
    let mut strands = all.concat();
    strands.sort_by_key(|strand| strand.run.first);
    strands
}

/// The episodes in order of time, and how many there were before the least were dropped.
pub fn timeline(strands: &[Strand], facts: &Facts) -> (Vec<Episode>, usize) {
    let mut all = Vec::new();
    for together in clusters(strands, facts, |strand| strand.kind) {
        if KINDS[together[0].kind].sentence.is_empty() {
            continue;
        }
        let subject = |strand: &Strand| facts.subject(strand);
        let can_part = !KINDS[together[0].kind].subject.1.is_empty();
        if can_part && wording::shares(&together, subject).len() <= MOST_APART {
            all.extend(clusters(&together, facts, subject));
        } else {
            all.push(together);
        }
    }
    // Each kind's largest episode ranks above any kind's second, so that no storm hides the rest.
    all.sort_by_cached_key(|cluster| Reverse(cluster.iter().map(|it| it.run.count).sum::<u64>()));
    let mut taken = vec![0; KINDS.len()];
    let mut ranked: Vec<_> = all
        .into_iter()
        .map(|cluster| {
            let kind = cluster[0].kind;
            taken[kind] += 1;
            // Kinds further down the table give way to further episodes of those near its top.
            ((KINDS[kind].signal.is_none(), taken[kind] * (kind + 12), kind), cluster)
        })
        .collect();
    ranked.sort_by_key(|(order, _)| *order);
    let kept = (1..).zip(&ranked).take(MOST_EPISODES);
    let mut episodes: Vec<_> =
        kept.map(|(rank, (_, cluster))| wording::episode(rank, cluster, facts)).collect();
    episodes.sort_by_key(|episode| (episode.start, episode.rank));
    (episodes, ranked.len())
}
