"""What starts and ends an alarm, and when there is no verdict."""

import shutil
import time

import pytest

from tests.monitoring.history.support import (
    DAY,
    GARBLED,
    HOUR,
    MONDAY,
    TEXTS,
    gauges,
    health,
    stored,
)
from tests.support import write_log
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter


def test_yesterdays_verdict_stands_only_for_one_small_and_undamaged_day(
    drift, classifier, tmp_path
):
    results = []
    for day, texts in enumerate((TEXTS, TEXTS[:50], TEXTS[:50], TEXTS, GARBLED[:20] + TEXTS[:10])):
        write_log(tmp_path / "log", classifier, texts, when=MONDAY + day * DAY)
        results.append(drift()["drift"])
    assert results == [False, False, None, False, True]


def test_a_log_without_text_still_names_the_cause(cli, classifier, model_path, tmp_path):
    write_log(tmp_path / "log", classifier, TEXTS + GARBLED[:50], keep_text=False)
    result = cli("drift", model_path, "log", "--check", "--json", "--no-snapshot")
    assert (result.status, [cause["name"] for cause in result.json["causes"]]) == (
        3,
        ["url_escapes"],
    )
    assert "Fix the caller" in cli("drift", model_path, "log", "--no-snapshot").out
    assert not (tmp_path / "drift-workspace").exists()


@pytest.mark.parametrize("measured", [0, 150])
def test_rows_that_were_not_measured_get_no_verdict(
    cli, classifier, successor, model_path, tmp_path, measured
):
    """A collector with --no-text that had another model than the one that answered."""
    records = Logbook(successor, False).records(TEXTS, successor.engine.scores(TEXTS), MONDAY + DAY)
    stale = [record._replace(event="e", model=classifier.version) for record in records]
    LogWriter(LogSettings(str(tmp_path / "log"))).append(stale)
    write_log(tmp_path / "log", classifier, TEXTS[:measured], when=MONDAY + DAY)
    write_log(tmp_path / "log", classifier, TEXTS, when=MONDAY)
    for window in ([], ["--by", "day"]):
        result = cli("drift", model_path, "log", "--check", "--json", "--no-snapshot", *window)
        assert (result.status, result.json["drift"], result.json["rows_unmeasured"]) == (
            3,
            None,
            500,
        )
        assert "--no-text" in result.json["verdict"]


@pytest.mark.parametrize(("count", "status"), [(0, 3), (50, 3), (500, 0)])
def test_check_passes_only_on_a_verdict_of_no_drift(
    cli, classifier, model_path, tmp_path, count, status
):
    write_log(tmp_path / "log", classifier, TEXTS[:count])
    assert cli("drift", model_path, "log", "--check", "--no-snapshot").status == status


def test_a_file_without_dates_does_not_hide_an_incident(
    cli, drift, classifier, model_path, tmp_path
):
    write_log(tmp_path / "log", classifier, GARBLED, when=time.time() - 5)
    drift()
    (tmp_path / "old.csv").write_text("\n".join(["text", *TEXTS]), "utf-8")
    assert cli("drift", model_path, "old.csv", "--json").json["drift"] is False
    assert health(tmp_path) == "drift"


def test_a_saved_window_does_not_hide_newer_damage(drift, classifier, tmp_path):
    write_log(tmp_path / "log", classifier, TEXTS, when=MONDAY + HOUR)
    drift()
    shutil.rmtree(tmp_path / "log")
    write_log(tmp_path / "log", classifier, GARBLED[:200], when=MONDAY + 9 * HOUR)
    assert drift()["drift"] is True


def test_no_other_way_of_running_clears_an_alarm(cli, classifier, model_path, tmp_path):
    for days_ago, texts in ((2, TEXTS * 10), (0, TEXTS[:90] + GARBLED[:10])):
        write_log(tmp_path / "log", classifier, texts, when=time.time() - days_ago * DAY)
    for flags in (
        ["--by", "day"],
        [],
        ["--by", "week"],
        ["--timezone", "UTC+14"],
        ["--last-days", 1],
    ):
        assert cli("drift", model_path, "log", "--check", *flags).status == 3
        assert (health(tmp_path), len(stored(tmp_path))) == ("drift", 2)


@pytest.mark.parametrize("period", ["day", "week"])
def test_only_recent_texts_show_health(cli, classifier, model_path, tmp_path, period, monkeypatch):
    now = time.time()
    write_log(tmp_path / "log", classifier, TEXTS, when=now - 3 * DAY)
    result = cli("drift", model_path, "log", "--by", period, "--check", "--json")
    assert (result.status, result.json["drift"], result.json["health"]) == (3, False, "no_traffic")
    assert gauges(tmp_path, "textcnn_drift") == {"textcnn": -1}
    write_log(tmp_path / "log", classifier, TEXTS)
    assert cli("drift", model_path, "log", "--check").status == 0
    monkeypatch.setattr(time, "time", lambda: now + 3 * DAY)
    assert health(tmp_path) == "not_updated"


def test_quiet_days_do_not_end_an_alarm_and_a_clean_day_does(drift, classifier, tmp_path):
    results = []
    for day, texts in enumerate((GARBLED, TEXTS[:40], TEXTS[:40], TEXTS[:40], TEXTS)):
        write_log(tmp_path / "log", classifier, texts, when=MONDAY + day * DAY)
        results.append(drift()["drift"])
    assert results == [True, True, True, True, False]


def test_a_fault_that_hides_the_content_does_not_end_a_new_topic(drift, classifier, tmp_path):
    for day, texts in enumerate(
        ([f"{text}元宇宙"[-12 - at % 9 :] for at, text in enumerate(TEXTS[:150])] + TEXTS, GARBLED)
    ):
        write_log(tmp_path / "log", classifier, texts, when=MONDAY + day * DAY)
    assert {cause["kind"] for cause in drift()["causes"]} == {"vocabulary", "preprocessing"}
