import dataclasses
import json
import time
import urllib.parse

import numpy as np
import pytest

from tests.support import KEYWORDS, altered, fit, planted
from textcnn import Classifier
from textcnn.artifact.sections import Calibration
from textcnn.data.dataset import Dataset
from textcnn.data.table import Source
from textcnn.traffic.logbook import Logbook
from textcnn.traffic.writing import LogSettings, LogWriter
from textcnn_monitoring import windows
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.windows import Window, read_windows

TEXTS = planted(500, 41, 0.1).texts


def finding(classifier, texts):
    return diagnose(classifier, Window.of(classifier, texts))


def names(found):
    return [(cause.kind, cause.name) for cause in found.causes]


def test_ordinary_windows_raise_no_alarm_and_a_small_one_gets_no_verdict(classifier):
    verdicts = [
        finding(classifier, planted(rows, seed, 0.1).texts).drift
        for rows in (100, 1_000)
        for seed in range(50, 60)
    ]
    assert verdicts == [False] * 20
    assert [finding(classifier, texts).drift for texts in ([], ["<p>"] * 99)] == [None, None]


@pytest.mark.parametrize(
    "change", [lambda t: t.ljust(80), " ".join, lambda t: t.replace("这", "這").replace("发", "發")]
)
def test_a_change_that_the_tokeniser_absorbs_raises_no_alarm(classifier, change):
    assert finding(classifier, list(map(change, TEXTS))).drift is False


@pytest.mark.parametrize(
    ("name", "every", "change"),
    [
        ("mojibake", 10, lambda text: text.encode().decode("latin-1")),
        ("mojibake", 10, lambda text: text.encode().decode("gbk", "ignore")),
        ("html", 10, "<p>{}</p>".format),
        ("html", 1, "<p>{}</p>".format),
        ("url_escapes", 10, urllib.parse.quote),
        ("backslash_escapes", 10, json.dumps),
        ("empty", 10, lambda _: ""),
        ("truncation", 1, lambda text: text[:10]),
        ("template", 1, "【来自小程序】{}".format),
        ("template", 1, "{} 发自我的手机".format),
        ("script", 5, lambda text: " ".join(f"pin{ord(char) % 97}" for char in text)),
    ],
)
def test_a_fault_upstream_is_named_and_nothing_else_is_blamed(classifier, name, every, change):
    found = finding(
        classifier, [text if at % every else change(text) for at, text in enumerate(TEXTS)]
    )
    assert names(found) == [("preprocessing", name)]
    assert "Fix the caller" in found.verdict
    assert len(found.causes[0].examples) == (0 if name == "empty" else 3)


def test_a_new_topic_is_given_in_whole_phrases_with_counts(classifier):
    topics = ["元宇宙"] * 60 + ["数字藏品"] * 30 + [" Smart Glasses "] * 10
    texts = [
        text[:4] + topic + text[4:] for text, topic in zip(TEXTS, topics, strict=False)
    ] + TEXTS[100:]
    found = finding(classifier, texts)
    assert names(found) == [("vocabulary", "new_words")]
    assert [(own.phrase, own.count) for own in found.emerging_phrases] == [
        ("元宇宙", 60),
        ("数字藏品", 30),
        ("Smart Glasses", 10),
    ]


def test_class_mix_confidence_and_accuracy(classifier):
    found = finding(classifier, planted(500, 42, 0.1, dict(reversed(KEYWORDS.items()))).texts)
    assert (names(found), "needs no change" in found.verdict) == (
        [("class_mix", "predicted_classes")],
        True,
    )
    assert ("confidence", "confidence") in names(finding(classifier, planted(500, 42, 0.4).texts))
    mislabelled = dataclasses.replace(Window.of(classifier, TEXTS), labels=["物流"] * 500)
    assert names(diagnose(classifier, mislabelled)) == [("confidence", "accuracy")]


def test_a_template_that_is_normal_for_this_model_is_no_drift():
    def with_heartbeats(data):
        beats = [f"心跳正常 {n}" for n in range(len(data))]
        return Dataset.of(data.texts + beats, data.labels + ["心跳"] * len(beats))

    assert (
        finding(fit(with_heartbeats(planted(1_000))), with_heartbeats(planted(200, 1)).texts).drift
        is False
    )


