# The dashboard's content. dashboard.py lays it out, and render.py writes the JSON.
#
# A query's `$nodes` stands for the job and instance matchers. Most panels name only their
# `series` and the labels to sum `by`, and their `kind` makes the query.
# Panels fill each line of 24 columns from the left.

- panels:
    - title: Refused connections
      description: Refused dials that the components reported in the time range.
      kind: signal
      series: kubelog_connection_refused_total{$nodes}
    - title: Webhook failures
      description: Failed webhook calls in the time range. A denial is not a failure.
      kind: signal
      series: kubelog_webhook_failures_total{$nodes, webhook!="apiserver"}
    - title: Slow etcd operations
      description: Warnings of slowness in etcd's own log. A busy etcd writes a few.
      kind: signal
      series: kubelog_etcd_slow_operations_total{$nodes}
    - title: Leader changes
      description: etcd's elections, as the member that saw most counted them, and leases lost.
      kind: signal
      query: >-
        sum(max(increase(kubelog_etcd_leader_changes_total{$nodes}[$__range]))
        or sum by (lease) (increase(kubelog_leases_lost_total{$nodes}[$__range])))

- row: Refused connections
  panels:
    - title: Refusals by peer
      description: What is refusing connections, and on which node that is noticed.
      kind: rate
      series: kubelog_connection_refused_total{$nodes}
      by: [peer, instance]
    - title: Who is refused by whom
      description: The component that dialled, and the address that refused it.
      kind: table
      series: kubelog_connection_refused_total{$nodes}
      by: [instance, component, peer, target]

- row: Webhooks
  panels:
    - title: Failures by webhook
      description: Policy closed means rejected requests. Policy open means skipped checks.
      kind: rate
      series: kubelog_webhook_failures_total{$nodes, webhook!="apiserver"}
      by: [webhook, policy]
    - title: Which webhook failed, and why
      description: Failed calls in the time range.
      kind: table
      series: kubelog_webhook_failures_total{$nodes, webhook!="apiserver"}
      by: [webhook, kind, policy, reason, instance]
    - title: Failures by cause
      description: One cause across many webhooks points at the network or at a node.
      kind: rate
      series: kubelog_webhook_failures_total{$nodes, webhook!="apiserver"}
      by: [reason]
    - title: Calls that the client gave up on
      description: The client left while the webhook was being called. These are not failures.
      kind: rate
      series: kubelog_webhook_cancellations_total{$nodes}
      by: [webhook, policy]

- row: Slow requests
  panels:
    - title: etcd's slow operations
      description: fdatasync and heartbeat point at the disk, read_index at the quorum.
      kind: rate
      width: 8
      series: kubelog_etcd_slow_operations_total{$nodes}
      by: [operation, instance]
    - title: etcd's traces
      description: How long the requests took that etcd traced, which it does above 100 ms.
      kind: heatmap
      width: 8
      series: kubelog_etcd_trace_duration_seconds_bucket{$nodes}
    - title: What etcd waited on
      description: Traced requests by their slowest step.
      kind: table
      width: 8
      series: kubelog_etcd_trace_duration_seconds_count{$nodes}
      by: [operation, slowest_step]
    - title: Kubernetes traces by what they waited on
      description: Storage is a weaker sign of slow etcd than etcd is.
      kind: rate
      width: 8
      series: kubelog_slow_trace_duration_seconds_count{$nodes}
      by: [waited_on]
      empty: &needs-verbosity None. From Kubernetes 1.31 traces need --v=2.
    - title: Kubernetes traces
      description: How long traced requests took. From Kubernetes 1.31 traces need --v=2.
      kind: heatmap
      width: 8
      series: kubelog_slow_trace_duration_seconds_bucket{$nodes}
    - title: Slow Kubernetes requests
      description: Traced requests in the time range.
      kind: table
      width: 8
      series: kubelog_slow_trace_duration_seconds_count{$nodes}
      by: [operation, resource, waited_on]
      empty: *needs-verbosity

- row: Elections and leases
  panels:
    - title: etcd leader changes
      description: Every member sees each election. A restarted member also sees one alone.
      kind: timeline
      width: 8
      series: kubelog_etcd_leader_changes_total{$nodes}
      by: [instance]
    - title: Leases acquired
      description: Where each lease went.
      kind: timeline
      width: 8
      series: kubelog_leases_acquired_total{$nodes}
      by: [lease, instance]
    - title: Leases lost
      description: A leader could not renew its lease. An orderly stop is not counted.
      kind: timeline
      width: 8
      series: kubelog_leases_lost_total{$nodes}
      by: [lease, instance]
    - title: etcd elections won
      description: Which member became the leader. These add up across nodes.
      kind: timeline
      width: 8
      series: kubelog_etcd_elections_won_total{$nodes}
      by: [instance]
    - title: etcd left without a leader
      description: A member lost its leader, and had none until the next election.
      kind: timeline
      width: 8
      series: kubelog_etcd_leaders_lost_total{$nodes}
      by: [instance]
    - title: Failed requests to etcd
      description: As the apiserver saw them. The only sign of an election in an external etcd.
      kind: rate
      width: 8
      series: kubelog_etcd_client_errors_total{$nodes, reason!="canceled"}
      by: [reason, instance]

