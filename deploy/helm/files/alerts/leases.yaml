groups:
  - name: kubelog-leases
    rules:
      # Restarting the apiserver or etcd costs a leader its lease. `for` waits for that start.
      - alert: KubelogLeaseLost
        expr: |
          (
            sum by (cluster, instance, lease) (increase(kubelog_leases_lost_total{job="kubelog-exporter"}[10m]))
            unless on (cluster)
            increase(kubelog_component_starts_total{job="kubelog-exporter", component=~"kube-apiserver|etcd|k3s|kubelite"}[15m]) > 0
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A leader could not renew its lease.
          description: >-
            The holder of {{ $labels.lease }} on {{ $labels.instance }} lost it, and no restart of
            the apiserver or etcd explains that.
          runbook_url: docs/runbooks.md#kubelogleaselost

      # A rolling upgrade hands a lease over about once for each node.
      - alert: KubelogLeaseFlapping
        expr: |
          round(sum by (cluster, lease) (
            increase(kubelog_leases_acquired_total{job="kubelog-exporter"}[30m])
          )) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A lease keeps changing hands.
          description: >-
            {{ $labels.lease }} was acquired {{ $value }} times in 30 minutes.
          runbook_url: docs/runbooks.md#kubelogleaseflapping
