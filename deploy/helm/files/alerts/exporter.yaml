groups:
  - name: kubelog-exporter
    rules:
      - alert: KubelogExporterAbsent
        expr: |
          absent(up{job="kubelog-exporter"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus knows of no kubelog-exporter.
          description: >-
            No target matches the selector, so none of the Kubelog alerts can fire.
          runbook_url: docs/runbooks.md#kubelogexporterabsent

      # Long enough for a node to reboot.
      - alert: KubelogExporterDown
        expr: |
          max by (cluster, instance) (up{job="kubelog-exporter"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter cannot be scraped.
          description: >-
            The exporter on {{ $labels.instance }} is not answering, so failures there go unseen.
          runbook_url: docs/runbooks.md#kubelogexporterdown

      - alert: KubelogExporterBlind
        expr: |
          sum by (cluster, instance) (kubelog_files_followed{job="kubelog-exporter"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter has found no logs.
          description: >-
            The exporter on {{ $labels.instance }} follows no file and no journal unit.
          runbook_url: docs/runbooks.md#kubelogexporterblind

      - alert: KubelogExporterReadingNothing
        expr: |
          sum by (cluster, instance) (increase(kubelog_read_bytes_total{job="kubelog-exporter"}[1h])) == 0
          and sum by (cluster, instance) (kubelog_files_followed{job="kubelog-exporter"}) != 0
        for: 5h
        labels: {severity: info}
        annotations:
          summary: The logs that a kubelog-exporter follows are silent.
          description: >-
            The exporter on {{ $labels.instance }} has read nothing for hours.
          runbook_url: docs/runbooks.md#kubelogexporterreadingnothing

      - alert: KubelogExporterCannotRead
        expr: |
          sum by (cluster, instance, component, cause) (kubelog_unreadable_files{job="kubelog-exporter"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter cannot read some logs.
          description: >-
            The exporter on {{ $labels.instance }} cannot read logs of {{ $labels.component }}
            ({{ $labels.cause }}).
          runbook_url: docs/runbooks.md#kubelogexportercannotread

      - alert: KubelogExporterBehind
        expr: |
          sum by (cluster, instance, component) (kubelog_unread_bytes{job="kubelog-exporter"}) > 1048576
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter is behind its logs.
          description: >-
            The exporter on {{ $labels.instance }} is {{ $value | humanize1024 }}B behind on
            {{ $labels.component }}.
          runbook_url: docs/runbooks.md#kubelogexporterbehind

      - alert: KubelogExporterCannotSaveState
        expr: |
          min by (cluster, instance) (kubelog_state_last_save_successful{job="kubelog-exporter"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter cannot save its state.
          description: >-
            The exporter on {{ $labels.instance }} still counts, but will not resume exactly after a
            restart.
          runbook_url: docs/runbooks.md#kubelogexportercannotsavestate

      - alert: KubelogExporterReloadFailed
        expr: |
          min by (cluster, instance) (kubelog_config_last_reload_successful{job="kubelog-exporter"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A kubelog-exporter rejected its new configuration.
          description: >-
            The exporter on {{ $labels.instance }} runs on its old configuration, and will not start
            with the new one.
          runbook_url: docs/runbooks.md#kubelogexporterreloadfailed
