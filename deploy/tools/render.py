#!/usr/bin/env python3
"""Writes every file in deploy/ that is derived from another. Needs helm and PyYAML."""

import json
import re
import subprocess
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

import dashboard

Json = dict[str, Any]

DEPLOY = Path(__file__).resolve().parent.parent
CHART = DEPLOY / "helm"
NAME = "kubelog-exporter"
# What buildah and podman call an image that was built here and not pushed.
LOCAL_IMAGE = f"localhost/{NAME}"
HELM_LABELS = ("app.kubernetes.io/managed-by", "helm.sh/chart")


def template(values: Json) -> dict[str, list[Json]]:
    """The chart's objects under these values, by kind."""
    command = ["helm", "template", NAME, str(CHART), "--namespace=kube-system", "--values=-"]
    values = {"image": {"repository": LOCAL_IMAGE}, **values}
    helm = subprocess.run(
        command, input=json.dumps(values), capture_output=True, text=True, check=False
    )
    if helm.returncode:
        raise ValueError(helm.stderr)
    objects: dict[str, list[Json]] = {}
    for item in filter(None, yaml.safe_load_all(helm.stdout)):
        objects.setdefault(item["kind"], []).append(item)
    return objects


def as_yaml(purpose: str, document: Json) -> str:
    header = f"# {purpose}\n# Written by deploy/tools/render.py from the chart. Do not edit.\n"
    return header + yaml.safe_dump(document, sort_keys=False)


def plain_daemonset() -> Json:
    (daemonset,) = template({"serviceAccount": {"create": False}})["DaemonSet"]
    pod = daemonset["spec"]["template"]
    del pod["spec"]["serviceAccountName"]
    for label in HELM_LABELS:
        del daemonset["metadata"]["labels"][label], pod["metadata"]["labels"][label]
    return daemonset


def static_pod() -> Json:
    daemonset = plain_daemonset()
    spec = daemonset["spec"]["template"]["spec"]
    del spec["affinity"]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": daemonset["metadata"], "spec": spec}


def scrape_config() -> Json:
    """What the Operator would make of the PodMonitor."""
    (monitor,) = template({"prometheus": {"podMonitor": {"enabled": True}}})["PodMonitor"]
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    discovery = {
        "role": "pod",
        "namespaces": {"names": [monitor["metadata"]["namespace"]]},
        "selectors": [{"role": "pod", "label": f"app.kubernetes.io/name={NAME}"}],
    }
    port = {
        "action": "keep",
        "source_labels": ["__meta_kubernetes_pod_container_port_name"],
        "regex": endpoint["port"],
    }
    naming = [
        {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in step.items()}
        for step in endpoint["relabelings"]
    ]
    job = {
        "job_name": NAME,
        "scrape_interval": endpoint["interval"],
        "kubernetes_sd_configs": [discovery],
        "relabel_configs": [port, *naming],
    }
    return {"scrape_configs": [job]}


def chart_metadata() -> str:
    version = tomllib.loads((DEPLOY.parent / "Cargo.toml").read_text())["package"]["version"]
    text = (CHART / "Chart.yaml").read_text()
    return re.sub(r"(?m)^(version|appVersion): .*", rf"\1: {version}", text)


# In order: the manifests carry the chart's version.
DERIVED: dict[Path, Callable[[], str]] = {
    CHART / "Chart.yaml": chart_metadata,
    CHART / "files/dashboard.json": lambda: json.dumps(dashboard.build(), indent=2) + "\n",
    DEPLOY / "daemonset.yaml": lambda: as_yaml(
        "For kubectl apply. Put your image in both containers.", plain_daemonset()
    ),
    DEPLOY / "static-pod.yaml": lambda: as_yaml(
        "For /etc/kubernetes/manifests. Put your image in both containers.", static_pod()
    ),
    DEPLOY / "scrape-config.yaml": lambda: as_yaml(
        "For a Prometheus in the cluster that may list and watch pods.", scrape_config()
    ),
}

if __name__ == "__main__":
    for path, render in DERIVED.items():
        path.write_text(render())
