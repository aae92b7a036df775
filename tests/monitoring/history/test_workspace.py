"""Each log keeps a history of its own, which outlives lost and damaged files."""

import json
import shutil

import pytest

from tests.monitoring.history.support import (
    GARBLED,
    HOUR,
    MONDAY,
    OTHER_WORDS,
    TEXTS,
    gauges,
    stored,
)
from tests.support import planted, write_log
from textcnn.traffic.folders import claim_folder


@pytest.mark.parametrize("later_rows", [150, 500])
def test_an_incident_outlives_the_log_files_that_held_it(drift, classifier, tmp_path, later_rows):
    write_log(tmp_path / "log", classifier, GARBLED[:200], when=MONDAY)
    drift()
    for segment in (tmp_path / "log").iterdir():
        segment.unlink()
    write_log(tmp_path / "log", classifier, TEXTS[:later_rows], when=MONDAY + HOUR)
    summary = drift()
    assert (summary["drift"], summary["from_history"]) == (True, True)
    assert [x[1:] for x in stored(tmp_path)] == [(200, True), (later_rows, False)]


def test_a_truncated_snapshot_is_written_again(drift, classifier, tmp_path):
    write_log(tmp_path / "log", classifier, TEXTS, when=MONDAY)
    drift()
    (snapshot,) = tmp_path.glob("drift-workspace/*/snapshots/*.json")
    snapshot.write_text(snapshot.read_text()[:500])
    drift()
    assert json.loads(snapshot.read_text())["metric_results"]


@pytest.mark.parametrize("served_as", [("topic", "urgency"), (None, None)])
def test_two_logs_never_share_a_history(cli, classifier, successor, tmp_path, served_as):
    ordinary = planted(400, 8, 0.1, OTHER_WORDS).texts
    jobs = ("a", classifier, GARBLED), ("b", successor, ordinary)
    for (log, model, texts), name in zip(jobs, served_as, strict=True):
        if name:
            claim_folder(tmp_path / log, name, is_alone=True)
        write_log(tmp_path / log, model, texts)
        model.save(f"{log}.textcnn")
    for log in "abab":
        cli("drift", f"{log}.textcnn", log)
    first, second = served_as if served_as[0] else ("textcnn", "b")
    assert gauges(tmp_path, "textcnn_drift") == {first: 1, second: 0}
    assert cli("drift", "b.textcnn", "b", "--name", first).refused("another --name")
    shutil.move("a", "moved")
    assert cli("drift", "a.textcnn", "moved", "--json").json["name"] == first


def test_another_name_does_not_take_a_log_from_its_history(cli, classifier, model_path, tmp_path):
    write_log(claim_folder(tmp_path / "log", "topic", is_alone=True), classifier, GARBLED)
    cli("drift", model_path, "log")
    assert cli("drift", model_path, "log", "--name", "trial").refused("'topic'", "--workspace")
    assert cli("drift", model_path, "log", "--json").json["name"] == "topic"
    assert gauges(tmp_path, "textcnn_drift") == {"topic": 1}
