metrics:
  - name: kubelog_connection_refused_total
    help: Refused connections that a component reported, each failure once.
    labels:
      peer: [apiserver, etcd, etcd_peer, kubelet, webhook, other]
      target: []
  - name: kubelog_certificate_errors_total
    help: Certificates that a component refused to accept.
    labels:
      reason: [expired, untrusted, wrong_name]

rules:
  - name: refused-connection
    metric: kubelog_connection_refused_total
    match:
      text:
        - '*dial <network> <address>: connect: connection refused'
        - '*dial <network> <address>: getsockopt: connection refused'
    labels: &refused-labels
      peer: <table.peer>
      target: <table.target>
    examples:
      - line: 'E0102 03:04:05.000001       1 reflector.go:205] "Failed to watch" err="failed to list *v1.Node: Get \"https://192.0.2.10:6443/api/v1/nodes\": dial tcp 192.0.2.10:6443: connect: connection refused"'
        labels: {peer: apiserver, target: '192.0.2.10:6443'}
      - line: 'E0102 03:04:05.000001       1 reflector.go:178] k8s.io/client-go/informers/factory.go:135: Failed to list *v1.Pod: Get https://[::1]:8443/api/v1/pods: dial tcp [::1]:8443: getsockopt: connection refused'
        labels: {peer: apiserver, target: '[::1]:8443'}
      - line: |-
          W0102 03:04:05.000001       1 logging.go:59] [core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {
            "Addr": "192.0.2.10:4001"
          }. Err: connection error: desc = "transport: Error while dialing dial tcp 192.0.2.10:4001: connect: connection refused"
        labels: {peer: etcd, target: '192.0.2.10:4001'}
      - line: 'W0102 03:04:05.000001       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "unix:///run/kine.sock", }. Err: connection error: desc = "transport: Error while dialing: dial unix /run/kine.sock: connect: connection refused"'
        labels: {peer: etcd, target: 'unix:/run/kine.sock'}
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"prober detected unhealthy status","error":"dial tcp 192.0.2.11:7001: connect: connection refused"}'
        labels: {peer: etcd_peer}
      - line: 'W0102 03:04:05.000001       1 dispatcher.go:217] Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/": dial tcp 192.0.2.20:10250: connect: connection refused'
        labels: {peer: webhook}
      - line: 'E0102 03:04:05.000001       1 status.go:71] apiserver received an error that is not an metav1.Status: &url.Error{}: Get "https://node-1:10250/containerLogs/a/b/c": dial tcp 192.0.2.30:10250: connect: connection refused'
        labels: {peer: kubelet}
      - line: 'E0102 03:04:05.000001       1 available_controller.go:460] v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.40:10250/apis/metrics.k8s.io/v1beta1: Get "https://192.0.2.40:10250/apis/metrics.k8s.io/v1beta1": dial tcp 192.0.2.40:10250: connect: connection refused'
        labels: {peer: other}
      - line: 'E0102 03:04:05.000001       1 webhook.go:154] Failed to make webhook authenticator request: Post "https://192.0.2.10:443/apis/authentication.k8s.io/v1/tokenreviews": dial tcp 192.0.2.10:443: connect: connection refused'
        component: kube-scheduler
        labels: {peer: apiserver}
    counterexamples:
      - 'W0102 03:04:05.000001       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"'
      - 'I0102 03:04:05.000001       1 httplog.go:132] "HTTP" verb="GET" userAgent="dial tcp 192.0.2.1:1: connect: connection refused" resp=200'

  # Up to 1.28 the error follows a dump of the event, which may quote another refusal.
  - name: refused-event-write
    metric: kubelog_connection_refused_total
    match:
      message: "Unable to write event: '&*}': '*dial <network> <address>: connect: connection refused"
    labels: *refused-labels
    examples:
      - line: "E0102 03:04:05.000001       1 event.go:289] Unable to write event: '&v1.Event{Message:\"dial tcp 192.0.2.77:80: connect: connection refused\"}': 'Post \"https://192.0.2.10:6443/api/v1/events\": dial tcp 192.0.2.10:6443: connect: connection refused'(may retry after sleeping)"
        labels: {peer: apiserver, target: '192.0.2.10:6443'}
    counterexamples:
      - "E0102 03:04:05.000001       1 event.go:289] Unable to write event: '&v1.Event{Message:\"dial tcp 192.0.2.77:80: connect: connection refused\"}': 'Post \"https://192.0.2.10:6443/api/v1/events\": EOF'(may retry after sleeping)"

  - name: certificate-error
    metric: kubelog_certificate_errors_total
    match:
      text: ['*x509: certificate <problem*>', '*x509: cannot validate <problem*>']
      problem: [has expired, signed by unknown authority, is valid for, is not valid for any names, certificate for]
    unless:
      # The token webhook's own record has been counted.
      message: Unable to authenticate the request
      text: '*Post "'
    labels:
      reason: <table.certificate-problem>
    examples:
      - line: 'E0102 03:04:05.000001       1 authentication.go:73] "Unable to authenticate the request" err="x509: certificate has expired or is not yet valid: current time 2026-01-02T03:04:05Z is after 2026-01-01T00:00:00Z"'
        labels: {reason: expired}
      - line: '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"rejected connection on peer endpoint","error":"tls: failed to verify certificate: x509: certificate signed by unknown authority"}'
        labels: {reason: untrusted}
      - line: 'E0102 03:04:05.000001       1 leaderelection.go:332] error retrieving resource lock a/b: Get "https://cp:6443/": x509: certificate is valid for kubernetes, not cp'
        labels: {reason: wrong_name}
      - line: "E0102 03:04:05.000001       1 status.go:71] tls: x509: cannot validate certificate for 192.0.2.21 because it doesn't contain any IP SANs"
        labels: {reason: wrong_name}
    counterexamples:
      - 'E0102 03:04:05.000001       1 authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, Post \"https://auth.example.com/\": x509: certificate signed by unknown authority]"'

