"""Texts and times to log, and ways to read what `drift` stored."""

import datetime as dt
import urllib.parse

from tests.support import KEYWORDS, planted
from textcnn_monitoring.dashboard.metrics import metrics_page
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History
from textcnn_monitoring.workspace import histories_in

TEXTS = planted(500, 41, 0.1).texts
GARBLED = list(map(urllib.parse.quote, TEXTS))
OTHER_WORDS = {label: [word[::-1] for word in words] for label, words in reversed(KEYWORDS.items())}
MONDAY = dt.datetime(2026, 3, 2, tzinfo=dt.UTC).timestamp()
HOUR = 3_600
DAY = 86_400


def stored(tmp_path):
    return [
        (x.version, x.rows, x.drift)
        for x in History.of(tmp_path / "drift-workspace", "textcnn").windows
    ]


def health(tmp_path, name="textcnn"):
    return Health.of(History.of(tmp_path / "drift-workspace", name)).state


def gauges(tmp_path, metric):
    lines = metrics_page(histories_in(tmp_path / "drift-workspace")).decode().splitlines()
    return {x.split('"')[1]: float(x.split()[-1]) for x in lines if x.startswith(metric + "{")}


def verdicts(summary):
    return [(window["model_version"], window["drift"]) for window in summary["windows"]]
