metrics:
  - name: kubelog_etcd_trace_duration_seconds
    help: Traces that etcd wrote for requests of over 100 ms.
    labels:
      operation: []
      slowest_step: []
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10]
  - name: kubelog_etcd_slow_operations_total
    help: Warnings from etcd that an operation took too long.
    labels:
      operation: [apply, fdatasync, heartbeat, read_index]
  - name: kubelog_etcd_leader_changes_total
    help: New leaders that this etcd member has seen. Every member sees each one.
  - name: kubelog_etcd_elections_won_total
    help: Elections that this etcd member has won. Only the winner counts one.
  - name: kubelog_etcd_leaders_lost_total
    help: Times that this etcd member was left without a leader.
  - name: kubelog_etcd_client_errors_total
    help: Failed attempts to call etcd.
    labels:
      reason: [leader_changed, no_leader, timeout, canceled, unavailable, no_space, too_many_requests, other]
  - name: kubelog_etcd_alarms_total
    help: Signs of an etcd alarm. Which stages of one alarm are logged depends on the etcd version.
    labels:
      alarm: [NOSPACE, CORRUPT]
      stage: [quota_exceeded, raised, health_check]
  - name: kubelog_kine_slow_sql_duration_seconds
    help: SQL statements that kine, which stands in for etcd in k3s and k0s, found slow.
    buckets: [1, 2.5, 5, 10, 30]

