# For a Prometheus in the cluster that may list and watch pods.
# Written by deploy/tools/render.py from the chart. Do not edit.
scrape_configs:
- job_name: kubelog-exporter
  scrape_interval: 30s
  kubernetes_sd_configs:
  - role: pod
    namespaces:
      names:
      - kube-system
    selectors:
    - role: pod
      label: app.kubernetes.io/name=kubelog-exporter
  relabel_configs:
  - action: keep
    source_labels:
    - __meta_kubernetes_pod_container_port_name
    regex: metrics
  - action: replace
    target_label: job
    replacement: kubelog-exporter
  - action: replace
    target_label: instance
    source_labels:
    - __meta_kubernetes_pod_node_name
  - action: replace
    target_label: node
    source_labels:
    - __meta_kubernetes_pod_node_name
  - action: labeldrop
    regex: pod|container|endpoint
