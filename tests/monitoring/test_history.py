"""The history stays true through retraining, expiry, and windows of different kinds."""

import datetime as dt
import json
import shutil
import time
import urllib.parse

import pytest

from tests.support import KEYWORDS, fit, planted, with_targets, write_log
from textcnn.traffic.folders import claim_folder
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_monitoring import log_windows
from textcnn_monitoring.dashboard.metrics import metrics_page
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History
from textcnn_monitoring.workspace import histories_in
from textcnn_serving.registry import Registry

TEXTS = planted(500, 41, 0.1).texts
GARBLED = list(map(urllib.parse.quote, TEXTS))
OTHER_WORDS = {label: [word[::-1] for word in words] for label, words in reversed(KEYWORDS.items())}
MONDAY = dt.datetime(2026, 3, 2, tzinfo=dt.UTC).timestamp()
HOUR = 3_600
DAY = 86_400


@pytest.fixture(scope="module")
def successor():
    """A model to which the first one's traffic would look strange."""
    return fit(planted(1_500, 3, 0.1, OTHER_WORDS))


@pytest.fixture
def drift(cli, model_path):
    def run(model=model_path, *flags):
        return cli("drift", model, "log", "--by", "day", "--timezone", "UTC", "--json", *flags).json

    return run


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


def test_a_window_that_gains_rows_is_replaced(drift, classifier, tmp_path):
    for hour, texts in enumerate((TEXTS[:200], GARBLED[:50])):
        write_log(tmp_path / "log", classifier, texts, when=MONDAY + hour * HOUR)
        drift()
    assert stored(tmp_path) == [(classifier.version, 250, True)]


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "asia/shanghai", "UTC+8", "+08:00", None])
def test_days_begin_at_the_users_midnight(cli, classifier, model_path, tmp_path, zone, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Asia/Shanghai")
    for hour in (-7, 15, 16):  # 01:00 and 23:00 on Monday there, and 00:00 on Tuesday
        write_log(tmp_path / "log", classifier, TEXTS[:10], when=MONDAY + hour * HOUR)
    summary = cli(
        "drift", model_path, "log", "--by", "day", "--json", *(["--timezone", zone] if zone else [])
    ).json
    assert [(x["time"], x["rows"]) for x in summary["windows"]] == [
        ("2026-03-02T00:00:00+08:00", 20),
        ("2026-03-03T00:00:00+08:00", 10),
    ]


def test_a_files_dates_are_in_that_zone_and_a_wrong_zone_is_refused(cli, model_path, tmp_path):
    (tmp_path / "dated.csv").write_text(
        "day,text\n2026-03-08 00:30,快递\n2026-03-08 23:30,快递\n", "utf-8"
    )
    flags = "drift", model_path, "dated.csv", "--time", "day", "--by", "day", "--json", "--timezone"
    (window,) = cli(*flags, "America/New_York").json["windows"]  # That day has 23 hours.
    assert (window["time"], window["rows"]) == ("2026-03-08T00:00:00-05:00", 2)
    assert cli(*flags, "Beijing").refused("Asia/Shanghai")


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


def test_a_long_log_is_sampled_evenly_and_old_rows_can_be_left_out(
    cli, classifier, model_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(log_windows, "SAMPLE_ROWS", 200)
    write_log(tmp_path / "log", classifier, GARBLED, when=time.time() - 5 * DAY)
    write_log(tmp_path / "log", classifier, TEXTS + [""] * 500)
    (window,) = cli("drift", model_path, "log", "--last-days", 1, "--json").json["windows"]
    empty = window["signals"]["empty"]["value"]
    assert (window["rows"], empty) == (1_000, pytest.approx(0.5, abs=0.15))
    assert 200 * empty == pytest.approx(round(200 * empty))


def test_a_second_run_tests_only_the_texts_that_are_new(drift, classifier, tmp_path, monkeypatch):
    for day in range(4):
        write_log(tmp_path / "log", classifier, TEXTS[: 200 + day], when=MONDAY + day * DAY)
    first = drift()
    assert drift() == first
    tested = []
    diagnose = log_windows.diagnose
    monkeypatch.setattr(
        log_windows, "diagnose", lambda *own: tested.append(len(own[1].texts)) or diagnose(*own)
    )
    write_log(tmp_path / "log", classifier, TEXTS, when=MONDAY + 4 * DAY)
    assert (drift()["windows"][:4], tested) == (first["windows"], [500])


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


def test_a_new_calendar_lists_the_old_windows_apart(cli, drift, classifier, model_path, tmp_path):
    for day in range(3):
        write_log(tmp_path / "log", classifier, TEXTS[:50], when=MONDAY + day * DAY)
    drift()
    cli("drift", model_path, "log", "--by", "week", "--new-calendar")
    assert cli("drift", model_path, "log", "--json").json["rows"] == 150
    (check,) = History.of(tmp_path / "drift-workspace", "textcnn").file_tests
    assert (check[0].calendar.period, len(check)) == ("day", 3)


def test_a_date_in_the_future_hides_nothing(cli, classifier, model_path, tmp_path):
    write_log(tmp_path / "log", classifier, GARBLED)
    write_log(tmp_path / "log", classifier, TEXTS, when=time.time() + 400 * DAY)
    rows = [*(f"2026-03-02,{x}" for x in GARBLED), *(f"2062-03-02,{x}" for x in TEXTS)]
    (tmp_path / "dated.csv").write_text("\n".join(["day,text", *rows]), "utf-8")
    for source in (["log"], ["dated.csv", "--time", "day", "--by", "day"]):
        result = cli("drift", model_path, *source, "--check")
        assert (result.status, "500 row(s) are dated after today" in result.err) == (3, True)
    assert 0 <= gauges(tmp_path, "textcnn_drift_verdict_age_seconds")["textcnn"] < 60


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


def test_another_name_does_not_take_a_log_from_its_history(cli, classifier, model_path, tmp_path):
    write_log(claim_folder(tmp_path / "log", "topic", is_alone=True), classifier, GARBLED)
    cli("drift", model_path, "log")
    assert cli("drift", model_path, "log", "--name", "trial").refused("'topic'", "--workspace")
    assert cli("drift", model_path, "log", "--json").json["name"] == "topic"
    assert gauges(tmp_path, "textcnn_drift") == {"topic": 1}
