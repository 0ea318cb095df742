"""One story on the cluster that `run` boots: each test starts where the one before ended."""

import json
import os
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from render import CHART, DEPLOY, LOCAL_IMAGE, NAME, Json
from support import Prometheus, prometheus, run, wait_for

CONFIG = Path(__file__).with_name("config")
MANIFESTS = Path("/etc/kubernetes/manifests")
PATIENCE = 180
WEBHOOK_FAILURES = 'kubelog_webhook_failures_total{webhook="broken.example.com"}'
SCHEDULER_REFUSALS = 'kubelog_connection_refused_total{component="kube-scheduler",peer="apiserver"}'


def kubectl(*arguments: str | Path) -> str:
    return run("kubectl", "--namespace=kube-system", *arguments)


def pods() -> list[Json]:
    selector = f"app.kubernetes.io/name={NAME}"
    found: list[Json] = json.loads(kubectl("get", "pods", "-l", selector, "-o", "json"))["items"]
    return found


def ready_pod() -> Json:
    kubectl("rollout", "status", f"daemonset/{NAME}", f"--timeout={PATIENCE}s")
    (pod,) = pods()
    (status,) = pod["status"]["containerStatuses"]
    assert (status["ready"], status["restartCount"]) == (True, 0)
    return pod


def install(values: Json) -> Json:
    command = f"helm upgrade --install {NAME} {CHART} -n kube-system --reset-values --values=-"
    run(*command.split(), "--set", f"image.repository={LOCAL_IMAGE}", stdin=json.dumps(values))
    return ready_pod()


def scrape_job() -> Json:
    job: Json = yaml.safe_load((DEPLOY / "scrape-config.yaml").read_text())["scrape_configs"][0]
    job["scrape_interval"] = "2s"
    job["kubernetes_sd_configs"][0]["kubeconfig_file"] = os.environ["KUBECONFIG"]
    return job


@contextmanager
def counters_continue(server: Prometheus) -> Iterator[None]:
    """The block replaces the pod. The new one must extend the series of all before it."""
    last_start = server.value("max_over_time(process_start_time_seconds[1h])")
    yield
    server.wait(f"process_start_time_seconds > {last_start} + 1", PATIENCE)
    assert server.value(WEBHOOK_FAILURES) == 16
    for counter in (WEBHOOK_FAILURES, SCHEDULER_REFUSALS):
        assert [series["value"][1] for series in server.query(f"resets({counter}[1h])")] == ["0"]
    assert server.value("kubelog_unreadable_files") == 0
    assert server.value("kubelog_state_last_save_successful") == 1


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Prometheus]:
    with prometheus("prometheus3", tmp_path_factory.mktemp("main") / "p", scrape_job()) as running:
        yield running


def test_image_is_one_small_file() -> None:
    with tarfile.open(Path(os.environ["WORK"], "images/exporter.tar")) as archive:
        (layer,) = (item for item in archive if item.isfile() and item.name.endswith(".tar"))
        with tarfile.open(fileobj=archive.extractfile(layer)) as files:
            assert files.getnames() == [NAME]
    print(f"image: {layer.size} bytes")
    assert layer.size < 10_000_000


