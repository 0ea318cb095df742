apiVersion: v2
name: kubelog-exporter
description: Prometheus exporter that counts failures in Kubernetes control-plane logs
type: application
keywords: [kubernetes, prometheus, exporter, etcd, logs]
kubeVersion: ">=1.25.0-0"
# deploy/tools/render.py copies both versions from Cargo.toml.
version: 0.1.0
appVersion: 0.1.0
