# Everything here is optional. Try it with: kubelog-exporter check-config config/example.yaml

# Adds the files and journal units of one distribution:
# kubeadm, rke2, talos, openshift, k3s, k0s or microk8s.
preset: kubeadm

# Followed besides the control plane's own containers.
sources:
  pods:
    - namespaces: [kube-system]
      containers: [konnectivity-server]
  files:
    - path: /var/log/haproxy/*.log
      component: haproxy # Inferred from the path if left out.
  journal:
    - unit: etcd.service

# These are the defaults.
limits:
  record_bytes: 131072 # A longer record loses its middle.
  series: 12000 # Past this, new label values are counted as "overflow".

metrics:
  - name: etcd_compaction_duration_seconds
    help: Time that etcd took to compact its history.
    buckets: [0.01, 0.1, 1, 10] # Leave out for a counter, whose name ends in _total.
  - name: apiserver_watch_errors_total
    help: Watches on etcd that broke.
    labels:
      reason: [compacted, no_leader, other] # Listed values start at zero; [] allows any.

rules:
  - name: etcd-compaction
    metric: etcd_compaction_duration_seconds
    match:
      message: finished scheduled compaction # From the start of the message.
    value: <field.took> # A Go duration, or a number.
    examples:
      - line: '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"finished scheduled compaction","took":"25ms"}'
        value: 0.025

  - name: watch-error
    metric: apiserver_watch_errors_total
    match:
      message: 'watch chan error: <why*>' # <name> is a word; <name*> and * are any text.
    labels:
      reason: <table.watch-error>
    examples:
      - line: 'W0102 03:04:05.000001       1 watcher.go:338] watch chan error: etcdserver: no leader'
        labels: {reason: no_leader}
    counterexamples:
      - 'I0102 03:04:05.000001       1 watcher.go:338] no watch chan error: here'

# The first case that holds gives the value.
tables:
  watch-error:
    - {value: compacted, when: {why: '*has been compacted'}}
    - {value: no_leader, when: {why: '*no leader'}}
    - value: other

# Records that must not count for some rules, built-in ones included.
echoes:
  - name: known-dead-endpoint
    because: this member was removed, and the apiserver has not been restarted yet
    rules: [refused-connection]
    match: {text: '*dial tcp 192.0.2.99:2379: '}

# Built-in rules or echoes to turn off. A rule of the same name replaces one.
disable: [client-throttled]
