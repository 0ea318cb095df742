metrics:
  - name: kubelog_webhook_failures_total
    help: Webhook calls that failed. Denials and calls that the client gave up on are not failures.
    labels:
      kind: [admission, conversion, authentication, authorization, audit]
      webhook: []
      policy: [open, closed]
      reason: &causes [connection_refused, service_not_found, no_endpoints, timeout, tls, dns, unreachable, connection_lost, http_error, bad_response, other]
  - name: kubelog_webhook_cancellations_total
    help: Admission webhook calls that the client gave up on.
    labels:
      webhook: []
      policy: [open, closed]
  - name: kubelog_aggregated_api_failures_total
    help: Availability checks and OpenAPI downloads that an aggregated API did not answer.
    labels:
      apiservice: []
      reason: *causes

rules:
  - name: admission-webhook
    metric: kubelog_webhook_failures_total
    match:
      message:
        - 'Failed calling webhook, failing <policy> <webhook>: failed calling webhook <_> failed to call webhook: <cause*>'
        - 'Failed calling webhook, failing <policy> <webhook>: failed calling webhook <_> <cause*>'
        - 'Failed calling webhook, failing <policy> <webhook>: <cause*>'
    unless: &client-left {cause: '*context canceled$'}
    labels: {kind: admission, webhook: <webhook>, policy: <policy>, reason: <table.cause>}
    examples:
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:210] Failed calling webhook, failing open a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/?timeout=10s": service "a" not found'
        labels: {kind: admission, webhook: a.example.com, policy: open, reason: service_not_found}
      - line: '{"ts":1767323045000.1,"caller":"validating/dispatcher.go:217","msg":"Failed calling webhook, failing closed a.example.com: failed calling webhook \"a.example.com\": failed to call webhook: Post \"https://a.svc:443/?timeout=10s\": endpoints \"a\" not found\n","v":0}'
        labels: {policy: closed, reason: no_endpoints}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:168] Failed calling webhook, failing open a.example.com: failed calling webhook "a.example.com": Post https://a.svc:443/?timeout=30s: context deadline exceeded'
        labels: {reason: timeout}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.example.com/?timeout=10s": dial tcp: lookup a.example.com on 192.0.2.53:53: read udp 192.0.2.10:4000->192.0.2.53:53: read: connection refused'
        labels: {reason: dns}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/?timeout=10s": dial tcp 192.0.2.20:443: connect: no route to host'
        labels: {reason: unreachable}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/?timeout=10s": net/http: TLS handshake timeout'
        labels: {reason: timeout}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: an error on the server ("database: i/o timeout") has prevented the request from succeeding'
        labels: {reason: http_error}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": received invalid webhook response: webhook response was absent'
        labels: {reason: bad_response}
    counterexamples:
      - 'E0102 03:04:05.000001       1 dispatcher.go:214] failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/": EOF'
      - 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/": context canceled'
      - |-
        W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: context canceled
        root@cp1:~#
      - 'W0102 03:04:05.000001       1 dispatcher.go:225] rejected by webhook "a.example.com": Failed calling webhook, failing open b.example.com: EOF'

  - name: conversion-webhook
    metric: kubelog_webhook_failures_total
    match:
      - text: '*conversion webhook for <group>/<_>, Kind=<kind> failed: <cause*>'
      - {text: '*conversion webhook for <group>/<_>, Kind=<kind> <cause*>', cause: 'returned '}
    labels: {kind: conversion, webhook: <kind>.<group>, policy: '', reason: <table.cause>}
    examples:
      - line: 'E0102 03:04:05.000001       1 cacher.go:470] cacher (widgets.example.com): unexpected ListAndWatch error: failed to list example.com/v1, Kind=Widget: conversion webhook for example.com/v2, Kind=Widget failed: Post "https://a.svc:443/?timeout=30s": tls: failed to verify certificate: x509: certificate signed by unknown authority; reinitializing...'
        labels: {kind: conversion, webhook: Widget.example.com, policy: '', reason: tls}
      - line: 'E0102 03:04:05.000001       1 watcher.go:567] failed to prepare current and previous objects: conversion webhook for example.com/v1, Kind=Widget returned 2 objects, expected 1'
        labels: {reason: bad_response}
    counterexamples:
      - 'W0102 03:04:05.000001       1 reflector.go:535] storage/cacher.go:/example.com/widgets: failed to list example.com/v1, Kind=Widget: conversion webhook for example.com/v2, Kind=Widget failed: EOF'

  - name: authentication-webhook
    metric: kubelog_webhook_failures_total
    match: {message: 'Failed to make webhook authenticator request: <cause*>'}
    unless: *client-left
    labels: {kind: authentication, webhook: <table.host>, policy: '', reason: <table.cause>}
    examples:
      - line: 'E0102 03:04:05.000001       1 webhook.go:154] Failed to make webhook authenticator request: Post "https://me:***@auth.example.com:8443/apis/authentication.k8s.io/v1/tokenreviews?timeout=30s": EOF'
        component: kube-apiserver
        labels: {kind: authentication, webhook: 'auth.example.com:8443', reason: connection_lost}
      - line: 'E0102 03:04:05.000001       1 webhook.go:154] Failed to make webhook authenticator request: the server was unable to return a response in the time allotted'
        component: kube-scheduler
        labels: {webhook: apiserver, reason: http_error}
      - line: 'E0102 03:04:05.000001       1 webhook.go:154] Failed to make webhook authenticator request: Post "https://127.0.0.1:6443/apis/authentication.k8s.io/v1/tokenreviews": EOF'
        component: k3s
        labels: {webhook: apiserver}
    counterexamples:
      - 'E0102 03:04:05.000001       1 webhook.go:154] Failed to make webhook authenticator request: Post "https://auth.example.com/": context canceled'

  - name: authorization-webhook
    metric: kubelog_webhook_failures_total
    match: {message: 'Failed to make webhook authorizer request: <cause*>'}
    unless: *client-left
    labels: {kind: authorization, webhook: <table.host>, policy: '', reason: <table.cause>}
    examples:
      - line: 'E0102 03:04:05.000001       1 webhook.go:253] Failed to make webhook authorizer request: Post "https://192.0.2.30?timeout=30s": dial tcp 192.0.2.30:443: connect: connection refused'
        labels: {kind: authorization, webhook: 192.0.2.30, reason: connection_refused}
    counterexamples:
      - 'E0102 03:04:05.000001       1 errors.go:77] Post "https://192.0.2.30/authorize": EOF'

  - name: audit-webhook
    metric: kubelog_webhook_failures_total
    match: {message: "Error in audit plugin 'webhook' affecting <_> audit events: <cause*>"}
    labels: {kind: audit, webhook: <table.host>, policy: '', reason: <table.cause>}
    examples:
      - line: |-
          E0102 03:04:05.000001       1 metrics.go:110] Error in audit plugin 'webhook' affecting 2 audit events: Post "https://audit.example.com/events": dial tcp 192.0.2.30:443: i/o timeout
          Impacted events:
          2026-01-02T03:04:05Z AUDIT: id="1" user-agent="connect: connection refused"
        labels: {kind: audit, webhook: audit.example.com, reason: timeout}
    counterexamples:
      - "E0102 03:04:05.000001       1 metrics.go:110] Error in audit plugin 'log' affecting 1 audit events: no space left on device"

  - name: webhook-cancelled
    metric: kubelog_webhook_cancellations_total
    match:
      text: '*context canceled$'
      message: 'Failed calling webhook, failing <policy> <webhook>: '
    labels: {webhook: <webhook>, policy: <policy>}
    examples:
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/": context canceled'
        labels: {webhook: a.example.com, policy: closed}
    counterexamples:
      - 'E0102 03:04:05.000001       1 dispatcher.go:214] failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/": context canceled'

  - name: webhook-cancelled-open
    metric: kubelog_webhook_cancellations_total
    match:
      message: ['Context canceled when calling webhook <webhook>', 'Context Canceled when calling webhook <webhook>']
    labels: {webhook: <webhook>, policy: open}
    examples:
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:208] Context canceled when calling webhook a.example.com'
        labels: {webhook: a.example.com, policy: open}
    counterexamples:
      - 'E0102 03:04:05.000001       1 status.go:71] apiserver received an error that is not an metav1.Status: context canceled'

  - name: aggregated-api
    metric: kubelog_aggregated_api_failures_total
    match:
      - message: '<apiservice> failed with: failing or missing response from <_>: <cause*>'
      # An API without endpoints is not checked, and shows only here.
      - message: ['loading OpenAPI spec for "<apiservice>" failed with: <cause*>', 'Error updating APIService "<apiservice>" with err: <cause*>']
        cause: '*ResponseCode: 503'
    labels: {apiservice: <apiservice>, reason: <table.cause>}
    examples:
      - line: 'E0102 03:04:05.000001       1 remote_available_controller.go:448] "Unhandled Error" err="v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.40:443/apis/metrics.k8s.io/v1beta1: bad status from https://192.0.2.40:443/apis/metrics.k8s.io/v1beta1: 503" logger="UnhandledError"'
        labels: {apiservice: v1beta1.metrics.k8s.io, reason: http_error}
      - line: "E0102 03:04:05.000001       1 controller.go:113] \"Unhandled Error\" err=<\n\tloading OpenAPI spec for \"v1.example.com\" failed with: failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: service unavailable\n\t, Header: map[]\n > logger=\"UnhandledError\""
        labels: {apiservice: v1.example.com, reason: http_error}
      - line: 'E0102 03:04:05.000001       1 controller.go:146] Error updating APIService "v1.example.com" with err: failed to download v1.example.com: http error: ResponseCode: 503, Body: dial tcp 192.0.2.40:10250: connect: connection refused'
        labels: {apiservice: v1.example.com, reason: connection_refused}
    counterexamples:
      - 'E0102 03:04:05.000001       1 available_controller.go:460] v1beta1.metrics.k8s.io failed with: Operation cannot be fulfilled on apiservices: the object has been modified'

