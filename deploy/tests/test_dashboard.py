"""The dashboard's structure. test_replay.py runs its queries."""

import json
import re
import shutil
from pathlib import Path

import pytest

from render import CHART, Json
from support import ROOT, run

TEXT = (CHART / "files/dashboard.json").read_text()
DASHBOARD = json.loads(TEXT)
PANELS: list[Json] = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]


def check_types(folder: Path, text: str) -> None:
    (folder / "node_modules").symlink_to(ROOT / "target/tools/node/node_modules")
    shutil.copy(Path(__file__).with_name("dashboard-types.ts"), folder)
    source = folder / "dashboard.ts"
    source.write_text(
        f"export default {text.strip()} satisfies import('./dashboard-types').DashboardJson"
    )
    options = "--noEmit --strict --skipLibCheck --target esnext --moduleResolution bundler"
    run("tsc", *options.split(), source)


def test_json_has_grafanas_types(tmp_path: Path) -> None:
    check_types(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("right", "wrong"), [('"fillOpacity"', '"fillOpaque"'), ('"background"', '"backdrop"')]
)
def test_types_catch_a_mistake(tmp_path: Path, right: str, wrong: str) -> None:
    with pytest.raises(AssertionError, match=wrong):
        check_types(tmp_path, TEXT.replace(right, wrong, 1))


def test_panels_tile_the_grid() -> None:
    cells = [
        (y, x)
        for box in (panel["gridPos"] for panel in DASHBOARD["panels"])
        for y in range(box["y"], box["y"] + box["h"])
        for x in range(box["x"], box["x"] + box["w"])
    ]
    assert sorted(cells) == [divmod(cell, 24) for cell in range(len(cells))]
    assert len(cells) % 24 == 0


def test_four_signals_come_first_and_the_exporter_last() -> None:
    top = [panel["type"] for panel in DASHBOARD["panels"] if panel["gridPos"]["y"] == 0]
    assert top == ["stat"] * 4
    assert [panel["title"] for panel in DASHBOARD["panels"] if panel["type"] == "row"] == [
        "Refused connections",
        "Webhooks",
        "Slow requests",
        "Elections and leases",
        "Other failures",
        "The exporter",
    ]


def test_every_panel_follows_the_variables() -> None:
    assert len({panel["title"] for panel in PANELS}) == len(PANELS)
    for panel in PANELS:
        (target,) = panel["targets"]
        assert panel["description"]
        assert panel["datasource"]["uid"] == target["datasource"]["uid"] == "${datasource}"
        selectors = re.findall(r"\b(?:kubelog_\w+|process_\w+|up\b)(\{.*?\})?", target["expr"])
        assert selectors
        assert all('job=~"$job", instance=~"$instance"' in selector for selector in selectors)
