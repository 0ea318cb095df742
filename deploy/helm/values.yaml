image:
  registry: ""
  # Required: no image is published. docs/install.md shows how to build one.
  repository: ""
  # The chart's appVersion when empty.
  tag: ""
  # Used in place of the tag when set.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# With no preset the exporter follows the control plane's pod logs. A preset adds what a
# distribution logs elsewhere, and mounts the host's /var/log and /run/log read-only for it:
# kubeadm, rke2, talos, openshift, k3s, k0s or microk8s.
preset: ""

journal:
  # Units to follow besides the preset's.
  units: []
  # Groups that may read the host's journal: adm (4), which systemd lets in by ACL, and
  # systemd-journal, which is 190 on Red Hat's family. Ask a node: getent group systemd-journal
  groups: [4, 190]

# The exporter's configuration file (docs/configuration.md). Running pods reload a change.
config: {}

# Runs as user 0, still without capabilities, to read logs of mode 0600: those of CRI-O with
# conmon before 2.1.13, and RKE2's kubelet.log.
runAsRoot: false

hostPaths:
  # The kubelet's podLogsDir.
  podLogs: /var/log/pods
  # Positions and counters, kept on the node so that they outlive the pod.
  state: /var/lib/kubelog-exporter

port: 10291

# TLS, client certificates and basic auth.
webConfig:
  # A Secret with the key web-config.yaml, and any files that it names.
  secretName: ""
  # More Secrets to put in the same folder, such as a certificate that cert-manager renews.
  extraSecretNames: []

# From the figures in docs/performance.md.
resources:
  requests:
    cpu: 5m
    memory: 16Mi
  # No CPU limit: logs flood exactly when the exporter is needed.
  limits:
    memory: 64Mi

prometheus:
  # Needs the Prometheus Operator.
  podMonitor:
    enabled: false
    # kube-prometheus-stack ignores it without `release: <that stack's release name>`.
    additionalLabels: {}
    # The alerts need 1m or less.
    interval: 30s
    # With webConfig: https, and the Operator's tlsConfig and basicAuth objects.
    scheme: http
    tlsConfig: {}
    basicAuth: {}
    # Applied after the chart's own, which name each target after its node.
    relabelings: []
    metricRelabelings: []

# The alerts in files/alerts. Needs the Prometheus Operator.
prometheusRule:
  enabled: false
  # kube-prometheus-stack ignores it without `release: <that stack's release name>`.
  additionalLabels: {}
  # Label matchers in place of job="kubelog-exporter".
  selector: ""
  # Where your copy of docs/runbooks.md can be read.
  runbookUrl: ""
  # By alert name: any of enabled, threshold, for and severity.
  #   KubelogEtcdSlow: {threshold: 50, severity: info}
  alerts: {}

# files/dashboard.json, as a ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  additionalLabels: {}
  annotations: {}

# Lets nothing out, and only scrapes in.
networkPolicy:
  enabled: false
  # The peers that may scrape. Anyone may when empty.
  from: []

serviceAccount:
  # It has no rights in the API, and its token is never mounted.
  create: true
  name: ""
  annotations: {}

# The pod's. The chart adds the user, the journal's groups and OpenShift's SELinux type.
securityContext:
  # Pod logs are root:root 0640 under containerd.
  runAsGroup: 0
  seccompProfile:
    type: RuntimeDefault
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# Separate terms, since a node has only some of these labels and their values differ.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
        - matchExpressions: [{key: node-role.kubernetes.io/master, operator: Exists}]
        - matchExpressions: [{key: node-role.kubernetes.io/etcd, operator: Exists}]
        - matchExpressions: [{key: node.kubernetes.io/microk8s-controlplane, operator: Exists}]
nodeSelector: {}
# Every taint: a node in trouble is the one to watch.
tolerations:
  - operator: Exists
priorityClassName: system-node-critical
# No surge: two pods cannot share a node's state.
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 1

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}
podLabels: {}
podAnnotations: {}
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
