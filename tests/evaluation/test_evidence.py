"""Which rows may measure a model. Every command has to agree."""

import csv
import dataclasses
import json
import random

import numpy as np
import pytest

import textcnn
from tests.support import QUICK, QUICK_FLAGS, ROOT, altered, fit, planted, write_log
from textcnn import Classifier
from textcnn.data.dataset import Dataset
from textcnn.data.stored import load_rows
from textcnn.settings import load_settings
from textcnn.workflows.prepared import TEST, TRAIN
from textcnn.workflows.stages import prepare_stage

FRESH = planted(400, 21, 0.1)


def write(path, rows, **columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        lines = zip(rows.texts, rows.labels, *columns.values(), strict=True)
        csv.writer(file).writerows([["text", "label", *columns], *lines])
    return path


def joined(*parts):
    return Dataset.of([x for p in parts for x in p.texts], [x for p in parts for x in p.labels])


@pytest.fixture(scope="module")
def memoriser():
    """Its labels are noise, so it is right only where it remembers the row."""
    rows = planted(300, 22, 1.0)
    return fit(rows, max_epochs=20), rows


@pytest.mark.parametrize("disguise", ["{}。", "！{} ...", "{}啊", "【来自手机客户端的用户反馈】{}"])
def test_near_copies_of_training_rows_measure_nothing(classifier, memoriser, disguise):
    model, rows = memoriser
    copies = Dataset.of(map(disguise.format, rows.texts), rows.labels)
    gate = textcnn.compare(classifier, model, copies)
    assert gate.verdict == "inconclusive"
    assert gate.set_aside["near_copy"] >= 295
    both = textcnn.evaluate(model, joined(copies, FRESH))
    assert both.accuracy == pytest.approx(textcnn.evaluate(model, FRESH).accuracy, abs=0.01)


def test_training_rows_with_a_field_left_out_measure_nothing():
    generator = random.Random(0)

    def records(count):
        words = ("".join(chr(generator.randrange(0x4E00, 0x5200)) for _ in range(8)) for _ in count)
        return [{"title": x, "body": x[::-1] * 2, "label": generator.choice("ab")} for x in words]

    rows = records(range(200))
    model = textcnn.train(rows, text=["title", "body"], **QUICK)
    titles = textcnn.evaluate(model, [row | {"body": ""} for row in rows])
    assert (titles.accuracy, titles.set_aside["near_copy"]) == (None, 200)
    assert not any(textcnn.evaluate(model, records(range(200))).set_aside.values())


def test_a_model_file_holds_no_rows_text(memoriser):
    model, rows = memoriser
    assert not any(text[:6].encode() in model.to_bytes() for text in rows.texts)


def test_a_model_without_sketches_still_knows_a_row_with_another_ending(memoriser):
    model, rows = memoriser
    record = type(model.file.record)(**vars(model.file.record) | {"row_sketches": None})
    copies = Dataset.of([f"{text}。" for text in rows.texts], rows.labels)
    assert textcnn.evaluate(altered(model, record=record), copies).set_aside["near_copy"] == 300
    released = Classifier.load(ROOT / "tests/fixtures/format-2/single.textcnn")
    assert released.file.record.row_sketches is None


def test_every_command_sets_the_same_rows_aside(cli, tmp_path, model_path, rows):
    base = sum(textcnn.evaluate(model_path, FRESH).set_aside.values())
    seen = rows.take(range(50))
    other = planted(50, 23)
    copies = Dataset.of([f"{text}。" for text in rows.texts[50:90]], rows.labels[50:90])
    data = write(
        tmp_path / "mixed.csv",
        joined(FRESH, seen, copies, other),
        picked_for=[""] * 490 + ["uncertain"] * 30 + [""] * 20,
        labelled_by=["Li"] * 520 + ["model", "LLM", "teacher", "model:qwen"] * 5,
    )
    (tmp_path / "rules.csv").write_text("contains,decision\n起火,review\n", "utf-8")
    expected = {"model_labelled": 20, "trained_on": 50, "near_copy": 40 + base, "picked": 30}
    for line in (
        ("evaluate", model_path, data),
        ("compare", model_path, model_path, data),
        ("policy", model_path, "--precision", 0.8, "--data", data, "-o", "p"),
        ("rules", model_path, "rules.csv", "--data", data, "-o", "r"),
        ("drift", model_path, data, "--no-snapshot"),
    ):
        assert cli(*line, "--json").json["set_aside"] == expected, line[0]
        printed = cli(*line)
        assert "50 rows are set aside" in printed.out + printed.err, line[0]


def test_a_models_own_answers_are_refused_as_labels(cli, tmp_path, model_path, classifier):
    write_log(tmp_path / "log", classifier, FRESH.texts)
    (segment,) = (tmp_path / "log").glob("traffic-*")
    (tmp_path / "copy.jsonl").write_bytes(segment.read_bytes())
    cli("predict", model_path, "--file", write(tmp_path / "in.csv", FRESH), "-o", "out.csv")
    for data in (["log"], ["copy.jsonl"], ["out.csv", "--label", "predicted_label"]):
        for line in (
            ("evaluate", model_path),
            ("compare", "none", model_path),
            ("policy", model_path, "--precision", 0.9, "-o", "p", "--data"),
        ):
            assert cli(*line, *data).refused("own answers", "textcnn review"), (line, data)
    merging = "merge", "in.csv", "out.csv", "--answers-label", "predicted_label", "-o", "m.csv"
    assert cli(*merging).refused("own answers")
    assert cli("evaluate", model_path, "out.csv", "--json").json["accuracy"] < 1


def test_training_rows_alone_give_no_figures_and_say_why(cli, tmp_path, model_path, rows):
    data = write(tmp_path / "seen.csv", rows)
    result = cli("evaluate", model_path, data, "--report", "r.html", "--lang", "en", "--json")
    assert (result.json["accuracy"], result.json["set_aside"]["trained_on"]) == (None, 3_000)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Nothing was measured" in page
    assert "%" not in page.partition("<body>")[2]


def test_a_models_labels_alone_give_no_figures_and_replace_the_report(cli, tmp_path, model_path):
    report = "--report", "r.html", "--lang", "en", "--json"
    assert cli("evaluate", model_path, write(tmp_path / "people.csv", FRESH), *report).status == 0
    data = write(tmp_path / "llm.csv", FRESH, labelled_by=["model:qwen"] * len(FRESH))
    result = cli("evaluate", model_path, data, *report)
    assert (result.status, result.json["accuracy"], result.json["macro_f1"]) == (0, None, None)
    assert (result.json["set_aside"]["model_labelled"], "unmeasured" in result.err) == (400, True)
    assert "Nothing was measured" in (tmp_path / "r.html").read_text("utf-8")
    assert cli("compare", "none", model_path, data).refused("own answers")


def test_repeating_rows_does_not_narrow_an_interval(classifier):
    once, often = (textcnn.evaluate(classifier, joined(*[FRESH] * n)).as_dict() for n in (1, 10))
    assert often["rows"] == 10 * once["rows"]
    for key in ("groups", "accuracy_interval"):
        assert often[key] == pytest.approx(once[key])
    intervals = [json.dumps(x["per_class"]["物流"]["recall_interval"]) for x in (once, often)]
    assert intervals[0] == intervals[1]


def test_a_few_texts_repeated_many_times_get_no_verdict(classifier, memoriser):
    few = joined(*[FRESH.take(range(10))] * 50)
    assert textcnn.compare(memoriser[0], classifier, few).verdict == "inconclusive"


def test_drift_measures_accuracy_only_on_new_rows(cli, tmp_path, memoriser):
    model, rows = memoriser
    model.save(tmp_path / "m")
    assert "accuracy" not in drift_signals(cli, write(tmp_path / "seen.csv", rows))
    mixed = drift_signals(cli, write(tmp_path / "mixed.csv", joined(rows, FRESH)))
    expected = textcnn.evaluate(model, FRESH).accuracy
    assert mixed["accuracy"]["value"] == pytest.approx(expected, abs=0.01)


def drift_signals(cli, path):
    return cli("drift", "m", path, "--no-snapshot", "--json").json["signals"]


@pytest.fixture(scope="module")
def corrections(classifier):
    pool = planted(3_000, 24, 0.1)
    said = [answer.label for answer in classifier.predict(pool.texts)]
    return pool.take([at for at, label in enumerate(pool.labels) if label != said[at]])


def test_unmarked_corrections_give_no_gain_at_the_gate(classifier, corrections):
    rival = fit(planted(3_000, 25, 0.1))
    fair = textcnn.compare(classifier, rival, FRESH)
    result = textcnn.compare(classifier, rival, joined(FRESH, corrections))
    assert result.difference == pytest.approx(fair.difference, abs=0.01)
    assert result.set_aside["picked"] == pytest.approx(len(corrections), abs=5)
    assert "picked_for" in result.reasons[-1]
    assert fair.set_aside["picked"] == 0


def test_marked_corrections_among_ordinary_rows_do_not_count(classifier, corrections, tmp_path):
    order = np.random.default_rng(0).permutation(len(FRESH) + len(corrections))
    marks = np.where(order < len(FRESH), "", "correction")
    mixed = write(tmp_path / "m.csv", joined(FRESH, corrections).take(order), picked_for=marks)
    fair = textcnn.evaluate(classifier, FRESH).accuracy
    assert textcnn.evaluate(classifier, mixed).accuracy == pytest.approx(fair)


def test_a_run_that_the_new_model_has_really_learnt_still_counts(classifier, rows):
    words = {"投诉": ["曝光", "起诉"]}
    rival = fit(joined(rows, planted(200, 26, keywords=words)))
    result = textcnn.compare(classifier, rival, joined(FRESH, planted(100, 27, keywords=words)))
    assert (result.verdict, result.set_aside["picked"]) == ("promote", 0)


def test_picked_rows_teach_whatever_their_date(tmp_path, corrections):
    rows = joined(planted(1_000, 28, 0.1), corrections)
    days = [f"2026-03-{1 + at % 28:02}" for at in range(1_000)] + ["2026-04-01"] * len(corrections)
    marks = [""] * 1_000 + ["correction"] * len(corrections)
    data = write(tmp_path / "d.csv", rows, day=days, picked_for=marks)
    prepare_stage(data, load_settings(data={"time": "day"}), tmp_path)
    training, test = (load_rows(tmp_path / side) for side in (TRAIN, TEST))
    assert set(corrections.texts) <= set(training.texts)
    assert 150 < len(test) < 250
    validation = fit(training).file.record.provenance.validation
    assert (validation.accuracy > 0.88, validation.set_aside["picked"]) == (True, 0)


def test_a_model_of_only_picked_rows_is_unmeasured_and_promises_nothing(cli, tmp_path):
    data = write(tmp_path / "d.csv", FRESH, picked_for=["uncertain"] * 400)
    assert "unmeasured" in cli("train", data, "-o", "m", *QUICK_FLAGS).out
    assert cli("policy", "m", "--precision", 0.8, "-o", "p").refused("too few", ": 0,", "set aside")
    assert cli("policy", "m", "--keep-in-scope", 0.9, "-o", "p").refused("too few", "set aside")
    assert cli("policy", "m", "--threshold", "投诉=0.3", "-o", "p", "--json").json["rows"] == 0
    test = write(tmp_path / "t.csv", planted(300, 29))
    assert cli("compare", "none", "m", test, "--json").json["verdict"] == "inconclusive"
    assert cli("evaluate", "m", test, "--report", "r.html").status == 0
    assert cli("drift", "m", test, "--no-snapshot").status == 0


def test_newer_copies_of_older_rows_do_not_validate():
    old = planted(300, 30, 1.0)
    rows = dataclasses.replace(joined(old, old), times=np.arange(600.0))
    validation = fit(rows, refit=False).file.record.provenance.validation
    assert (validation.rows, validation.set_aside["trained_on"]) == (0, 90)
