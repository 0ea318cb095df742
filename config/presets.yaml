# Where each distribution keeps its control plane's logs. `common` is always followed, and
# --preset adds one of the others. Paths that do not exist are no error.
common:
  pods:
    - namespaces: [kube-system]
      containers: [kube-apiserver, kube-scheduler, kube-controller-manager, cloud-controller-manager, etcd, kube-vip]
    - {namespaces: [openshift-kube-apiserver], containers: [kube-apiserver]}
    - {namespaces: [openshift-kube-scheduler], containers: [kube-scheduler]}
    - {namespaces: [openshift-kube-controller-manager], containers: [kube-controller-manager]}
    - {namespaces: [openshift-cloud-controller-manager], containers: [cloud-controller-manager]}
    - {namespaces: [openshift-etcd], containers: [etcd]}
    - {namespaces: [kube-vip, harvester-system], containers: [kube-vip]}

kubeadm:
  journal:
    - unit: kubelet.service

openshift:
  journal:
    - unit: kubelet.service

rke2:
  files:
    - path: /var/lib/rancher/rke2/agent/logs/kubelet.log
  journal:
    - unit: rke2-server.service

talos:
  files:
    - path: /var/log/etcd.log
    - path: /var/log/kubelet.log

k3s:
  files:
    - path: /var/log/k3s.log
  journal:
    - unit: k3s.service

k0s:
  journal:
    - {unit: k0scontroller.service, component: k0s}

microk8s:
  journal:
    - unit: snap.microk8s.daemon-kubelite.service
    - unit: snap.microk8s.daemon-k8s-dqlite.service
    - unit: snap.microk8s.daemon-etcd.service
