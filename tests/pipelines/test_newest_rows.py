"""With a time column, the shipped model learns every row, and a stand-in is measured."""

import datetime as dt
import json

import pytest

from tests.support import KEYWORDS, QUICK, planted
from textcnn.data.output.new_table import write_table
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import load_settings
from textcnn.workflows import stages

LATER = KEYWORDS | {"物流": ["海运", "清关", "转运", "集运"]}
SETTINGS = load_settings(train=QUICK, data={"time": "day"})


@pytest.fixture
def repro(tmp_path):
    def run(*parts):
        pairs = [pair for part in parts for pair in zip(part.texts, part.labels, strict=True)]
        first = dt.date(2026, 1, 1)
        rows = [(first + dt.timedelta(at // 20), *pair) for at, pair in enumerate(pairs)]
        write_table(tmp_path / "rows.csv", ["day", "text", "label"], rows)
        prepared, checkpoint, model = (tmp_path / x for x in ("prepared", "checkpoint", "m"))
        stages.prepare_stage(tmp_path / "rows.csv", SETTINGS, prepared)
        stages.train_stage(prepared, SETTINGS, checkpoint)
        return stages.export_stage(prepared, checkpoint, SETTINGS, Inheritance(), model)

    return run


def test_the_newest_rows_are_learnt_and_the_gate_still_measures(repro, cli, tmp_path):
    def publish(model):
        return cli("registry", "publish", model, "--data", "prepared/test.jsonl", "--json").json

    early = planted(2_000, 1, 0.1)
    late = planted(400, 2, 0.1, LATER)
    first = repro(early)
    assert trained_on(first.file, early.texts).all()
    stages.evaluate_stage(tmp_path / "prepared", tmp_path / "m", SETTINGS, tmp_path / "report")
    metrics = json.loads((tmp_path / "report/metrics.json").read_bytes())
    assert (metrics["rows"], metrics["stands_in_for"]) == (400, first.version)
    assert 0.85 < metrics["accuracy"] < 0.98  # A tenth of the texts cannot be told.
    assert publish("m")["gate"]["stand_in"] is True
    assert cli("policy", "m", "--precision", 0.9, "-o", "careful").status == 0
    assert publish("careful")["gate"]["rows"] == 400

    second = repro(early, late)
    assert second.predict(["清关"])[0].label == "物流"
    gate = cli(
        "compare",
        "careful",
        "m",
        "prepared/test.jsonl",
        "--json",
        "--set",
        "gate.allow_dropped_targets=true",
    ).json
    assert (gate["verdict"], gate["rows"], gate["stand_in"]) == ("promote", 200, True)
    assert gate["rows"] + sum(gate["set_aside"].values()) == 480
    assert "stand-in" in gate["reasons"][-1]
