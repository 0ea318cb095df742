//! What each series means to a person, and the words for it.

use clap::ValueEnum;
use serde::Serialize;

use crate::matcher::Metric;
use crate::scan::series::Series;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    /// Refused connections
    Refused,
    /// Webhook failures
    Webhooks,
    /// Slow traces, and etcd's warnings and timeouts
    Slow,
    /// etcd's elections, and leases that were lost or changed hands
    Leadership,
    /// Fatal exits, certificate errors, alarms, your own rules and the like
    Other,
}

impl Signal {
    pub const ALL: [Self; 5] =
        [Self::Refused, Self::Webhooks, Self::Slow, Self::Leadership, Self::Other];

    pub fn title(self) -> &'static str {
        [
            "Refused connections",
            "Webhook failures",
            "Slow requests",
            "Leader changes",
            "Other failures",
        ][self as usize]
    }
}

/// In its texts, `{n}` is a number of events, `{s}` their plural ending, `{times}` is "once" or
/// "n times", `{again}` is the same but silent about once, `{who}` logged them, and `{subject}` is
/// what they were about.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// Without `kubelog_`.
    metric: &'static str,
    /// Labels and the values that they must have.
    when: &'static [(&'static str, &'static [&'static str])],
    /// `None` for routine events, which are no incident.
    pub signal: Option<Signal>,
    /// For the verdict.
    pub brief: &'static str,
    /// For the timeline. Empty if another kind tells of the same events.
    pub sentence: &'static str,
    /// The label that is the subject, and the word for several of its values. Without that word,
    /// they are told of together, as "their leases".
    pub subject: (&'static str, &'static str),
    /// The label that says why.
    pub cause: &'static str,
    /// Events further apart, in milliseconds, are separate episodes.
    pub gap: i64,
}

/// Clients back off for up to a minute between tries.
pub const USUAL_GAP: i64 = 60_000;

const fn kind(
    name: &'static str,
    metric: &'static str,
    brief: &'static str,
    sentence: &'static str,
) -> Kind {
    Kind {
        name,
        metric,
        when: &[],
        signal: None,
        brief,
        sentence,
        subject: ("", ""),
        cause: "",
        gap: USUAL_GAP,
    }
}

impl Kind {
    const fn of(self, signal: Signal) -> Self {
        Self { signal: Some(signal), ..self }
    }

    const fn when(self, when: &'static [(&'static str, &'static [&'static str])]) -> Self {
        Self { when, ..self }
    }

    const fn about(self, label: &'static str, plural: &'static str) -> Self {
        Self { subject: (label, plural), ..self }
    }

    const fn because(self, cause: &'static str) -> Self {
        Self { cause, ..self }
    }

    const fn gap(self, seconds: i64) -> Self {
        Self { gap: seconds * 1000, ..self }
    }

    /// Its position in `KINDS`. `is_first` asks for the routine form of a change of leader.
    pub fn find(series: &Series, metrics: &[Metric], is_first: bool) -> usize {
        let name = metrics[series.metric].name.strip_prefix("kubelog_");
        let holds = |(label, values): &(&str, &[&str])| {
            series.label(metrics, label).is_some_and(|value| values.contains(&value))
        };
        let fits = |kind: &Self| {
            Some(kind.metric) == name
                && kind.when.iter().all(holds)
                && !(is_first && kind.signal.is_some())
        };
        KINDS.iter().position(fits).unwrap_or_else(|| Self::named("custom"))
    }

    pub fn named(name: &str) -> usize {
        KINDS
            .iter()
            .position(|kind| kind.name == name)
            .expect("the names used in this module are in the table")
    }
}

const fn refused(name: &'static str, brief: &'static str, sentence: &'static str) -> Kind {
    kind(name, "connection_refused_total", brief, sentence)
        .of(Signal::Refused)
        .about("target", "addresses")
}

const fn webhook(name: &'static str, brief: &'static str, sentence: &'static str) -> Kind {
    kind(name, "webhook_failures_total", brief, sentence)
        .of(Signal::Webhooks)
        .about("webhook", "webhooks")
        .because("reason")
}

const fn etcd_call(name: &'static str, brief: &'static str, sentence: &'static str) -> Kind {
    kind(name, "etcd_client_errors_total", brief, sentence).because("reason")
}

