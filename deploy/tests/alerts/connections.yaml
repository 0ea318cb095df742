rule_files: [../../helm/files/alerts/connections.yaml]
tests:
  - name: a restart of the apiserver, then an outage
    interval: 1m
    input_series:
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="apiserver", target="192.0.2.10:6443"}
        values: 0x4 40 80x19 80+40x10
    alert_rule_test:
      - {alertname: KubelogApiserverRefusingConnections, eval_time: 9m, exp_alerts: []}
      - {alertname: KubelogApiserverRefusingConnections, eval_time: 11m, exp_alerts: []}
      - alertname: KubelogApiserverRefusingConnections
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cp1, target: "192.0.2.10:6443"}
            exp_annotations:
              summary: The apiserver is refusing connections.
              description: The apiserver at 192.0.2.10:6443 keeps refusing connections from cp1.
              runbook_url: docs/runbooks.md#kubelogapiserverrefusingconnections

  - name: a restart of etcd, then an outage
    interval: 1m
    input_series:
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="etcd", target="127.0.0.1:2379"}
        values: 0x4 500 900x19 900+300x10
    alert_rule_test:
      - {alertname: KubelogEtcdRefusingConnections, eval_time: 9m, exp_alerts: []}
      - {alertname: KubelogEtcdRefusingConnections, eval_time: 11m, exp_alerts: []}
      - alertname: KubelogEtcdRefusingConnections
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cp1, target: "127.0.0.1:2379"}
            exp_annotations:
              summary: etcd is refusing its clients' connections.
              description: etcd at 127.0.0.1:2379 keeps refusing connections from cp1.
              runbook_url: docs/runbooks.md#kubelogetcdrefusingconnections

  - name: a member that stays down
    interval: 1m
    input_series:
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="etcd_peer", target="192.0.2.11:2380"}
        values: 0+24x20
    alert_rule_test:
      - {alertname: KubelogEtcdMemberRefusingPeers, eval_time: 10m, exp_alerts: []}
      - alertname: KubelogEtcdMemberRefusingPeers
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, target: "192.0.2.11:2380"}
            exp_annotations:
              summary: An etcd member is refusing its peers' connections.
              description: The etcd member at 192.0.2.11:2380 keeps refusing connections from the one on cp1.
              runbook_url: docs/runbooks.md#kubelogetcdmemberrefusingpeers
