rule_files: [../../helm/files/alerts/exporter.yaml]
tests:
  - name: the last target disappears
    interval: 1m
    input_series:
      - series: up{job="kubelog-exporter", instance="cp1"}
        values: 1x19 stale
    alert_rule_test:
      - {alertname: KubelogExporterAbsent, eval_time: 19m, exp_alerts: []}
      - {alertname: KubelogExporterAbsent, eval_time: 30m, exp_alerts: []}
      - alertname: KubelogExporterAbsent
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: kubelog-exporter}
            exp_annotations:
              summary: Prometheus knows of no kubelog-exporter.
              description: No target matches the selector, so none of the Kubelog alerts can fire.
              runbook_url: docs/runbooks.md#kubelogexporterabsent

  - name: a reboot, then a failure
    interval: 1m
    input_series:
      - series: up{job="kubelog-exporter", instance="cp1"}
        values: 1 0x9 1x4 0x20
    alert_rule_test:
      - {alertname: KubelogExporterDown, eval_time: 10m, exp_alerts: []}
      - alertname: KubelogExporterDown
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: A kubelog-exporter cannot be scraped.
              description: The exporter on cp1 is not answering, so failures there go unseen.
              runbook_url: docs/runbooks.md#kubelogexporterdown

  - name: one node with logs, and one without
    interval: 1m
    input_series:
      - series: kubelog_files_followed{job="kubelog-exporter", instance="cp1", component="unknown"}
        values: 0x20
      - series: kubelog_files_followed{job="kubelog-exporter", instance="cp2", component="etcd"}
        values: 1x20
    alert_rule_test:
      - {alertname: KubelogExporterBlind, eval_time: 10m, exp_alerts: []}
      - alertname: KubelogExporterBlind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: A kubelog-exporter has found no logs.
              description: The exporter on cp1 follows no file and no journal unit.
              runbook_url: docs/runbooks.md#kubelogexporterblind

  - name: an hour of logs, then none
    interval: 1m
    input_series:
      - series: kubelog_read_bytes_total{job="kubelog-exporter", instance="cp1"}
        values: 0+100x59 6000x400
      - series: kubelog_files_followed{job="kubelog-exporter", instance="cp1"}
        values: 4x460
    alert_rule_test:
      - {alertname: KubelogExporterReadingNothing, eval_time: 4h, exp_alerts: []}
      - alertname: KubelogExporterReadingNothing
        eval_time: 7h10m
        exp_alerts:
          - exp_labels: {severity: info, instance: cp1}
            exp_annotations:
              summary: The logs that a kubelog-exporter follows are silent.
              description: The exporter on cp1 has read nothing for hours.
              runbook_url: docs/runbooks.md#kubelogexporterreadingnothing

  - name: a file loses its permissions
    interval: 1m
    input_series:
      - series: kubelog_unreadable_files{job="kubelog-exporter", instance="cp1", component="etcd", cause="permission"}
        values: 0x14 1x15
    alert_rule_test:
      - {alertname: KubelogExporterCannotRead, eval_time: 14m, exp_alerts: []}
      - alertname: KubelogExporterCannotRead
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, component: etcd, cause: permission}
            exp_annotations:
              summary: A kubelog-exporter cannot read some logs.
              description: The exporter on cp1 cannot read logs of etcd (permission).
              runbook_url: docs/runbooks.md#kubelogexportercannotread

  - name: a flood that it catches up with, then one that it does not
    interval: 1m
    input_series:
      - series: kubelog_unread_bytes{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: 0 9000000 200x12 5242880x15
    alert_rule_test:
      - {alertname: KubelogExporterBehind, eval_time: 1m, exp_alerts: []}
      - {alertname: KubelogExporterBehind, eval_time: 14m, exp_alerts: []}
      - alertname: KubelogExporterBehind
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, component: etcd}
            exp_annotations:
              summary: A kubelog-exporter is behind its logs.
              description: The exporter on cp1 is 5MiB behind on etcd.
              runbook_url: docs/runbooks.md#kubelogexporterbehind

  - name: a full disk
    interval: 1m
    input_series:
      - series: kubelog_state_last_save_successful{job="kubelog-exporter", instance="cp1"}
        values: 1x19 0x20
    alert_rule_test:
      - {alertname: KubelogExporterCannotSaveState, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogExporterCannotSaveState
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: A kubelog-exporter cannot save its state.
              description: The exporter on cp1 still counts, but will not resume exactly after a restart.
              runbook_url: docs/runbooks.md#kubelogexportercannotsavestate

  - name: a bad configuration
    interval: 1m
    input_series:
      - series: kubelog_config_last_reload_successful{job="kubelog-exporter", instance="cp1"}
        values: 1x14 0x15
    alert_rule_test:
      - {alertname: KubelogExporterReloadFailed, eval_time: 14m, exp_alerts: []}
      - alertname: KubelogExporterReloadFailed
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1}
            exp_annotations:
              summary: A kubelog-exporter rejected its new configuration.
              description: The exporter on cp1 runs on its old configuration, and will not start with the new one.
              runbook_url: docs/runbooks.md#kubelogexporterreloadfailed
