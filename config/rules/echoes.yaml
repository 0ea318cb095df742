# Refusals, conversion failures and certificate errors have no message of their own, so their rules
# take any record that mentions one. These are the records that only repeat or quote it.
echoes:
  - name: reflector-warning
    because: the reflector logs the same failure again as an error
    rules: &catch-alls [refused-connection, conversion-webhook, certificate-error]
    match:
      - {message: '<_>: failed to list ', file: reflector.go$}
      - message: ['<_>.go:<_>: failed to list ', Retrying watch after internal error, '<_>: retrying watch of ']
    examples:
      - 'W0102 03:04:05.000001       1 reflector.go:535] pkg/informers/factory.go:150: failed to list *v1.Node: Get "https://192.0.2.10:6443/api/v1/nodes": dial tcp 192.0.2.10:6443: connect: connection refused'
      - 'I0102 03:04:05.000001       1 reflector.go:565] "Retrying watch after internal error" err="Internal error occurred: conversion webhook for example.com/v1, Kind=Widget failed: EOF"'

  - name: webhook-call-repeated
    because: the dispatcher's warning has been counted
    rules: *catch-alls
    match: {text: '*failed calling webhook'}
    unless: {message: 'Failed calling webhook, failing '}
    examples:
      - 'E0102 03:04:05.000001       1 dispatcher.go:214] "Unhandled Error" err="failed calling webhook \"a.example.com\": failed to call webhook: Post \"https://a.svc:443/\": dial tcp 192.0.2.20:443: connect: connection refused"'

  - name: webhook-denial
    because: a denial quotes whatever the webhook said
    rules: *catch-alls
    match:
      - message: 'rejected by webhook '
      - text: '*admission webhook *" denied the request'
    examples:
      - 'W0102 03:04:05.000001       1 dispatcher.go:225] rejected by webhook "a.example.com": &errors.StatusError{Message:"dial tcp 192.0.2.50:5000: connect: connection refused"}'
      - 'E0102 03:04:05.000001       1 replica_set.go:560] sync "a/b" failed with admission webhook "a.example.com" denied the request: dial tcp 192.0.2.50:5000: connect: connection refused'

  - name: authentication-failed
    because: the token webhook's own record has been counted
    rules: [refused-connection, conversion-webhook]
    match: {message: Unable to authenticate the request}
    examples:
      - 'E0102 03:04:05.000001       1 authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, Post \"https://192.0.2.30/\": dial tcp 192.0.2.30:443: connect: connection refused]"'

  - name: error-response
    because: errors.go repeats the authorizer's error
    rules: *catch-alls
    match: {file: errors.go$}
    examples:
      - 'E0102 03:04:05.000001       1 errors.go:77] Post "https://192.0.2.30/authorize": dial tcp 192.0.2.30:443: connect: connection refused'

  - name: etcd-client-retry
    because: it quotes an earlier dial, which gRPC has logged
    rules: *catch-alls
    match:
      - message: retrying of unary invoker failed
      - text: ['*last connection error', '*latest connection error', '*latest balancer error: ']
    examples:
      - 'E0102 03:04:05.000001       1 controller.go:159] unable to sync: rpc error: last connection error: connection error: desc = "dial tcp 127.0.0.1:2379: connect: connection refused"'

  - name: etcd-peer-version
    because: etcd has just logged that it failed to reach the peer
    rules: *catch-alls
    match: {message: [failed to get version, cannot get the version of member]}
    examples:
      - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"failed to get version","error":"Get \"https://192.0.2.11:2380/version\": dial tcp 192.0.2.11:2380: connect: connection refused"}'

  - name: trace-block
    because: a trace repeats the error of the call that it timed
    rules: *catch-alls
    match: {message: ['Trace[', 'trace[', 'apply request took too long']}
    examples:
      - |-
        I0102 03:04:05.000001       1 trace.go:236] Trace[1]: "Reflector ListAndWatch" name:a (02-Jan-2026 03:03:55.000) (total time: 10001ms):
        Trace[1]: ---"Objects listed" error:dial tcp 192.0.2.10:6443: connect: connection refused 10001ms (03:04:05.000)
        Trace[1]: [10.001s] [10.001s] END

  - name: event-dump
    because: an event quotes a failure that happened elsewhere
    rules: *catch-alls
    match: {message: [Event occurred, 'Event(v1.ObjectReference{', "Server rejected event '", "Unable to write event '", "Unable to write event: '&"]}
    examples:
      - 'I0102 03:04:05.000001       1 event.go:282] Event(v1.ObjectReference{Kind:"Pod"}): type: Warning reason: Unhealthy dial tcp 192.0.2.77:80: connect: connection refused'

  - name: workload-probe
    because: the kubelet was probing a workload
    rules: *catch-alls
    match: {message: [Probe failed, Probe errored, Liveness probe, Readiness probe, Startup probe, interesting pod/]}
    examples:
      - 'I0102 03:04:05.000001       1 prober.go:124] Readiness probe for "web_default(1):web" failed (failure): Get http://192.0.2.77:80/: dial tcp 192.0.2.77:80: connect: connection refused'

  - name: search-command
    because: it is the command that searched the log, saved along with its output
    rules: *catch-alls
    match: {severity: none, message: ['*grep ', '* rg ', '*findstr ', '*Select-String ']}
    examples:
      - 'root@cp1:~# kubectl logs kube-scheduler-cp1 | grep "dial tcp 192.0.2.10:6443: connect: connection refused"'
