groups:
  - name: kubelog-connections
    rules:
      # A restart is over in a minute or two. Refusals must go on for more than three to fire.
      - alert: KubelogApiserverRefusingConnections
        expr: |
          sum by (cluster, instance, target) (
            increase(kubelog_connection_refused_total{job="kubelog-exporter", peer="apiserver"}[2m])
          ) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The apiserver is refusing connections.
          description: >-
            The apiserver at {{ $labels.target }} keeps refusing connections from
            {{ $labels.instance }}.
          runbook_url: docs/runbooks.md#kubelogapiserverrefusingconnections

      - alert: KubelogEtcdRefusingConnections
        expr: |
          sum by (cluster, instance, target) (
            increase(kubelog_connection_refused_total{job="kubelog-exporter", peer="etcd"}[2m])
          ) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: etcd is refusing its clients' connections.
          description: >-
            etcd at {{ $labels.target }} keeps refusing connections from {{ $labels.instance }}.
          runbook_url: docs/runbooks.md#kubelogetcdrefusingconnections

      # Long enough for the member to be drained and upgraded.
      - alert: KubelogEtcdMemberRefusingPeers
        expr: |
          sum by (cluster, instance, target) (
            increase(kubelog_connection_refused_total{job="kubelog-exporter", peer="etcd_peer"}[2m])
          ) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An etcd member is refusing its peers' connections.
          description: >-
            The etcd member at {{ $labels.target }} keeps refusing connections from the one on
            {{ $labels.instance }}.
          runbook_url: docs/runbooks.md#kubelogetcdmemberrefusingpeers