/// The first that fits a series is its kind. Earlier ones also come first when room is short.
#[rustfmt::skip]
pub static KINDS: &[Kind] = {
    use Signal::{Leadership, Other, Slow};
    &[
    refused("apiserver_refused", "{n} by the apiserver", "the apiserver at {subject} refused {n} connection{s} from {who}")
        .when(&[("peer", &["apiserver"])]),
    refused("etcd_refused", "{n} by etcd", "etcd at {subject} refused {n} connection{s} from {who}")
        .when(&[("peer", &["etcd"])]),
    kind("etcd_alarm", "etcd_alarms_total", "{n} sign{s} of an etcd alarm", "{who} reported the alarm {subject}{again}")
        .of(Other).about("alarm", "kinds"),
    kind("lease_lost", "leases_lost_total", "{n} lease{s} lost", "{who} lost {subject}{again}")
        .of(Leadership).about("lease", "").gap(30),
    kind("election", "etcd_leader_changes_total", "{n} etcd election{s}", "etcd elected a new leader{again}")
        .of(Leadership),

    // Outside the apiserver, the "webhook" that reviews tokens and access is the apiserver.
    kind("review_refused", "webhook_failures_total", "", "")
        .when(&[("webhook", &["apiserver"]), ("reason", &["connection_refused"])]),
    kind("review_failed", "webhook_failures_total", "{n} access check{s} that the apiserver failed", "the apiserver failed {n} access check{s} from {who}")
        .when(&[("webhook", &["apiserver"])]).of(Other).because("reason"),
    webhook("webhook_closed", "{n} failed closed", "{subject} failed closed, rejecting {n} call{s}")
        .when(&[("policy", &["closed"])]),
    webhook("webhook_open", "{n} failed open", "{subject} failed open, skipping {n} call{s}")
        .when(&[("policy", &["open"])]),
    webhook("conversion_webhook", "{n} in conversion", "conversion by {subject} failed {times}")
        .when(&[("kind", &["conversion"])]),
    webhook("authentication_webhook", "{n} in authentication", "authentication by {subject} failed {times}")
        .when(&[("kind", &["authentication"])]),
    webhook("authorization_webhook", "{n} in authorization", "authorization by {subject} failed {times}")
        .when(&[("kind", &["authorization"])]),
    webhook("audit_webhook", "{n} in audit", "audit by {subject} failed {times}"),

    kind("etcd_slow", "etcd_slow_operations_total", "{n} etcd warning{s}", "{who} warned of {n} slow operation{s}")
        .of(Slow).because("operation"),
    kind("webhook_trace", "slow_trace_duration_seconds", "{n} held up by webhooks", "webhooks held up {n} operation{s} in {who}")
        .when(&[("waited_on", &["webhook"])]).of(Slow),
    kind("slow_trace", "slow_trace_duration_seconds", "{n} Kubernetes trace{s}", "{who} traced {n} slow operation{s}")
        .of(Slow).because("waited_on"),
    kind("slow_sql", "kine_slow_sql_duration_seconds", "{n} SQL statement{s}", "{who} ran {n} slow SQL statement{s}")
        .of(Slow),
    kind("fatal_exit", "component_fatal_exits_total", "{n} fatal exit{s}", "{who} exited{again}")
        .of(Other).because("reason").gap(30),
    kind("crash_loop", "", "{n} starts in a crash loop", "{who} kept restarting, {times}")
        .of(Other).gap(3600),
    kind("lease_taken", "leases_acquired_total", "{n} lease takeover{s}", "{who} took over {subject}{again}")
        .of(Leadership).about("lease", "").gap(30),
    etcd_call("etcd_call_leader", "{n} etcd call{s} hit by an election", "an etcd election failed {n} call{s} from {who}")
        .when(&[("reason", &["leader_changed", "no_leader"])]).of(Leadership),
    etcd_call("etcd_call_timeout", "{n} etcd call{s} timed out", "{n} call{s} from {who} to etcd timed out")
        .when(&[("reason", &["timeout"])]).of(Slow).because(""),
    etcd_call("etcd_call_canceled", "", "")
        .when(&[("reason", &["canceled"])]),
    etcd_call("etcd_call_failed", "{n} failed etcd call{s}", "{n} call{s} from {who} to etcd failed")
        .of(Other),
    kind("certificate", "certificate_errors_total", "{n} bad certificate{s}", "{who} refused a certificate{again}")
        .of(Other).because("reason"),
    kind("aggregated_api", "aggregated_api_failures_total", "{n} aggregated API failure{s}", "{subject} did not answer {n} check{s}")
        .of(Other).about("apiservice", "aggregated APIs").because("reason"),
    refused("etcd_peer_refused", "{n} by etcd peers", "the etcd peer at {subject} refused {n} connection{s} from {who}")
        .when(&[("peer", &["etcd_peer"])]),
    refused("kubelet_refused", "{n} by kubelets", "the kubelet at {subject} refused {n} connection{s} from {who}")
        .when(&[("peer", &["kubelet"])]),
    refused("webhook_refused", "{n} by webhooks", "")
        .when(&[("peer", &["webhook"])]),
    refused("other_refused", "{n} by others", "{subject} refused {n} connection{s} from {who}"),
    kind("leader_lost", "etcd_leaders_lost_total", "an etcd member leaderless {times}", "{who} was left without a leader{again}")
        .of(Leadership),
    kind("etcd_trace", "etcd_trace_duration_seconds", "{n} etcd trace{s}", "{who} traced {n} slow request{s}")
        .of(Slow),
    kind("request_timeout", "request_timeouts_total", "{n} request timeout{s}", "{n} request{s} timed out in {who}")
        .of(Other),
    kind("custom", "", "{n} by your own rules", "{who} counted {n} in {subject}")
        .of(Other).about("", "metrics"),

    kind("first_lease", "leases_acquired_total", "", "{who} acquired {subject}")
        .about("lease", "leases").gap(10),
    kind("start", "component_starts_total", "", "{who} started")
        .gap(10),
    kind("boot_election", "etcd_leader_changes_total", "", "etcd found its leader after starting")
        .gap(10),
    kind("boot_refused", "", "", "{subject} refused {n} connection{s} from {who}, just started")
        .about("target", "addresses"),
    kind("boot_slow", "", "", "{who} reported slowness {times}, just started"),
    kind("webhook_canceled", "webhook_cancellations_total", "", "clients gave up on {n} call{s} to {subject}")
        .about("webhook", "webhooks"),
    kind("throttled", "client_throttle_duration_seconds", "", "{who} waited on its own rate limit {times}"),
    kind("election_won", "etcd_elections_won_total", "", ""),
    ]
};