def test_pod_is_ready_without_privileges(server: Prometheus) -> None:
    install({})
    status = Path("/proc", run("pgrep", "-f", f"^/{NAME}").strip(), "status").read_text()
    for line in ("Uid:\t65534", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"):
        assert line in status
    server.wait('count(kubelog_files_followed{instance="cp1"} > 0) == 4')
    assert server.value("kubelog_unreadable_files") == 0
    assert server.value("kubelog_state_last_save_successful") == 1


def test_broken_webhook_fires_its_alert_alone(server: Prometheus) -> None:
    kubectl("apply", "-f", CONFIG / "broken-webhook.yaml")

    def is_rejected() -> bool:
        try:
            kubectl("create", "secret", "generic", "anything", "--dry-run=server")
        except AssertionError as error:
            return "broken.example.com" in str(error)
        return False

    wait_for("the webhook to be called", is_rejected)
    assert all(is_rejected() for _ in range(15))
    kubectl("delete", "-f", CONFIG / "broken-webhook.yaml")

    (alert,) = server.wait('ALERTS{alertstate="firing"}', PATIENCE)
    assert alert["metric"] == {
        "__name__": "ALERTS",
        "alertname": "KubelogWebhookFailingClosed",
        "alertstate": "firing",
        "severity": "warning",
        "instance": "cp1",
        "webhook": "broken.example.com",
        "reason": "connection_refused",
    }
    assert server.value(WEBHOOK_FAILURES) == 16


def test_refusals_are_counted_while_the_apiserver_is_stopped(
    server: Prometheus, tmp_path: Path
) -> None:
    before = server.value(SCHEDULER_REFUSALS)
    aside = shutil.move(MANIFESTS / "kube-apiserver.yaml", tmp_path)
    server.wait(f"{SCHEDULER_REFUSALS} > {before + 5}", PATIENCE)
    server.wait('ALERTS{alertname="KubelogApiserverRefusingConnections", instance="cp1"}')
    with pytest.raises(AssertionError, match="refused"):
        kubectl("get", "nodes")
    assert server.value("min_over_time(up[30s])") == 1

    shutil.move(aside, MANIFESTS)
    server.wait('kubelog_component_starts_total{component="kube-apiserver"} > 1', PATIENCE)
    wait_for("the apiserver", apiserver_is_ready, PATIENCE)


def apiserver_is_ready() -> bool:
    return subprocess.run(["kubectl", "get", "--raw=/readyz"], capture_output=True).returncode == 0


def test_counters_continue_after_a_rollout(server: Prometheus) -> None:
    old = ready_pod()
    with counters_continue(server):
        kubectl("rollout", "restart", f"daemonset/{NAME}")
        assert ready_pod()["status"]["podIP"] != old["status"]["podIP"]


def test_preset_reads_the_journal_and_config_reloads_in_place(server: Prometheus) -> None:
    journal = Path("/var/log/journal/0123456789abcdef0123456789abcdef/system.journal")
    journal.parent.mkdir(parents=True)
    run("/lib/systemd/systemd-journal-remote", "-o", journal, CONFIG / "kubelet.export")
    os.chown(journal, 0, 190)
    journal.chmod(0o640)

    with counters_continue(server):
        pod = install({"preset": "kubeadm", "config": {"disable": []}})
    server.wait('kubelog_connection_refused_total{component="kubelet"} == 1')

    config = yaml.safe_load((CONFIG / "own-rule.yaml").read_text())
    install({"preset": "kubeadm", "config": config})
    server.wait("watch_errors_total", PATIENCE)
    assert ready_pod()["metadata"]["uid"] == pod["metadata"]["uid"]


def test_probes_and_scrapes_pass_under_tls_and_passwords(
    server: Prometheus, tmp_path: Path
) -> None:
    # The cluster's own CA has issued all that is needed.
    pki = Path("/etc/kubernetes/pki")
    certificate = f"--cert={pki}/apiserver.crt", f"--key={pki}/apiserver.key"
    kubectl("create", "secret", "tls", "certificate", *certificate)
    files = f"--from-file={CONFIG}/web-config.yaml", f"--from-file={pki}/ca.crt"
    kubectl("create", "secret", "generic", "web", *files)
    install({"webConfig": {"secretName": "web", "extraSecretNames": ["certificate"]}})

    credentials = {
        "scheme": "https",
        "basic_auth": {"username": "prometheus", "password": "example"},
        "tls_config": {
            "server_name": "cp1",
            "ca_file": f"{pki}/ca.crt",
            "cert_file": f"{pki}/apiserver-kubelet-client.crt",
            "key_file": f"{pki}/apiserver-kubelet-client.key",
        },
    }
    with prometheus("prometheus3", tmp_path / "p", scrape_job() | credentials) as trusted:
        trusted.wait(f"{WEBHOOK_FAILURES} == 16")
    assert server.value("up") == 0


def test_plain_manifest_takes_over_from_the_chart(server: Prometheus) -> None:
    with counters_continue(server):
        run("helm", "uninstall", NAME, "-n", "kube-system")
        wait_for("the pod to go", lambda: not pods(), PATIENCE)
        kubectl("apply", "-f", DEPLOY / "daemonset.yaml")
        ready_pod()


def test_static_pod_takes_over_from_the_manifest(server: Prometheus) -> None:
    with counters_continue(server):
        kubectl("delete", "--cascade=foreground", "-f", DEPLOY / "daemonset.yaml")
        shutil.copy(DEPLOY / "static-pod.yaml", MANIFESTS)
    (MANIFESTS / "static-pod.yaml").unlink()
    wait_for("the pod to go", lambda: not pods(), PATIENCE)


def test_the_restarts_raised_no_alert(server: Prometheus) -> None:
    assert server.value("max_over_time(kubelog_leases_lost_total[1h])") > 0
    assert not server.query('ALERTS{alertname="KubelogLeaseLost"}')
    fired = server.query('count_over_time(ALERTS{alertstate="firing"}[1h])')
    assert [alert["metric"]["alertname"] for alert in fired] == ["KubelogWebhookFailingClosed"]


def test_root_reads_private_logs_and_takes_over_the_state(server: Prometheus) -> None:
    for log in Path("/var/log/pods").glob("*/*/*.log"):
        log.chmod(0o600)
    with counters_continue(server):
        install({"runAsRoot": True})
    server.wait("count(kubelog_files_followed > 0) == 4")