def write_log(folder, classifier, texts, *, keep_text=True, when=None):
    records = Logbook(classifier, keep_text).records(
        texts, classifier.scores(texts), when or time.time()
    )
    LogWriter(LogSettings(str(folder))).append(records)


def test_a_log_without_text_still_names_the_cause(cli, classifier, model_path, tmp_path):
    write_log(
        tmp_path / "log",
        classifier,
        [*TEXTS, *map(urllib.parse.quote, TEXTS[:50])],
        keep_text=False,
    )
    result = cli("drift", model_path, "log", "--check", "--json", "--no-snapshot")
    assert (result.status, [cause["name"] for cause in result.json["causes"]]) == (
        3,
        ["url_escapes"],
    )
    assert "Fix the caller" in cli("drift", model_path, "log", "--no-snapshot").out


def test_another_model_in_the_log_is_a_cause_but_a_new_policy_is_not(
    cli, classifier, model_path, tmp_path
):
    write_log(tmp_path / "log", classifier, TEXTS)
    cli("policy", model_path, "--precision", 0.9, "-o", "p")
    write_log(tmp_path / "log", Classifier.load("p"), TEXTS)
    for either in ("p", model_path):
        assert cli("drift", either, "log", "--json", "--no-snapshot").json["drift"] is False
    write_log(
        tmp_path / "log",
        other := altered(classifier, calibration=Calibration(9)),
        TEXTS,
    )
    (cause,) = cli("drift", model_path, "log", "--json", "--no-snapshot").json["causes"]
    assert (cause["kind"], other.version in cause["detail"]) == ("preprocessing", True)


def test_a_long_log_is_sampled_evenly_and_old_rows_can_be_left_out(
    classifier, tmp_path, monkeypatch
):
    monkeypatch.setattr(windows, "SAMPLE_ROWS", 200)
    write_log(tmp_path, classifier, TEXTS, when=time.time() - 5 * 86_400)
    write_log(tmp_path, classifier, [""] * 500)
    (whole,), (recent,) = (
        read_windows(classifier, Source(tmp_path), None, [], days) for days in (None, 1)
    )
    assert (whole.rows, len(whole.features), recent.rows) == (1_000, 200, 500)
    assert np.mean(whole.features["tokens"] == 0) == pytest.approx(0.5, abs=0.1)


def test_an_old_verdict_does_not_stand_for_later_small_windows(
    cli, classifier, model_path, tmp_path
):
    verdicts = []
    for day, rows in enumerate((500, 50, 50)):
        write_log(tmp_path / "log", classifier, TEXTS[:rows], when=86_400 * (day + 1))
        verdicts.append(
            cli("drift", model_path, "log", "--by", "day", "--json", "--no-snapshot").json["drift"]
        )
    assert verdicts == [False, False, None]


def test_columns_that_are_not_labels_give_no_accuracy(cli, model_path, tmp_path):
    rows = (f"{text},{'app' if at % 20 else '投诉'},high" for at, text in enumerate(TEXTS))
    (tmp_path / "new.csv").write_text("\n".join(["text,type,level", *rows]), "utf-8")
    assert (
        "accuracy"
        not in cli("drift", model_path, "new.csv", "--json", "--no-snapshot").json["signals"]
    )


@pytest.mark.parametrize("measured", [0, 150])
def test_rows_that_were_not_measured_get_no_verdict(
    cli, classifier, model_path, tmp_path, measured
):
    """After a promotion, a collector with --no-text still measures with the old model."""
    old = altered(classifier, calibration=Calibration(9))
    records = Logbook(old, False).records(TEXTS, old.scores(TEXTS), time.time())
    stale = [record._replace(event="e", model=classifier.version) for record in records]
    LogWriter(LogSettings(str(tmp_path / "log"))).append(stale)
    write_log(tmp_path / "log", classifier, TEXTS[:measured])
    write_log(tmp_path / "log", classifier, TEXTS, when=time.time() - 86_400)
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
