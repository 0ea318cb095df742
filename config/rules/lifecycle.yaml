metrics:
  - name: kubelog_leases_acquired_total
    help: Leader-election leases that a component won, its first start included.
    labels: {lease: []}
  - name: kubelog_leases_lost_total
    help: Leader-election leases that a component failed to renew. An orderly stop is not a loss.
    labels: {lease: []}
  - name: kubelog_component_starts_total
    help: Starts of a component.
  - name: kubelog_component_fatal_exits_total
    help: Exits that a component announced as failures.
    labels:
      reason: [lease_lost, panic, error]

rules:
  - name: lease-acquired
    metric: kubelog_leases_acquired_total
    match:
      - message: successfully acquired lease <lease>
      - {message: Successfully acquired lease, field.lock: <lease>}
    labels: {lease: <lease>}
    examples:
      - line: 'I0102 03:04:05.000001       1 leaderelection.go:260] successfully acquired lease kube-system/kube-scheduler'
        labels: {lease: kube-system/kube-scheduler}
      - line: 'I0102 03:04:05.000001       1 leaderelection.go:272] "Successfully acquired lease" lock="kube-system/plndr-cp-lock"'
        labels: {lease: kube-system/plndr-cp-lock}
    counterexamples:
      - 'I0102 03:04:05.000001       1 leaderelection.go:250] attempting to acquire leader lease kube-system/kube-scheduler...'

  - name: lease-lost
    metric: kubelog_leases_lost_total
    match:
      - message: 'failed to renew lease <lease>: '
      - {message: Failed to renew lease, field.lock: <lease>}
    unless: {text: '*context canceled'}
    labels: {lease: <lease>}
    examples:
      - line: 'I0102 03:04:05.000001       1 leaderelection.go:285] failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition'
        labels: {lease: kube-system/kube-scheduler}
      - line: 'I0102 03:04:05.000001       1 leaderelection.go:299] "Failed to renew lease" lock="kube-system/kube-scheduler" err="context deadline exceeded"'
    counterexamples:
      - 'I0102 03:04:05.000001       1 leaderelection.go:299] "Failed to renew lease" lock="kube-system/kube-scheduler" err="context canceled"'

  - name: component-start
    metric: kubelog_component_starts_total
    match:
      - message: [Starting Kubernetes Scheduler, Kubelet version, starting an etcd server, 'etcd Version: ', Starting kube-vip.io, kube-vip.io version=]
      - {message: 'Version: v', file: [server.go$, controllermanager.go$]}
      - {message: Starting$, file: controllermanager.go$}
    unless: {component: [k3s$, kubelite$]}
    examples:
      - line: 'I0102 03:04:05.000001       1 server.go:150] Version: v1.34.3'
      - line: 'I0102 03:04:05.000001       1 controllermanager.go:187] "Starting" version="v1.34.3"'
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"starting an etcd server","etcd-version":"3.5.16"}'
    counterexamples:
      - '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"starting etcd server","local-member-id":"a1"}'
      - 'I0102 03:04:05.000001       1 taint_eviction.go:282] "Starting" controller="taint-eviction-controller"'

  # A process that holds all components starts once.
  - name: process-start
    metric: kubelog_component_starts_total
    match:
      - message: [Starting k3s v, Starting rke2 v]
      - {message: 'Version: v', file: server.go$, component: kubelite$}
    examples:
      - line: 'time="2026-01-02T03:04:05Z" level=info msg="Starting k3s v1.34.3+k3s1 (0a1b2c3d)"'
      - {line: 'I0102 03:04:05.000001       1 server.go:150] Version: v1.34.3', component: kubelite}
    counterexamples:
      - 'time="2026-01-02T03:04:05Z" level=info msg="Starting k3s.cattle.io/v1, Kind=Addon controller"'

  - name: fatal-exit
    metric: kubelog_component_fatal_exits_total
    match:
      - message: &lease-lost [leaderelection lost, Leaderelection lost, migration leaderelection lost, 'lost leadership, restarting', 'lost services leadership, restarting']
      - {message: command failed$, error: '*'}
      # In JSON these have no severity.
      - message: ['Error creating leases: ', 'PostStartHook "<_>" failed: ']
      - severity: fatal
    # kube-vip exits by an empty panic, after the error that has been counted.
    unless: {message: 'panic:$'}
    labels: {reason: <table.exit-reason>}
    examples:
      - line: 'E0102 03:04:05.000001       1 server.go:252] "Leaderelection lost"'
        labels: {reason: lease_lost}
      - line: 'E0102 03:04:05.000001       1 run.go:72] "command failed" err="failed to listen on 0.0.0.0:6443"'
        labels: {reason: error}
      - line: '{"level":"fatal","ts":"2026-01-02T03:04:05Z","msg":"discovery failed","error":"member has already been bootstrapped"}'
        labels: {reason: error}
      - line: "panic: runtime error: index out of range [recovered]\n\tpanic: runtime error: index out of range\n\ngoroutine 1 [running]:"
        labels: {reason: panic}
    counterexamples:
      - "panic: \n\ngoroutine 52 [running]:"
      - 'I0102 03:04:05.000001       1 server.go:248] "Requested to terminate, exiting"'
      - 'E0102 03:04:05.000001       1 runtime.go:79] Observed a panic: "invalid memory address"'

tables:
  exit-reason:
    - {value: lease_lost, when: {message: *lease-lost}}
    - {value: panic, when: {message: ['panic: ', 'fatal error: ']}}
    - value: error