tables:
  target:
    - when: {network: unix}
      value: unix:<address>
    - value: <address>

  # The message is asked first, because webhooks and aggregated APIs listen on any port.
  peer:
    - value: webhook
      when:
        - message: [Failed calling webhook, Error in audit plugin]
        - {message: Failed to make webhook auth, component: kube-apiserver$}
    - value: apiserver
      when:
        - message: [error retrieving resource lock, Error retrieving lease lock]
        - {message: Failed to make webhook auth, component: [kube-scheduler$, kube-controller-manager$, cloud-controller-manager$, kubelet$]}
        - message: 'Failed to make webhook auth*.k8s.io/'
    - value: webhook
      when:
        - message: Failed to make webhook auth
        - text: '*conversion webhook for '
    - value: etcd_peer
      when:
        message: [prober detected, failed to reach the peer, health check for peer, peer became inactive, failed to dial, failed to get cluster response]
    - value: other
      when: {message: ['<_> failed with: ', loading OpenAPI spec, Error updating APIService, 'DiscoveryManager: ']}
    - {value: apiserver, when: {address: ['*:6443$', '*:16443$']}}
    - {value: etcd, when: {address: ['*:2379$', '*kine.sock']}}
    - {value: apiserver, when: {text: ['*/api/v1/', '*/apis/']}}
    - {value: etcd_peer, when: {address: '*:2380$'}}
    - {value: kubelet, when: {address: '*:10250$'}}
    # Besides etcd, gRPC over TCP goes to a trace collector or to Konnectivity.
    - {value: other, when: {address: ['*:4317$', '*:8131$']}}
    - {value: etcd, when: {network: tcp, message: '*addrConn.createTransport'}}
    - value: other

  certificate-problem:
    - {value: expired, when: {problem: has expired}}
    - {value: untrusted, when: {problem: signed by}}
    - value: wrong_name
