"""Each window is judged by the model that served it, and a change of model is an event."""

import time

import pytest

from tests.monitoring.history.support import (
    DAY,
    GARBLED,
    HOUR,
    MONDAY,
    OTHER_WORDS,
    TEXTS,
    health,
    stored,
    verdicts,
)
from tests.support import planted, with_targets, write_log
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_monitoring.history import History
from textcnn_serving.registry import Registry


@pytest.mark.parametrize("keep_text", [True, False])
@pytest.mark.parametrize("known_from", ["workspace", "registry", None])
def test_each_window_is_judged_against_the_model_that_served_it(
    drift, classifier, successor, tmp_path, known_from, keep_text
):
    old = classifier.version
    new = successor.version
    log = tmp_path / "log"
    write_log(log, classifier, TEXTS, when=MONDAY, keep_text=keep_text)
    if known_from == "workspace":
        drift()
    if known_from == "registry":
        Registry("registry").publish(classifier, None)
    write_log(log, classifier, TEXTS, when=MONDAY + DAY, keep_text=keep_text)
    write_log(
        log,
        successor,
        planted(400, 8, 0.1, OTHER_WORDS).texts,
        when=MONDAY + DAY + HOUR,
        keep_text=keep_text,
    )
    successor.save("new")
    summary = drift("new", "--registry", "registry")
    past = False if known_from else None
    assert verdicts(summary) == [(old, past), (old, past), (new, False)]
    assert stored(tmp_path) == [(old, 500, past), (old, 500, past), (new, 400, False)]
    assert (summary["drift"], summary["events"]) == (
        False,
        [{"time": "2026-03-03T01:00:00+00:00", "before": old, "version": new}],
    )


def test_a_rollback_and_a_new_policy_are_events_and_no_alarm(drift, classifier, tmp_path):
    careful = with_targets(classifier, precision=0.9)
    for hour, model in enumerate((classifier, careful, careful, classifier)):
        write_log(tmp_path / "log", model, TEXTS[hour::4], when=MONDAY + hour * HOUR)
    summary = drift()
    assert verdicts(summary) == [(classifier.version, False)]
    assert [event["version"] for event in summary["events"]] == [
        careful.version,
        classifier.version,
    ]


def test_drift_in_either_model_counts_while_a_canary_runs(drift, classifier, successor, tmp_path):
    for hour in range(4):
        write_log(tmp_path / "log", successor, GARBLED[hour::4], when=MONDAY + hour * HOUR)
        write_log(tmp_path / "log", classifier, TEXTS[hour::4], when=MONDAY + hour * HOUR + 1)
    Registry("registry").publish(successor, None)
    assert drift("registry")["drift"] is True
    assert drift()["model_version"] == successor.version


def test_a_second_model_on_the_same_file_is_a_check_of_its_own(
    cli, model_path, successor, tmp_path
):
    (tmp_path / "dated.csv").write_text(
        "\n".join(["day,text", *(f"2026-03-02,{x}" for x in TEXTS)]), "utf-8"
    )
    successor.save("new")
    for model in (model_path, "new"):
        cli("drift", model, "dated.csv", "--time", "day", "--by", "day")
    history = History.of(tmp_path / "drift-workspace", "textcnn")
    assert sorted(windows[0].drift for windows in history.file_tests) == [False, True]
    assert history.windows == []


def test_every_change_of_model_is_an_event_at_the_time_of_its_first_answer(
    drift, classifier, successor, tmp_path
):
    turns = [(0, classifier), (2, successor), (9, classifier), (26, classifier), (30, successor)]
    for hour, model in turns:
        for minute in (0, 30):
            write_log(tmp_path / "log", model, TEXTS[:5], when=MONDAY + hour * HOUR + 60 * minute)
    Registry("registry").publish(successor, None)
    events = drift("registry")["events"]
    assert [(x["time"][8:16], x["version"]) for x in events] == [
        ("02T02:00", successor.version),
        ("02T09:00", classifier.version),
        ("03T06:00", successor.version),
    ]


def test_texts_whose_answers_were_lost_are_no_change_of_version(drift, classifier, tmp_path):
    write_log(tmp_path / "log", classifier, TEXTS, when=MONDAY)
    records = Logbook(classifier, True).records(TEXTS, classifier.engine.scores(TEXTS), MONDAY + 1)
    lost = [x._replace(event="e", model=None, label=None, decision=None) for x in records]
    LogWriter(LogSettings(str(tmp_path / "log"))).append(lost)
    Registry("registry").publish(classifier, None)
    summary = drift("registry")
    assert (summary["rows"], summary["events"]) == (1_000, [])
    assert summary["model_version"] == classifier.version


def test_a_canary_is_one_event_however_often_the_versions_alternate(
    drift, classifier, successor, tmp_path
):
    one = [
        Logbook(x, True).records(["快递"], x.engine.scores(["快递"]), 0)[0]
        for x in (classifier, successor)
    ]
    canary = [one[at % 10 == 5]._replace(time=MONDAY + 10 * at) for at in range(5_000)]
    LogWriter(LogSettings(str(tmp_path / "log"))).append(canary)
    (event,) = drift()["events"]
    assert event["shared"] == [classifier.version, successor.version]
    assert (event["time"][11:19], event["shared_until"][11:19]) == ("00:00:50", "13:52:40")


def test_after_a_rollback_every_run_reports_on_the_version_that_serves(
    cli, classifier, successor, tmp_path
):
    old, new = (with_targets(model, precision=0.9) for model in (classifier, successor))
    registry = Registry("registry")
    registry.publish(old, None)
    registry.publish(new, old.version)
    write_log(tmp_path / "log", old, TEXTS, when=time.time() - 20)
    write_log(tmp_path / "log", new, GARBLED, when=time.time() - 10)
    assert cli("registry", "rollback").status == 0
    for _ in range(2):
        found = cli("drift", "registry", "log", "--json").json
        assert (found["health"], found["model_version"]) == ("healthy", old.version)
        assert verdicts(found) == [(old.version, False), (new.version, True)]
    assert health(tmp_path) == "healthy"
    old.save("old")
    assert cli("drift", "old", "log", "--json").json["health"] == "healthy"
    registry.move(new.version, old.version, "publish")
    assert cli("drift", "registry", "log", "--json").json["health"] == "drift"
    cli("registry", "rollback")
    write_log(tmp_path / "log", new, GARBLED)  # No server has followed the registry.
    assert cli("drift", "registry", "log", "--json").json["health"] == "drift"
