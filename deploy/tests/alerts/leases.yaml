rule_files: [../../helm/files/alerts/leases.yaml]
tests:
  - name: a loss to a restart of the apiserver, then one without
    interval: 1m
    input_series:
      - series: kubelog_leases_lost_total{job="kubelog-exporter", instance="cp1", lease="kube-system/kube-scheduler"}
        values: 0x2 1x26 2x15
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="kube-apiserver"}
        values: 1x4 2x45
    alert_rule_test:
      - {alertname: KubelogLeaseLost, eval_time: 9m, exp_alerts: []}
      - alertname: KubelogLeaseLost
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, lease: kube-system/kube-scheduler}
            exp_annotations:
              summary: A leader could not renew its lease.
              description: The holder of kube-system/kube-scheduler on cp1 lost it, and no restart of the apiserver or etcd explains that.
              runbook_url: docs/runbooks.md#kubelogleaselost

  - name: four handovers between two nodes, then eight
    interval: 1m
    input_series:
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp1", lease="kube-system/kube-scheduler"}
        values: 0x30 1 2x10 3 4x20
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp2", lease="kube-system/kube-scheduler"}
        values: 0x30 1 2x10 3 4x20
    alert_rule_test:
      - {alertname: KubelogLeaseFlapping, eval_time: 42m, exp_alerts: []}
      - alertname: KubelogLeaseFlapping
        eval_time: 52m
        exp_alerts:
          - exp_labels: {severity: warning, lease: kube-system/kube-scheduler}
            exp_annotations:
              summary: A lease keeps changing hands.
              description: kube-system/kube-scheduler was acquired 8 times in 30 minutes.
              runbook_url: docs/runbooks.md#kubelogleaseflapping
