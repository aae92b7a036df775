"""How texts are put into windows, and which of them are tested."""

import time

import pytest

from tests.monitoring.history.support import DAY, GARBLED, HOUR, MONDAY, TEXTS, gauges, stored
from tests.support import write_log
from textcnn_monitoring import log_windows
from textcnn_monitoring.history import History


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