rules:
  - name: etcd-trace
    metric: kubelog_etcd_trace_duration_seconds
    match: {message: ['trace[', trace$], trace.duration: <_>}
    labels: {operation: <trace.operation>, slowest_step: <trace.slowest_step>}
    value: <trace.duration>
    examples:
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"trace[1] range","duration":"1.5s","steps":["trace[1] ''first''  (duration: 900ms)","trace[1] ''second'' {key:a; } (duration: 600ms)"]}'
        labels: {operation: range, slowest_step: first}
        value: 1.5
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"trace","trace_id":1,"operation":"put","duration":"250ms","steps":["''first''  (duration: 850µs)","''second''  (duration: 249ms)"]}'
        labels: {operation: put, slowest_step: second}
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"request stats","time spent":"310ms"}'

  - name: etcd-slow-apply
    metric: kubelog_etcd_slow_operations_total
    match:
      message: [apply request took too long, 'read-only range request "*" took too long (', 'request "*" took too long (']
    labels: {operation: apply}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"apply request took too long","took":"152ms"}'
      - line: '2026-01-02 03:04:05.000001 W | etcdserver: read-only range request "key:\"/a\" " with result "size:5" took too long (152ms) to execute'
      - line: "2026-01-02T03:04:05.000001Z\twarn\ttxn/util.go:93\tapply request took too long\t{\"took\": \"152ms\"}"
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"request stats","request content":"key:\"apply request took too long\""}'

  - name: etcd-slow-fdatasync
    metric: kubelog_etcd_slow_operations_total
    match: {message: [slow fdatasync, 'sync duration of ']}
    labels: {operation: fdatasync}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"slow fdatasync","took":"1.4s"}'
      - line: '2026-01-02 03:04:05.000001 W | wal: sync duration of 1.4s, expected less than 1s'
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"failed to fdatasync"}'

  - name: etcd-slow-heartbeat
    metric: kubelog_etcd_slow_operations_total
    match: {message: [leader failed to send out heartbeat on time, failed to send out heartbeat on time]}
    labels: {operation: heartbeat}
    examples:
      - line: '2026-01-02 03:04:05.000001 W | etcdserver: failed to send out heartbeat on time (exceeded the 100ms timeout for 35ms, to c3d4)'
    counterexamples:
      - '2026-01-02 03:04:05.000001 W | etcdserver: server is likely overloaded'

  - name: etcd-slow-read-index
    metric: kubelog_etcd_slow_operations_total
    match: {message: waiting for ReadIndex response took too long}
    labels: {operation: read_index}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"waiting for ReadIndex response took too long, retrying"}'
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"timed out waiting for read index response (local node might have slow network)"}'

  - name: etcd-leader-change
    metric: kubelog_etcd_leader_changes_total
    match: {message: ['raft.node: <_> elected leader ', 'raft.node: <_> changed leader ']}
    examples:
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","logger":"raft","msg":"raft.node: a1 elected leader b2 at term 7"}'
      - line: 'raft2026/01/02 03:04:05 INFO: raft.node: a1 changed leader from b2 to c3 at term 8'
    counterexamples:
      - 'raft2026/01/02 03:04:05 INFO: a1 became leader at term 8'

  - name: etcd-election-won
    metric: kubelog_etcd_elections_won_total
    match: {message: '<_> became leader at term '}
    examples:
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","logger":"raft","msg":"a1 became leader at term 8"}'
    counterexamples:
      - '{"level":"info","ts":"2026-01-02T03:04:05Z","logger":"raft","msg":"a1 became candidate at term 8"}'

  - name: etcd-leader-lost
    metric: kubelog_etcd_leaders_lost_total
    match: {message: 'raft.node: <_> lost leader '}
    examples:
      - line: '2026-01-02 03:04:05.000001 I | raft: raft.node: a1 lost leader b2 at term 8'
    counterexamples:
      - '2026-01-02 03:04:05.000001 I | raft: a1 no leader at term 8; dropping index reading msg'

  - name: etcd-client-error
    metric: kubelog_etcd_client_errors_total
    match: {message: retrying of unary invoker failed}
    labels: {reason: <table.etcd-error>}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","logger":"etcd-client","msg":"retrying of unary invoker failed","error":"rpc error: code = Unavailable desc = etcdserver: leader changed"}'
        labels: {reason: leader_changed}
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","logger":"etcd-client","msg":"retrying of unary invoker failed","error":"rpc error: code = Unavailable desc = etcdserver: request timed out, possibly due to previous leader failure"}'
        labels: {reason: timeout}
    counterexamples:
      - 'E0102 03:04:05.000001       1 status.go:71] apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{}: etcdserver: leader changed'

  - name: etcd-quota-exceeded
    metric: kubelog_etcd_alarms_total
    match: {message: [message exceeded backend quota, applying raft message exceeded backend quota]}
    labels: {alarm: NOSPACE, stage: quota_exceeded}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"message exceeded backend quota; raising alarm","quota-size":"2.1 GB"}'
    counterexamples:
      - '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"enabled backend quota with default value"}'

  - name: etcd-alarm-raised
    metric: kubelog_etcd_alarms_total
    match:
      - {message: alarm raised, field.alarm: <alarm>}
      - message: alarm <alarm> raised by peer
    labels: {alarm: <alarm>, stage: raised}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"alarm raised","alarm":"CORRUPT","from":"a1"}'
        labels: {alarm: CORRUPT}
      - line: '2026-01-02 03:04:05.000001 W | etcdserver: alarm NOSPACE raised by peer a1'
        labels: {alarm: NOSPACE}
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"alarm disarmed","alarm":"NOSPACE","from":"a1"}'

  - name: etcd-alarm-health-check
    metric: kubelog_etcd_alarms_total
    match: {message: serving /health false due to an alarm, field.alarm: '*alarm:<alarm>'}
    labels: {alarm: <alarm>, stage: health_check}
    examples:
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"serving /health false due to an alarm","alarm":"memberID:41394 alarm:NOSPACE "}'
        labels: {alarm: NOSPACE}
    counterexamples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"serving /health false; no leader"}'

  - name: kine-slow-sql
    metric: kubelog_kine_slow_sql_duration_seconds
    match:
      - message: 'Slow SQL (started: *) (total time: <took>)'
      - {message: Slow SQL, field.duration: <took>}
    value: <took>
    examples:
      - line: 'time="2026-01-02T03:04:05Z" level=info msg="Slow SQL (started: 2026-01-02 03:04:03.5 +0000 UTC m=+4.2) (total time: 1.5s): SELECT 1"'
        value: 1.5
      - line: 'time="2026-01-02T03:04:05Z" level=info msg="Slow SQL: SELECT 1" duration=2.5s started="2026-01-02T03:04:02.5Z"'
        value: 2.5
    counterexamples:
      - 'time="2026-01-02T03:04:05Z" level=info msg="COMPACT deleted 5 rows from 7 revisions in 1.5s"'

tables:
  etcd-error:
    - {value: leader_changed, when: {error: '*etcdserver: leader changed'}}
    - {value: no_leader, when: {error: '*etcdserver: no leader'}}
    - {value: timeout, when: {error: ['*code = DeadlineExceeded', '*request timed out', '*deadline exceeded']}}
    - {value: canceled, when: {error: ['*code = Canceled', '*context canceled']}}
    - {value: no_space, when: {error: '*database space exceeded'}}
    - {value: too_many_requests, when: {error: '*too many requests'}}
    - {value: unavailable, when: {error: '*code = Unavailable'}}
    - value: other
