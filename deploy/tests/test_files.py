"""The files for installing without Helm."""

from pathlib import Path

import pytest

from render import DEPLOY, DERIVED
from support import EXPORTER, run


@pytest.mark.parametrize("path", DERIVED, ids=lambda path: path.name)
def test_derived_file_is_current(path: Path) -> None:
    is_current = path.read_text() == DERIVED[path]()
    assert is_current, "run: target/tools/python/bin/python deploy/tools/render.py"


def test_scrape_config_is_valid() -> None:
    # Debian builds Prometheus 2 without Kubernetes discovery.
    assert "SUCCESS" in run("promtool3", "check", "config", DEPLOY / "scrape-config.yaml")


def test_unit_is_valid_and_hardened(tmp_path: Path) -> None:
    unit = tmp_path / "kubelog-exporter.service"
    text = (DEPLOY / unit.name).read_text()
    unit.write_text(text.replace("/usr/local/bin", str(EXPORTER.parent)))
    run("systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert " OK " in run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
