//! Hands each event to the parts of the output that were asked for.

use super::backfill::Backfill;
use super::reader::{Place, Watcher};
use super::series::Table;
use super::story::Story;
use crate::pipeline::Seen;
use crate::record::Format;

pub struct Gatherer {
    pub table: Table,
    pub story: Option<Story>,
    pub backfill: Option<Backfill>,
}

impl Watcher for Gatherer {
    fn needs_times(&self) -> bool {
        self.story.is_some() || self.backfill.is_some()
    }

    #[inline]
    fn see(&mut self, seen: &Seen, place: Place) {
        if !self.needs_times() {
            return;
        }
        let (metrics, verdict) = (&seen.matcher.ruleset().metrics, seen.matcher.verdict());
        let mut is_known = seen.record.again || seen.matcher.saw_echo || !verdict.passed.is_empty();
        for event in verdict.events() {
            let metric = &metrics[event.metric];
            let series = self.table.number(place.log, seen.component, &event, metric);
            if let Some(story) = &mut self.story {
                story.count(series, &self.table, &event, seen, place);
            }
            if let Some(backfill) = &mut self.backfill {
                backfill.count(series, &event, metric, place);
            }
            is_known = true;
        }
        if let Some(story) = self.story.as_mut().filter(|_| !is_known) {
            story.unknown.offer(seen, place);
        }
        if let Some(backfill) = &mut self.backfill
            && seen.record.format() != Format::Plain
        {
            backfill.mark(place);
        }
    }
}