- row: Other failures
  panels:
    - title: Component starts
      description: A start without a fatal exit before it is an upgrade, a reboot or a kill.
      kind: timeline
      series: kubelog_component_starts_total{$nodes}
      by: [component, instance]
    - title: Fatal exits
      description: Exits that a component explained in its log.
      kind: table
      series: kubelog_component_fatal_exits_total{$nodes}
      by: [instance, component, reason]
    - title: Aggregated APIs
      description: Failed calls to the servers behind APIServices.
      kind: rate
      width: 8
      series: kubelog_aggregated_api_failures_total{$nodes}
      by: [apiservice, reason]
    - title: Request timeouts
      description: Requests that the apiserver could not finish in time.
      kind: rate
      width: 8
      series: kubelog_request_timeouts_total{$nodes}
      by: [instance]
    - title: Bad certificates
      description: Expired, untrusted or wrongly named certificates, by who met them.
      kind: table
      width: 8
      series: kubelog_certificate_errors_total{$nodes}
      by: [instance, component, reason]
    - title: Client-side throttling
      description: Waits on a component's own rate limit. Only a sample of them is logged.
      kind: heatmap
      width: 8
      series: kubelog_client_throttle_duration_seconds_bucket{$nodes}
    - title: etcd alarms
      description: When each alarm was raised. It stays in force until it is disarmed.
      kind: timeline
      width: 8
      series: kubelog_etcd_alarms_total{$nodes}
      by: [alarm, instance]
    - title: Slow SQL
      description: Statements that kine logged as slow, where SQL takes the place of etcd.
      kind: heatmap
      width: 8
      series: kubelog_kine_slow_sql_duration_seconds_bucket{$nodes}

# Other jobs have `up` and `process_*` too, and the job variable may be "All": hence the joins.
- row: The exporter
  panels:
    - title: Exporters answering
      description: Whether Prometheus can scrape every exporter that it saw in the time range.
      kind: check
      query: >-
        min(up{$nodes} and on (job, instance) last_over_time(kubelog_build_info{$nodes}[$__range]))
    - title: Logs found
      description: Whether every exporter follows at least one file or journal unit.
      kind: check
      query: min(sum by (instance) (kubelog_files_followed{$nodes}) > bool 0)
    - title: State saved
      description: Whether every exporter could resume exactly after a restart.
      kind: check
      query: min(kubelog_state_last_save_successful{$nodes})
    - title: Configuration loaded
      description: Whether every exporter accepted its last change of configuration.
      kind: check
      query: min(kubelog_config_last_reload_successful{$nodes})
    - title: Log volume
      description: Bytes read. Logs flood when something fails.
      kind: graph
      width: 8
      unit: Bps
      query: >-
        sum by (component, instance) (rate(kubelog_read_bytes_total{$nodes}[$__rate_interval]))
      by: [component, instance]
    - title: Not yet read
      description: How far each exporter is behind its logs.
      kind: graph
      width: 8
      unit: bytes
      query: sum by (instance) (kubelog_unread_bytes{$nodes})
      by: [instance]
    - title: Age of the last record
      description: A component at default verbosity can be silent for hours.
      kind: graph
      width: 8
      unit: s
      query: time() - (kubelog_last_record_timestamp_seconds{$nodes} > 0)
      by: [component, instance]
    - title: Unreadable files
      description: Failures in these files go uncounted.
      kind: graph
      width: 6
      unit: short
      query: sum by (cause, instance) (kubelog_unreadable_files{$nodes})
      by: [cause, instance]
    - title: Input problems
      description: What was skipped, cut or folded. The file_ causes mean possible loss.
      kind: table
      width: 6
      series: kubelog_input_problems_total{$nodes}
      by: [instance, component, cause]
    - title: CPU
      description: Cores used by each exporter.
      kind: graph
      width: 6
      unit: short
      query: >-
        rate(process_cpu_seconds_total{$nodes}[$__rate_interval])
        and on (job, instance) kubelog_build_info{$nodes}
      by: [instance]
    - title: Memory
      description: Resident memory of each exporter.
      kind: graph
      width: 6
      unit: bytes
      query: process_resident_memory_bytes{$nodes} and on (job, instance) kubelog_build_info{$nodes}
      by: [instance]
