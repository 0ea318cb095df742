"""The alerts, their unit tests in alerts/, and their runbooks."""

import re
from pathlib import Path

import pytest
import yaml

from support import ALERT_FILES, ROOT, run

TEST_FILES = sorted(Path(__file__).with_name("alerts").glob("*.yaml"))
RULES = {
    rule["alert"]: rule
    for path in ALERT_FILES
    for group in yaml.safe_load(path.read_text())["groups"]
    for rule in group["rules"]
}


@pytest.mark.parametrize("promtool", ["promtool", "promtool3"])
def test_unit_tests_pass(promtool: str) -> None:
    run(promtool, "check", "rules", "--lint-fatal", *ALERT_FILES)
    assert run(promtool, "test", "rules", *TEST_FILES).count("SUCCESS") == len(TEST_FILES)


def test_every_alert_is_shown_quiet_and_firing() -> None:
    shown = {
        (case["alertname"], bool(case["exp_alerts"]))
        for path in TEST_FILES
        for test in yaml.safe_load(path.read_text())["tests"]
        for case in test.get("alert_rule_test", [])
    }
    assert shown == {(name, fires) for name in RULES for fires in (False, True)}


def test_every_alert_links_to_its_own_runbook() -> None:
    sections = re.findall(r"(?m)^### (\w+)$", (ROOT / "docs/runbooks.md").read_text())
    assert sorted(sections) == sorted(RULES)
    for name, rule in RULES.items():
        assert rule["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"
