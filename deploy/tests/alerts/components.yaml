rule_files: [../../helm/files/alerts/components.yaml]
tests:
  - name: three starts, then seven
    interval: 1m
    input_series:
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="kube-scheduler"}
        values: 0x60 1 2 3x9 4 5 6 7x10
    alert_rule_test:
      - {alertname: KubelogComponentCrashLooping, eval_time: 72m, exp_alerts: []}
      - alertname: KubelogComponentCrashLooping
        eval_time: 83m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, component: kube-scheduler}
            exp_annotations:
              summary: A control-plane component keeps restarting.
              description: kube-scheduler on cp1 started 7 times in an hour.
              runbook_url: docs/runbooks.md#kubelogcomponentcrashlooping

  - name: a lost lease, then a panic
    interval: 1m
    input_series:
      - series: kubelog_component_fatal_exits_total{job="kubelog-exporter", instance="cp1", component="kube-scheduler", reason="lease_lost"}
        values: 0 1x20
      - series: kubelog_component_fatal_exits_total{job="kubelog-exporter", instance="cp1", component="kube-scheduler", reason="panic"}
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: KubelogComponentPanicked, eval_time: 9m, exp_alerts: []}
      - alertname: KubelogComponentPanicked
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, component: kube-scheduler}
            exp_annotations:
              summary: A control-plane component panicked.
              description: kube-scheduler on cp1 exited with a panic.
              runbook_url: docs/runbooks.md#kubelogcomponentpanicked

  - name: a server that does not come back
    interval: 1m
    input_series:
      - series: kubelog_aggregated_api_failures_total{job="kubelog-exporter", instance="cp1", apiservice="v1beta1.metrics.k8s.io", reason="timeout"}
        values: 0+4x20
    alert_rule_test:
      - {alertname: KubelogAggregatedApiFailing, eval_time: 10m, exp_alerts: []}
      - alertname: KubelogAggregatedApiFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, apiservice: v1beta1.metrics.k8s.io, reason: timeout}
            exp_annotations:
              summary: An aggregated API is unavailable.
              description: Calls from cp1 to APIService v1beta1.metrics.k8s.io keep failing (timeout).
              runbook_url: docs/runbooks.md#kubelogaggregatedapifailing

  - name: a few timeouts, then many
    interval: 1m
    input_series:
      - series: kubelog_request_timeouts_total{job="kubelog-exporter", instance="cp1"}
        values: 0+1x19 20+10x20
    alert_rule_test:
      - {alertname: KubelogRequestsTimingOut, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogRequestsTimingOut
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: Requests to the apiserver keep timing out.
              description: 50 requests timed out on cp1 in 5 minutes.
              runbook_url: docs/runbooks.md#kubelogrequeststimingout

  - name: one stray client, then an expiry
    interval: 1m
    input_series:
      - series: kubelog_certificate_errors_total{job="kubelog-exporter", instance="cp1", component="kube-apiserver", reason="expired"}
        values: 0 3x18 3+3x20
    alert_rule_test:
      - {alertname: KubelogCertificateRejected, eval_time: 4m, exp_alerts: []}
      - {alertname: KubelogCertificateRejected, eval_time: 12m, exp_alerts: []}
      - alertname: KubelogCertificateRejected
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, component: kube-apiserver, reason: expired}
            exp_annotations:
              summary: A certificate keeps being rejected.
              description: kube-apiserver on cp1 keeps reporting a bad certificate (expired).
              runbook_url: docs/runbooks.md#kubelogcertificaterejected
