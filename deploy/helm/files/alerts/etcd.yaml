groups:
  - name: kubelog-etcd
    rules:
      # etcd's own records: the apiserver writes no traces at default verbosity from 1.31.
      - alert: KubelogEtcdSlow
        expr: |
          round(sum by (cluster, instance, operation) (
            increase(kubelog_etcd_slow_operations_total{job="kubelog-exporter", operation!="fdatasync"}[5m])
          )) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: etcd is slow.
          description: >-
            etcd on {{ $labels.instance }} logged {{ $value }} slow {{ $labels.operation }}
            operations in 5 minutes.
          runbook_url: docs/runbooks.md#kubelogetcdslow

      - alert: KubelogEtcdDiskStalling
        expr: |
          sum by (cluster, instance) (
            increase(kubelog_etcd_slow_operations_total{job="kubelog-exporter", operation="fdatasync"}[5m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: etcd's disk keeps stalling.
          description: >-
            etcd on {{ $labels.instance }} keeps waiting more than a second for its log to reach the
            disk.
          runbook_url: docs/runbooks.md#kubelogetcddiskstalling

      # Every member sees each election, hence the maximum. Restarting a member explains one.
      - alert: KubelogEtcdLeadershipFlapping
        expr: |
          round(
            max by (cluster, component) (increase(kubelog_etcd_leader_changes_total{job="kubelog-exporter"}[15m]))
            - sum by (cluster, component) (
              increase(kubelog_component_starts_total{job="kubelog-exporter"}[15m])
              or 0 * kubelog_etcd_leader_changes_total{job="kubelog-exporter"}
            )
          ) > 3
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: etcd keeps changing its leader.
          description: >-
            etcd changed its leader {{ $value }} times in 15 minutes, beyond what restarts of its
            members explain.
          runbook_url: docs/runbooks.md#kubelogetcdleadershipflapping

      # The only sign of trouble in an external etcd.
      - alert: KubelogEtcdRequestsFailing
        expr: |
          sum by (cluster, instance, reason) (
            increase(kubelog_etcd_client_errors_total{job="kubelog-exporter", reason!="canceled"}[2m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The apiserver's requests to etcd keep failing.
          description: >-
            Requests to etcd from the apiserver on {{ $labels.instance }} keep failing
            ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogetcdrequestsfailing

      - alert: KubelogEtcdAlarm
        expr: |
          sum by (cluster, instance, alarm) (
            increase(kubelog_etcd_alarms_total{job="kubelog-exporter"}[30m])
          ) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: etcd raised an alarm, and refuses writes until it is disarmed.
          description: >-
            etcd on {{ $labels.instance }} raised the alarm {{ $labels.alarm }}.
          runbook_url: docs/runbooks.md#kubelogetcdalarm

      - alert: KubelogKineSlow
        expr: |
          round(sum by (cluster, instance) (
            increase(kubelog_kine_slow_sql_duration_seconds_count{job="kubelog-exporter"}[5m])
          )) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The SQL database behind the apiserver is slow.
          description: >-
            kine on {{ $labels.instance }} logged {{ $value }} slow statements in 5 minutes.
          runbook_url: docs/runbooks.md#kubelogkineslow
