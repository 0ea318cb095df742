"""What the chart renders. cluster/ runs it."""

import json
import re
from pathlib import Path

import pytest
import yaml

from render import CHART, Json, template
from support import EXPORTER, run
from test_alerts import RULES

PRESETS = json.loads((CHART / "values.schema.json").read_text())["properties"]["preset"]["enum"]
ROLE = "node-role.kubernetes.io/"


def pod(values: Json) -> Json:
    spec: Json = template(values)["DaemonSet"][0]["spec"]["template"]["spec"]
    return spec


def host_mounts(spec: Json) -> dict[str, bool]:
    """The exporter's host paths, and whether it may write to each."""
    paths = {item["name"]: item["hostPath"] for item in spec["volumes"] if "hostPath" in item}
    return {
        paths[mount["name"]]["path"]: not mount.get("readOnly")
        for mount in spec["containers"][0]["volumeMounts"]
        if mount["name"] in paths
    }


def rules(options: Json) -> dict[str, Json]:
    (item,) = template({"prometheusRule": {"enabled": True, **options}})["PrometheusRule"]
    return {rule["alert"]: rule for group in item["spec"]["groups"] for rule in group["rules"]}


def test_defaults_need_no_custom_resources() -> None:
    assert sorted(template({})) == ["DaemonSet", "ServiceAccount"]


@pytest.mark.parametrize("preset", PRESETS)
def test_pod_has_least_privilege(preset: str) -> None:
    spec = pod({"preset": preset})
    assert spec["securityContext"]["runAsNonRoot"]
    assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert spec["automountServiceAccountToken"] is False
    assert not {"hostNetwork", "hostPID", "hostIPC"} & spec.keys()
    for container in spec["initContainers"] + spec["containers"]:
        context = container["securityContext"]
        assert context["capabilities"] == {"drop": ["ALL"]}
        assert context["readOnlyRootFilesystem"]
        assert context["allowPrivilegeEscalation"] is False
    assert [mount["name"] for mount in spec["initContainers"][0]["volumeMounts"]] == ["state"]
    writable = [path for path, may_write in host_mounts(spec).items() if may_write]
    assert writable == ["/var/lib/kubelog-exporter"]


@pytest.mark.parametrize(
    ("values", "folders"),
    [
        ({}, set()),
        ({"preset": "k3s"}, {"/var/log", "/run/log"}),
        ({"config": {"preset": "k0s"}}, {"/var/log", "/run/log"}),
        ({"journal": {"units": ["etcd.service"]}}, {"/var/log", "/run/log"}),
        ({"preset": "talos"}, {"/var/log"}),
        ({"preset": "rke2"}, {"/var/log", "/run/log", "/var/lib/rancher/rke2/agent/logs"}),
    ],
)
def test_host_logs_are_mounted_only_when_asked_for(values: Json, folders: set[str]) -> None:
    spec = pod(values)
    assert host_mounts(spec).keys() == {"/var/lib/kubelog-exporter", "/var/log/pods", *folders}
    assert spec["securityContext"].get("supplementalGroups") == ([4, 190] if folders else None)


def test_presets_are_those_of_the_binary() -> None:
    offered = re.search(r"(?s)--preset <.*?possible\s+values:(.*?)]", run(EXPORTER, "-h"))
    assert offered
    assert sorted(re.findall(r"\w+", offered[1])) == sorted(filter(None, PRESETS))


def test_pod_lands_on_control_plane_and_etcd_nodes() -> None:
    spec = pod({})
    required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    terms = [term["matchExpressions"] for term in required["nodeSelectorTerms"]]
    for role in ("control-plane", "master", "etcd"):
        assert [{"key": ROLE + role, "operator": "Exists"}] in terms
    assert spec["tolerations"] == [{"operator": "Exists"}]


def test_root_keeps_every_other_restriction() -> None:
    usual, root = pod({}), pod({"runAsRoot": True})
    usual["securityContext"].update(runAsUser=0, runAsNonRoot=False)
    assert root == usual


def test_openshift_gets_its_selinux_type_and_constraint() -> None:
    assert pod({"preset": "openshift"})["securityContext"]["seLinuxOptions"] == {"type": "spc_t"}
    (binding,) = template({"preset": "openshift"})["RoleBinding"]
    assert binding["subjects"][0]["name"] == pod({})["serviceAccountName"]


def test_changed_config_leaves_the_pods_running() -> None:
    before = template({"config": {"disable": ["a"]}})
    after = template({"config": {"disable": ["b"]}})
    assert before["DaemonSet"] == after["DaemonSet"]
    assert yaml.safe_load(after["ConfigMap"][0]["data"]["config.yaml"]) == {"disable": ["b"]}


def test_dashboard_arrives_unchanged() -> None:
    (item,) = template({"dashboard": {"enabled": True}})["ConfigMap"]
    assert item["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert list(item["data"].values()) == [(CHART / "files/dashboard.json").read_text()]


def test_alerts_arrive_unchanged() -> None:
    assert rules({}) == {name: {**r, "expr": r["expr"].strip()} for name, r in RULES.items()}


def test_alerts_can_be_adjusted() -> None:
    changes = {
        "KubelogEtcdSlow": {"threshold": 50, "for": "1h", "severity": "info"},
        "KubelogKineSlow": {"enabled": False},
    }
    adjusted = rules({"alerts": changes, "selector": 'job="x"', "runbookUrl": "/wiki/kubelog"})
    slow = adjusted["KubelogEtcdSlow"]
    assert slow["expr"].endswith(") > 50")
    assert (slow["for"], slow["labels"]) == ("1h", {"severity": "info"})
    assert slow["annotations"]["runbook_url"] == "/wiki/kubelog#kubelogetcdslow"
    assert RULES.keys() - adjusted.keys() == {"KubelogKineSlow"}
    for rule in adjusted.values():
        assert rule["expr"].count('{job="x"') == rule["expr"].count("{") > 0


def alert_values(alerts: Json) -> Json:
    return {"prometheusRule": {"enabled": True, "alerts": alerts}}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"image": {}}, "no image is published"),
        ({"preset": "eks"}, "preset"),
        ({"podMonitor": {"enabled": True}}, "podMonitor"),
        ({"updateStrategy": {"rollingUpdate": {"maxSurge": 1}}}, "maxSurge"),
        ({"preset": "openshift", "serviceAccount": {"create": False}}, "of its own"),
        (alert_values({"KubelogEtcdSlwo": {"enabled": False}}), "no alert is named"),
        (alert_values({"KubelogExporterDown": {"threshold": 1}}), "has no threshold"),
    ],
)
def test_mistaken_values_are_refused(values: Json, complaint: str) -> None:
    with pytest.raises(ValueError, match=complaint):
        template(values)


def test_rules_survive_the_sorting_of_their_keys(tmp_path: Path) -> None:
    files = [yaml.safe_load(path.read_text()) for path in CHART.glob("../../config/rules/*.yaml")]
    config = {
        "rules": [rule for file in files for rule in file.get("rules", [])],
        "tables": {name: it for file in files for name, it in file.get("tables", {}).items()},
    }
    assert config["rules"]
    (text,) = template({"config": config})["ConfigMap"][0]["data"].values()
    (tmp_path / "config.yaml").write_text(text)
    assert "examples pass" in run(EXPORTER, "check-config", tmp_path / "config.yaml")