tables:
  # A URL can hold any word, so each pattern here has a space in it or starts the cause.
  cause:
    # These come first because they quote the webhook's answer.
    - value: http_error
      when: {cause: [an error on the server, 'the server ', bad status from, Unauthorized, unknown$]}
    - value: bad_response
      when:
        cause: [received invalid, received undecodable, unsupported patch type, "couldn't get version/kind", 'converting (', no kind, "Object 'Kind' is missing",
                invalid character, 'json: ', unexpected end of JSON, 0-length response, serializer for, unable to decode, 'returned ']
    - value: connection_refused
      when: {cause: ['*dial tcp <_>: connect: connection refused']}
    - value: dns
      when: {cause: ['*: lookup ', '*no such host']}
    - value: no_endpoints
      when: {cause: ['*no endpoints available', '*endpoints <_> not found', '*no service port']}
    - value: service_not_found
      when: {cause: '*service <_> not found'}
    - value: timeout
      when: {cause: ['*deadline exceeded', '*i/o timeout', '*handshake timeout', '*Client.Timeout exceeded', '*timed out', '*timeout awaiting']}
    - value: tls
      when: {cause: ['*x509: ', '*tls: ', '*root certificates', '*HTTP response to HTTPS']}
    - value: unreachable
      when: {cause: ['*no route to host', '*is unreachable', '*operation not permitted', '*No agent available']}
    - value: connection_lost
      when: {cause: [EOF, '*: EOF', '*unexpected EOF', '*connection reset', '*connection lost', '*broken pipe', '*sent GOAWAY', '*closed idle connection', '*stream error', '*closed network connection']}
    - value: connection_refused
      when: {cause: '*connection refused'}
    - value: http_error
      when: {cause: ['*http error: ', '*Bad Gateway', '*Service Unavailable']}
    - value: other

  # Outside the apiserver, the "webhook" that reviews tokens and access is the apiserver.
  host:
    - value: apiserver
      when: {component: [kube-scheduler$, kube-controller-manager$, cloud-controller-manager$, kubelet$]}
    # One process may hold all components; then only the URL tells.
    - value: apiserver
      when:
        component: [k3s$, rke2$, k0s$, kubelite$, microshift$, unknown$]
        cause: ['*/apis/authentication.k8s.io/', '*/apis/authorization.k8s.io/']
    - value: <host>
      when:
        cause: ['*Post "<_>://<url>"', '*Post <_>://<url>: ']
        url: ['<authority>/', '<authority>?', <authority>]
        authority: ['*@<host>', <host>]
    - value: unknown
