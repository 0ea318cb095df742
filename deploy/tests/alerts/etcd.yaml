rule_files: [../../helm/files/alerts/etcd.yaml]
tests:
  - name: a few slow applies, then many
    interval: 1m
    input_series:
      - series: kubelog_etcd_slow_operations_total{job="kubelog-exporter", instance="cp1", operation="apply"}
        values: 0+1x19 20+12x20
    alert_rule_test:
      - {alertname: KubelogEtcdSlow, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogEtcdSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, operation: apply}
            exp_annotations:
              summary: etcd is slow.
              description: etcd on cp1 logged 60 slow apply operations in 5 minutes.
              runbook_url: docs/runbooks.md#kubelogetcdslow

  - name: one stall, then one a minute
    interval: 1m
    input_series:
      - series: kubelog_etcd_slow_operations_total{job="kubelog-exporter", instance="cp1", operation="fdatasync"}
        values: 0 1x18 1+1x20
    alert_rule_test:
      - {alertname: KubelogEtcdDiskStalling, eval_time: 4m, exp_alerts: []}
      - {alertname: KubelogEtcdDiskStalling, eval_time: 12m, exp_alerts: []}
      - alertname: KubelogEtcdDiskStalling
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: etcd's disk keeps stalling.
              description: etcd on cp1 keeps waiting more than a second for its log to reach the disk.
              runbook_url: docs/runbooks.md#kubelogetcddiskstalling

  - name: three elections that three members see, then four
    interval: 1m
    input_series:
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: 0 1 2 3x19 4 5 6 7x15
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp2", component="etcd"}
        values: 0 1 2 3x19 4 5 6 7x15
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp3", component="etcd"}
        values: 0 1 2 3x19 4 5 6 7x15
    alert_rule_test:
      - {alertname: KubelogEtcdLeadershipFlapping, eval_time: 8m, exp_alerts: []}
      - alertname: KubelogEtcdLeadershipFlapping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, component: etcd}
            exp_annotations:
              summary: etcd keeps changing its leader.
              description: etcd changed its leader 4 times in 15 minutes, beyond what restarts of its members explain.
              runbook_url: docs/runbooks.md#kubelogetcdleadershipflapping

  - name: cancelled requests, then no leader
    interval: 1m
    input_series:
      - series: kubelog_etcd_client_errors_total{job="kubelog-exporter", instance="cp1", reason="canceled"}
        values: 0+9x40
      - series: kubelog_etcd_client_errors_total{job="kubelog-exporter", instance="cp1", reason="no_leader"}
        values: 0x19 0+9x20
    alert_rule_test:
      - {alertname: KubelogEtcdRequestsFailing, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogEtcdRequestsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, reason: no_leader}
            exp_annotations:
              summary: The apiserver's requests to etcd keep failing.
              description: Requests to etcd from the apiserver on cp1 keep failing (no_leader).
              runbook_url: docs/runbooks.md#kubelogetcdrequestsfailing

  - name: one alarm
    interval: 1m
    input_series:
      - series: kubelog_etcd_alarms_total{job="kubelog-exporter", instance="cp1", alarm="NOSPACE"}
        values: 0x5 1x10
    alert_rule_test:
      - {alertname: KubelogEtcdAlarm, eval_time: 5m, exp_alerts: []}
      - alertname: KubelogEtcdAlarm
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cp1, alarm: NOSPACE}
            exp_annotations:
              summary: etcd raised an alarm, and refuses writes until it is disarmed.
              description: etcd on cp1 raised the alarm NOSPACE.
              runbook_url: docs/runbooks.md#kubelogetcdalarm

  - name: a few slow statements, then many
    interval: 1m
    input_series:
      - series: kubelog_kine_slow_sql_duration_seconds_count{job="kubelog-exporter", instance="cp1"}
        values: 0+1x19 20+8x20
    alert_rule_test:
      - {alertname: KubelogKineSlow, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogKineSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: The SQL database behind the apiserver is slow.
              description: kine on cp1 logged 40 slow statements in 5 minutes.
              runbook_url: docs/runbooks.md#kubelogkineslow
