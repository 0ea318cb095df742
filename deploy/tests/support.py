"""Real servers for the tests, and waiting on them."""

import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import yaml

from render import CHART, DEPLOY, Json

T = TypeVar("T")

ROOT = DEPLOY.parent
EXPORTER = ROOT / "target/release/kubelog-exporter"
ALERT_FILES = sorted((CHART / "files/alerts").glob("*.yaml"))
# The servers are local, whatever proxy the environment names.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return found


@contextmanager
def serve(command: list[str], log: Path) -> Iterator[str]:
    """Runs a server on a port of its own choice, and gives the address that it logs."""
    with log.open("w") as output:
        server = subprocess.Popen(command, stderr=output)

    def address() -> re.Match[str] | None:
        assert server.poll() is None, log.read_text()
        return re.search(r"(?i)listening on.*?(127\.0\.0\.1:[1-9]\d*)\D", log.read_text())

    try:
        yield wait_for(f"{command[0]} to listen", address)[1]
    finally:
        server.terminate()
        server.wait()


@dataclass
class Prometheus:
    address: str

    def ask(self, endpoint: str, **parameters: str | float) -> list[Json]:
        form = urllib.parse.urlencode(parameters).encode()
        with HTTP.open(f"http://{self.address}/api/v1/{endpoint}", form) as answer:
            result: list[Json] = json.load(answer)["data"]["result"]
        return result

    def query(self, query: str) -> list[Json]:
        return self.ask("query", query=query)

    def value(self, query: str) -> float:
        """The sum of the query's samples."""
        return sum(float(sample["value"][1]) for sample in self.query(query))

    def wait(self, query: str, seconds: float = 60) -> list[Json]:
        return wait_for(query, lambda: self.query(query), seconds)


@contextmanager
def prometheus(program: str, folder: Path, job: Json) -> Iterator[Prometheus]:
    """A server with one scrape job and the shipped alerts."""
    folder.mkdir()
    config = {
        "global": {"evaluation_interval": "1s"},
        "rule_files": list(map(str, ALERT_FILES)),
        "scrape_configs": [job],
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [
        program,
        f"--config.file={folder}/config.yaml",
        f"--storage.tsdb.path={folder}/data",
        "--web.listen-address=127.0.0.1:0",
    ]
    log = folder / "log"
    with serve(command, log) as address:
        wait_for(f"{program} to be ready", lambda: "Server is ready" in log.read_text())
        yield Prometheus(address)
