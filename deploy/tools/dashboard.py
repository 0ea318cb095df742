"""Builds the Grafana dashboard from panels.yaml: how each kind of panel asks and looks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

COLUMNS = 24
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
NODES = 'job=~"$job", instance=~"$instance"'
NO_EVENTS = "None in this range"


def summed(spec: Json, function: str, window: str, at: str = "") -> str:
    return f"sum by ({', '.join(spec['by'])}) ({function}({spec['series']}[{window}]{at}))"


def active(spec: Json, query: str) -> str:
    """Keeps the series that had events in the time range, and their zeroes in between."""
    return f"{query} and {summed(spec, 'increase', '$__range', ' @ end()')} > 0"


def legend(spec: Json) -> str:
    return " ".join("{{" + label + "}}" for label in spec["by"])


def colours(base: str, from_one: str) -> Json:
    steps = [{"color": base, "value": None}, {"color": from_one, "value": 1}]
    return {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": steps}}


def named_values(zero: str, one: str) -> list[Json]:
    return [{"type": "value", "options": {"0": {"text": zero}, "1": {"text": one}}}]


def stat(query: str, field: Json) -> Json:
    return {
        "type": "stat",
        "gridPos": {"w": 6, "h": 4},
        "target": {"expr": query, "instant": True, "range": False},
        "field": {"noValue": "No logs read", **field},
        "options": {
            "colorMode": "background",
            "graphMode": "none",
            "reduceOptions": {"calcs": ["lastNotNull"]},
        },
    }


def signal(spec: Json) -> Json:
    """A count over the time range: zero only if logs are being read, else no value."""
    total = spec.get("query") or f"sum(increase({spec['series']}[$__range]))"
    query = f"round({total}) > 0 or 0 * sum(kubelog_files_followed{{$nodes}} > 0)"
    blind = {"type": "special", "options": {"match": "null", "result": {"color": "gray"}}}
    return stat(query, {**colours("green", "orange"), "decimals": 0, "mappings": [blind]})


def check(spec: Json) -> Json:
    field = {**colours("red", "green"), "mappings": named_values("No", "Yes"), "noValue": "Unknown"}
    return stat(spec["query"], field)


def graph(spec: Json) -> Json:
    return {
        "type": "timeseries",
        "target": {"expr": spec["query"], "legendFormat": legend(spec)},
        "field": {"unit": spec["unit"], "min": 0, "custom": {"fillOpacity": 10}},
        "options": {
            "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom"},
            "tooltip": {"mode": "multi", "sort": "desc"},
        },
    }


def rate(spec: Json) -> Json:
    query = active(spec, "60 * " + summed(spec, "rate", "$__rate_interval"))
    panel = graph({**spec, "query": query, "unit": "cpm"})
    panel["field"]["noValue"] = spec.get("empty", NO_EVENTS)
    return panel


def table(spec: Json) -> Json:
    query = f"round({summed(spec, 'increase', '$__range')}) > 0"
    columns = {
        "excludeByName": {"Time": True},
        "indexByName": {name: index for index, name in enumerate([*spec["by"], "Value"])},
        "renameByName": {"instance": "node", "Value": "count"},
    }
    return {
        "type": "table",
        "target": {"expr": query, "instant": True, "range": False, "format": "table"},
        "field": {"noValue": spec.get("empty", NO_EVENTS), "custom": {"minWidth": 60}},
        # noValue also fills empty cells, such as the policy of a conversion webhook.
        "overrides": [
            {
                "matcher": {"id": "byType", "options": "string"},
                "properties": [{"id": "noValue", "value": "-"}],
            }
        ],
        "options": {"showHeader": True, "sortBy": [{"displayName": "count", "desc": True}]},
        "transformations": [{"id": "organize", "options": columns}],
    }


def timeline(spec: Json) -> Json:
    query = active(spec, f"({summed(spec, 'increase', '$__rate_interval')} > bool 0)")
    return {
        "type": "state-timeline",
        "target": {"expr": query, "legendFormat": legend(spec)},
        "field": {
            **colours("transparent", "orange"),
            "mappings": named_values("Quiet", "Happened"),
            "noValue": NO_EVENTS,
        },
        "options": {"showValue": "never", "mergeValues": True, "legend": {"showLegend": False}},
    }


def heatmap(spec: Json) -> Json:
    query = summed({**spec, "by": ["le"]}, "increase", "$__rate_interval")
    return {
        "type": "heatmap",
        "target": {"expr": query, "format": "heatmap", "legendFormat": "{{le}}"},
        "field": {},
        "options": {
            "calculate": False,
            "color": {"mode": "scheme", "scheme": "Oranges", "steps": 64},
            "filterValues": {"le": 1e-9},
            "yAxis": {"unit": "s"},
        },
    }


KINDS: dict[str, Callable[[Json], Json]] = {
    kind.__name__: kind for kind in (signal, check, graph, rate, table, timeline, heatmap)
}


def build_panel(spec: Json) -> Json:
    panel = KINDS[spec["kind"]](spec)
    target = {"refId": "A", "datasource": DATASOURCE, **panel.pop("target")}
    target["expr"] = target["expr"].replace("$nodes", NODES)
    fields = {
        "defaults": {"unit": "short", **panel.pop("field")},
        "overrides": panel.pop("overrides", []),
    }
    return {
        "title": spec["title"],
        "description": spec["description"],
        "datasource": DATASOURCE,
        "targets": [target],
        "fieldConfig": fields,
        "gridPos": {"w": spec.get("width", 12), "h": 8},
        **panel,
    }


def build_row(title: str) -> Json:
    size = {"w": COLUMNS, "h": 1}
    return {"type": "row", "title": title, "collapsed": False, "panels": [], "gridPos": size}


def lay_out(panels: list[Json]) -> None:
    x = y = 0
    for number, panel in enumerate(panels, 1):
        position = panel["gridPos"]
        position.update(x=x, y=y)
        panel["id"] = number
        x = (x + position["w"]) % COLUMNS
        if x == 0:
            y += position["h"]


def label_variable(name: str, series: str) -> Json:
    return {
        "name": name,
        "label": name.capitalize(),
        "type": "query",
        "datasource": DATASOURCE,
        "query": f"label_values({series}, {name})",
        "refresh": 2,
        "sort": 1,
        "multi": True,
        "includeAll": True,
        "allValue": ".+",
    }


def build() -> Json:
    panels: list[Json] = []
    for section in yaml.safe_load(Path(__file__).with_name("panels.yaml").read_text()):
        if "row" in section:
            panels.append(build_row(section["row"]))
        panels += map(build_panel, section["panels"])
    lay_out(panels)
    variables = [
        {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
        label_variable("job", "kubelog_build_info"),
        label_variable("instance", 'kubelog_build_info{job=~"$job"}'),
    ]
    return {
        "uid": "kubelog-exporter",
        "title": "Kubernetes / Control-plane failures",
        "description": "What is failing in the control plane, where and why, from its logs.",
        "tags": ["kubernetes", "etcd", "kubelog-exporter"],
        "editable": False,
        "graphTooltip": 1,
        "refresh": "1m",
        "schemaVersion": 39,
        "time": {"from": "now-3h", "to": "now"},
        "templating": {"list": variables},
        "panels": panels,
    }
