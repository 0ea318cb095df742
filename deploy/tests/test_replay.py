"""Replays logs into one exporter for each node, under Prometheus 2 and 3, and asks them both."""

import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from render import Json
from support import EXPORTER, ROOT, Prometheus, prometheus, serve
from test_alerts import RULES
from test_dashboard import DASHBOARD, PANELS

NODES = ("cp1", "cp2", "cp3")
DEFAULT_VERBOSITY = ROOT / "tests/recordings/1.34-text"
WITH_TRACES = ROOT / "tests/recordings/1.34-json-v2"
# Failures that no recording has.
OWN_LINES = Path(__file__).with_name("other-failures")
NEED_TRACES = {
    "Kubernetes traces by what they waited on",
    "Kubernetes traces",
    "Slow Kubernetes requests",
}
NEED_OWN_LINES = {
    "Calls that the client gave up on",
    "Aggregated APIs",
    "Request timeouts",
    "Bad certificates",
    "Client-side throttling",
    "etcd alarms",
    "Slow SQL",
    "Input problems",
}
ZERO_WHEN_WELL = {"Not yet read", "Unreadable files", "CPU"}


@dataclass
class Replay:
    folder: Path
    servers: list[Prometheus]
    began: float

    def play(self, logs: dict[Path, Path]) -> None:
        """Writes logs to their places under each node's folder, and waits until all are scraped."""
        for place, source in logs.items():
            (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
            with (self.folder / place).open("ab") as log:
                log.write(source.read_bytes())
        size = sum(log.stat().st_size for log in self.folder.glob("*/pods/*/*/*.log"))
        for server in self.servers:
            # A new series is shown at zero first, so look for a scrape that has a successor.
            server.wait(f"sum(kubelog_read_bytes_total offset 3s) == {size}")

    def play_recording(self, recording: Path) -> None:
        logs = {}
        for log in sorted(recording.glob("pods/*/*/*.log")):
            place = log.relative_to(recording)
            (node,) = (node for node in NODES if f"-{node}_" in str(place))
            logs[node / place] = log
        self.play(logs)

    def samples(self, server: Prometheus, panel: Json) -> list[float]:
        """What Grafana would get for a time range that covers the replay."""
        (target,) = panel["targets"]
        end = time.time()
        variables = {
            "job": ".+",
            "instance": ".+",
            "__rate_interval": "4s",
            "__range": f"{math.ceil(end - self.began)}s",
        }
        query = re.sub(r"\$(\w+)", lambda name: variables[name[1]], target["expr"])
        if target.get("instant"):
            points = [series["value"] for series in server.query(query)]
        else:
            matrix = server.ask("query_range", query=query, start=self.began, end=end, step=1)
            points = [point for series in matrix for point in series["values"]]
        return [float(value) for _, value in points]

    def panels_without_data(self) -> set[str]:
        return {
            panel["title"]
            for server in self.servers
            for panel in PANELS
            if not any(
                value > 0 or (value == 0 and panel["title"] in ZERO_WHEN_WELL)
                for value in self.samples(server, panel)
            )
        }


@pytest.fixture
def replay(tmp_path: Path) -> Iterator[Replay]:
    with ExitStack() as running:
        targets = []
        for node in NODES:
            (tmp_path / node / "pods").mkdir(parents=True)
            command = [
                str(EXPORTER),
                f"--path.pod-logs={tmp_path / node}/pods",
                f"--path.state={tmp_path / node}/state",
                "--web.listen-address=127.0.0.1:0",
            ]
            address = running.enter_context(serve(command, tmp_path / node / "log"))
            targets.append({"targets": [address], "labels": {"instance": node}})
        job = {"job_name": "kubelog-exporter", "scrape_interval": "1s", "static_configs": targets}
        servers = [
            running.enter_context(prometheus(program, tmp_path / program, job))
            for program in ("prometheus", "prometheus3")
        ]
        began = time.time()
        for server in servers:
            server.wait(f"sum(up offset 2s) == {len(NODES)}")
        yield Replay(tmp_path, servers, began)


def test_counts_arrive_exactly(replay: Replay) -> None:
    replay.play_recording(DEFAULT_VERBOSITY)
    rows = json.loads((DEFAULT_VERBOSITY / "expected.json").read_text())
    for server in replay.servers:
        for row in rows:
            labels = ",".join(f"{key}={json.dumps(text)}" for key, text in row["labels"].items())
            assert server.value(f"{row['metric']}{{{labels}}}") == row["value"], row
        # Each of these webhooks failed in one burst, before its series existed.
        for policy in ("open", "closed"):
            failed = server.query(f'kubelog_webhook_failures_total{{policy="{policy}"}}')
            alerts = f'ALERTS{{alertname="KubelogWebhookFailing{policy.capitalize()}"}}'
            server.wait(f"count({alerts}) == {len(failed)}")


def test_blind_looks_different_from_quiet(replay: Replay, tmp_path: Path) -> None:
    def signals() -> list[list[float]]:
        return [replay.samples(server, panel) for server in replay.servers for panel in PANELS[:4]]

    assert signals() == [[]] * 8
    quiet = tmp_path / "quiet.log"
    quiet.write_text("I0102 03:04:05.000001       1 shared_informer.go:320] Caches are synced\n")
    replay.play({Path("cp1/pods/kube-system_kube-scheduler-cp1_0/kube-scheduler/0.log"): quiet})
    assert signals() == [[0]] * 8


def test_every_panel_and_alert_finds_its_data(replay: Replay) -> None:
    replay.play_recording(DEFAULT_VERBOSITY)
    assert replay.panels_without_data() <= NEED_TRACES | NEED_OWN_LINES
    replay.play_recording(WITH_TRACES)
    assert replay.panels_without_data() <= NEED_OWN_LINES
    replay.play(
        {
            Path(f"cp1/pods/kube-system_{log.stem}-cp1_0/{log.stem}/0.log"): log
            for log in OWN_LINES.iterdir()
        }
    )
    assert replay.panels_without_data() == set()

    # promtool's tests make up their series, and would pass with a name that nothing exports.
    queries = [rule["expr"] for rule in RULES.values()]
    queries += [
        variable["query"].replace("$job", ".+") for variable in DASHBOARD["templating"]["list"]
    ]
    for selector in set(re.findall(r"kubelog_\w+(?:\{.*?\})?", " ".join(queries))):
        for server in replay.servers:
            assert server.query(selector), selector
