apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
staticPodPath: /etc/kubernetes/manifests
volumePluginDir: /var/lib/kubelet/volumeplugins
authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
# The images cannot be pulled again, so a full disk must not evict or collect anything.
evictionHard: {imagefs.available: 0%, nodefs.available: 0%}
imageGCHighThresholdPercent: 100
# Brings a changed ConfigMap to its pod soon.
syncFrequency: 5s
