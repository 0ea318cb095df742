groups:
  - name: kubelog-components
    rules:
      # A boot or an upgrade may start a component a few times.
      - alert: KubelogComponentCrashLooping
        expr: |
          round(sum by (cluster, instance, component) (
            increase(kubelog_component_starts_total{job="kubelog-exporter"}[1h])
          )) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A control-plane component keeps restarting.
          description: >-
            {{ $labels.component }} on {{ $labels.instance }} started {{ $value }} times in an hour.
          runbook_url: docs/runbooks.md#kubelogcomponentcrashlooping

      - alert: KubelogComponentPanicked
        expr: |
          sum by (cluster, instance, component) (
            increase(kubelog_component_fatal_exits_total{job="kubelog-exporter", reason="panic"}[30m])
          ) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A control-plane component panicked.
          description: >-
            {{ $labels.component }} on {{ $labels.instance }} exited with a panic.
          runbook_url: docs/runbooks.md#kubelogcomponentpanicked

      - alert: KubelogAggregatedApiFailing
        expr: |
          sum by (cluster, instance, apiservice, reason) (
            increase(kubelog_aggregated_api_failures_total{job="kubelog-exporter"}[5m])
          ) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An aggregated API is unavailable.
          description: >-
            Calls from {{ $labels.instance }} to APIService {{ $labels.apiservice }} keep failing
            ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogaggregatedapifailing

      - alert: KubelogRequestsTimingOut
        expr: |
          round(sum by (cluster, instance) (
            increase(kubelog_request_timeouts_total{job="kubelog-exporter"}[5m])
          )) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests to the apiserver keep timing out.
          description: >-
            {{ $value }} requests timed out on {{ $labels.instance }} in 5 minutes.
          runbook_url: docs/runbooks.md#kubelogrequeststimingout

      - alert: KubelogCertificateRejected
        expr: |
          sum by (cluster, instance, component, reason) (
            increase(kubelog_certificate_errors_total{job="kubelog-exporter"}[5m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A certificate keeps being rejected.
          description: >-
            {{ $labels.component }} on {{ $labels.instance }} keeps reporting a bad certificate
            ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogcertificaterejected
