# No alert at all may fire at any moment of these.
rule_files: [../../helm/files/alerts/*.yaml]
tests:
  # The apiserver starts before etcd and exits twice, and the last etcd member comes 5 minutes late.
  - name: a slow boot
    interval: 1m
    input_series:
      - series: up{job="kubelog-exporter", instance="cp1"}
        values: 0 1x60
      - series: kubelog_files_followed{job="kubelog-exporter", instance="cp1"}
        values: _ 1 4x60
      - series: kubelog_unread_bytes{job="kubelog-exporter", instance="cp1"}
        values: _ 40000000 0x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="apiserver", target="192.0.2.10:6443"}
        values: _ 0 110 140x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="etcd", target="127.0.0.1:2379"}
        values: _ 0 500x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="etcd_peer", target="192.0.2.11:2380"}
        values: _ 0+24x5 120x60
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", kind="authentication", webhook="apiserver", reason="connection_refused"}
        values: _ 0 6x60
      - series: kubelog_etcd_client_errors_total{job="kubelog-exporter", instance="cp1", reason="no_leader"}
        values: _ 0 30x60
      - series: kubelog_etcd_slow_operations_total{job="kubelog-exporter", instance="cp1", operation="apply"}
        values: _ 0 40 60x60
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: _ 0 1 2x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: _ 0 1x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="kube-apiserver"}
        values: _ 0 2 3x60
      - series: kubelog_component_fatal_exits_total{job="kubelog-exporter", instance="cp1", component="kube-apiserver", reason="error"}
        values: _ 0 2x60
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp1", lease="kube-system/kube-scheduler"}
        values: _ 0 0 1x60
      - series: kubelog_aggregated_api_failures_total{job="kubelog-exporter", instance="cp1", apiservice="v1beta1.metrics.k8s.io", reason="no_endpoints"}
        values: _ 0+8x4 32x60
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: a restart of k3s
    interval: 1m
    input_series:
      - series: up{job="kubelog-exporter", instance="cp1"}
        values: 1x60
      - series: kubelog_leases_lost_total{job="kubelog-exporter", instance="cp1", component="k3s", lease="kube-system/kube-scheduler"}
        values: 0x19 1x40
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="k3s"}
        values: 0x20 1x39
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  # Every four minutes a node restarts etcd, the apiserver and the scheduler. By bad luck it is always
  # the node that leads etcd and holds the lease. Then the exporter is replaced.
  - name: a rolling upgrade
    interval: 1m
    input_series:
      - series: up{job="kubelog-exporter", instance="cp1"}
        values: 1x50 0 1x30
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: 0x20 2x3 3x3 4x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="etcd"}
        values: 0x20 1x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="etcd", target="127.0.0.1:2379"}
        values: 0x19 250 500x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp1", peer="apiserver", target="192.0.2.10:6443"}
        values: 0x20 60 110x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="kube-apiserver"}
        values: 0x22 1x60
      - series: kubelog_leases_lost_total{job="kubelog-exporter", instance="cp1", lease="kube-system/kube-scheduler"}
        values: 0x19 1x60
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp1", lease="kube-system/kube-scheduler"}
        values: 0x27 1x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp1", component="kube-scheduler"}
        values: 0x20 1x2 2x60
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp2", component="etcd"}
        values: 0x20 1x3 3x3 4x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp2", component="etcd"}
        values: 0x24 1x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp2", peer="etcd", target="127.0.0.1:2379"}
        values: 0x23 250 500x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp2", peer="apiserver", target="192.0.2.11:6443"}
        values: 0x24 60 110x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp2", component="kube-apiserver"}
        values: 0x26 1x60
      - series: kubelog_leases_lost_total{job="kubelog-exporter", instance="cp2", lease="kube-system/kube-scheduler"}
        values: 0x23 1x60
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp2", lease="kube-system/kube-scheduler"}
        values: 0x19 1x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp2", component="kube-scheduler"}
        values: 0x24 1x2 2x60
      - series: kubelog_etcd_leader_changes_total{job="kubelog-exporter", instance="cp3", component="etcd"}
        values: 0x20 1x3 2x3 4x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp3", component="etcd"}
        values: 0x28 1x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp3", peer="etcd", target="127.0.0.1:2379"}
        values: 0x27 250 500x60
      - series: kubelog_connection_refused_total{job="kubelog-exporter", instance="cp3", peer="apiserver", target="192.0.2.12:6443"}
        values: 0x28 60 110x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp3", component="kube-apiserver"}
        values: 0x30 1x60
      - series: kubelog_leases_lost_total{job="kubelog-exporter", instance="cp3", lease="kube-system/kube-scheduler"}
        values: 0x27 1x60
      - series: kubelog_leases_acquired_total{job="kubelog-exporter", instance="cp3", lease="kube-system/kube-scheduler"}
        values: 0x23 1x60
      - series: kubelog_component_starts_total{job="kubelog-exporter", instance="cp3", component="kube-scheduler"}
        values: 0x28 1x2 2x60
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[75m])', eval_time: 75m, exp_samples: []}
