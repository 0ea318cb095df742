metrics:
  - name: kubelog_slow_trace_duration_seconds
    help: Kubernetes traces of slow operations. From 1.31 they are written only at --v=2 or more.
    labels:
      operation: []
      resource: []
      waited_on: [webhook, etcd, storage, other]
    buckets: [0.5, 1, 2.5, 5, 10, 30, 60]
  - name: kubelog_request_timeouts_total
    help: Requests that timed out in the apiserver, or whose client left, while their handler still ran.
  - name: kubelog_client_throttle_duration_seconds
    help: Waits in the rate limiter of an API client. A client logs at most one in ten seconds.
    buckets: [1, 2.5, 5, 10, 30]

rules:
  - name: slow-trace
    metric: kubelog_slow_trace_duration_seconds
    match: {message: 'Trace[', trace.duration: <_>}
    unless: {severity: none}
    labels: {operation: <trace.operation>, resource: <trace.resource>, waited_on: <trace.waited_on>}
    value: <trace.duration>
    examples:
      - line: |-
          I0102 03:04:05.000001       1 trace.go:236] Trace[1]: "Update" accept:a, */*,resource:pods,client:192.0.2.11,resource:leases,scope:resource,user-agent:x,resource:y (total time: 1ms): (02-Jan-2026 03:04:04.200) (total time: 800ms):
          Trace[1]: ["GuaranteedUpdate etcd3" key:/leases/a/b 799ms (03:04:04.201)
          Trace[1]:  ---"Txn call completed" 797ms (03:04:04.999)]
          Trace[1]: [800.12ms] [800.12ms] END
        labels: {operation: Update, resource: leases, waited_on: etcd}
        value: 0.8
      - line: |-
          I0102 03:04:05.000001       1 trace.go:236] Trace[2]: "Create" url:/apis/apps/v1/namespaces/a/deployments (02-Jan-2026 03:04:03.000) (total time: 2000ms):
          Trace[2]: ["Call mutating webhook" webhook:a.example.com 1000ms (03:04:03.001)]
          Trace[2]: ["Create etcd3" key:/deployments/a/b 1000ms (03:04:04.000)]
        labels: {resource: deployments, waited_on: webhook}
      - line: |-
          I0102 03:04:05.000001       1 trace.go:116] Trace[3]: "Get" url:/api/v1/namespaces/a (started: 2026-01-02 03:04:03.5 +0000 UTC m=+30.1) (total time: 1.5s):
          Trace[3]: [1.49s] [1.48s] About to write a response
        labels: {resource: namespaces, waited_on: storage}
        value: 1.5
      - line: '{"ts":1767323045000.1,"caller":"trace/trace.go:236","msg":"Trace[4]: \"List\" resource:pods (02-Jan-2026 03:04:04.000) (total time: 1000ms):\nTrace[4]: [\"cacher list\" type:pods 499ms (03:04:04.000)]\nTrace[4]: [1s] [1s] END\n","v":0}'
        labels: {operation: List, resource: pods, waited_on: other}
      - line: 'I0102 03:04:05.000001       1 trace.go:205] Trace[5]: "Call validating webhook" webhook:a.example.com,resource:apps/v1, Resource=daemonsets,subresource: (02-Jan-2026 03:04:04.000) (total time: 1000ms):'
        labels: {resource: daemonsets, waited_on: webhook}
    counterexamples:
      - 'Trace[6]: "Get" url:/api/v1/pods (02-Jan-2026 03:04:04.000) (total time: 1000ms):'

  - name: request-timeout
    metric: kubelog_request_timeouts_total
    match: {message: [post-timeout activity, Post-timeout activity]}
    examples:
      - line: 'E0102 03:04:05.000001       1 timeout.go:142] post-timeout activity - time-elapsed: 3.1ms, GET "/api/v1/nodes" result: <nil>'
      - line: 'E0102 03:04:05.000001       1 timeout.go:140] "Post-timeout activity" logger="UnhandledError" timeElapsed="3.1ms" method="GET" path="/api/v1/nodes" result=null'
    counterexamples:
      - 'E0102 03:04:05.000001       1 finisher.go:175] FinishRequest: post-timeout activity - time-elapsed: 1ms, panicked: false'

  - name: client-throttled
    metric: kubelog_client_throttle_duration_seconds
    match:
      - message: ['Waited for <delay> due to client-side throttling', 'Throttling request took <delay>, ']
      - {message: Waited before sending request, field.reason: client-side throttling, field.delay: <delay>}
    value: <delay>
    examples:
      - line: 'I0102 03:04:05.000001       1 request.go:697] Waited for 1.25s due to client-side throttling, not priority and fairness, request: GET:https://192.0.2.10:6443/api'
        value: 1.25
      - line: 'I0102 03:04:05.000001       1 request.go:752] "Waited before sending request" delay="2s" reason="client-side throttling, not priority and fairness" verb="GET"'
        value: 2
    counterexamples:
      - 'I0102 03:04:05.000001       1 request.go:752] "Waited before sending request" delay="1s" reason="retries: 1, retry-after: 1s" verb="GET"'
