"""A precision target is met on a random sample of traffic, which is unlike the training file."""

import numpy as np
import openpyxl
import pytest

import textcnn
from tests.support import QUICK, give_labels, planted, with_targets
from textcnn.curation.logged_rows import labelled_answers, with_weights
from textcnn.curation.workbook import read_review
from textcnn.data.dataset import read_dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.output.new_table import write_table
from textcnn.data.source import Source
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import load_settings
from textcnn.traffic.matching import TrueLabel
from textcnn.traffic.table import TrafficTable
from textcnn.traffic.writing import LogSettings
from textcnn.workflows import stages
from textcnn_serving.core import Core

TRAFFIC = planted(3_000, 50, 0.5)  # Half of it cannot be told, and a tenth of the training file.
LATER = planted(3_000, 51, 0.5)
TRUTH = dict(zip(TRAFFIC.texts, TRAFFIC.labels, strict=True))


@pytest.fixture(scope="module")
def guessing(classifier):
    return with_targets(classifier, precision=0.9, keep_in_scope=1)


def serve(log, model, texts=TRAFFIC.texts, share=0.1):
    core = Core(model, "m", LogSettings(str(log)), share)
    core._random.seed(0)
    core.predict(texts, list(map(str, range(len(texts)))))
    return TrafficTable(log)


def label(table, condition):
    texts = table.columns(f"SELECT text FROM answers WHERE {condition}")["text"]
    give_labels(table.log, [TrueLabel((TRUTH[text],), text=text) for text in texts])
    return len(texts)


@pytest.fixture
def served(guessing, tmp_path):
    """A strict model's log. A person sees every reviewed text, and few of the accepted ones."""
    guessing.save(tmp_path / "guessing")
    table = serve(tmp_path / "log", with_targets(guessing, precision=0.99))
    label(table, "decision = 'review'")
    return table


def answer(path, count=None):
    book = openpyxl.load_workbook(path)
    for _, text, cell, *_ in list(book["review"].rows)[1:][:count]:
        cell.value = TRUTH[text.value]
    book.save(path)


def test_a_first_guess_is_called_that_and_has_no_confidence(cli, model_path, tmp_path):
    said = cli("policy", model_path, "--precision", 0.9, "--keep-in-scope", 1, "-o", "m").out
    assert "first guess. They rest on 2,500 rows of the training file" in said
    assert "confidence" not in said
    assert textcnn.evaluate("m", LATER).automation.precision < 0.8
    assert "first guess" in cli("info", "m").out
    assert cli("info", "m", "--json").json["rests_on"] == {"source": "training_file", "rows": 2_500}
    LATER.save(tmp_path / "later.jsonl")
    cli("evaluate", "m", "later.jsonl", "--report", "r.html", "--language", "zh")
    assert "初步估计" in (tmp_path / "r.html").read_text("utf-8")
    other = cli(
        "policy", "m", "--precision", 0.9, "--data", "later.jsonl", "-o", "n", "--json"
    ).json
    assert other["rests_on"]["source"] == "other_file"


def test_a_log_sets_thresholds_once_both_decisions_have_labels(cli, served):
    line = "policy", "guessing", "--precision", 0.9, "--data", "log", "-o", "m"
    assert cli(*line).refused("no sample", "spot checks")
    label(served, "spot_check AND decision = 'accept'")
    outcome = cli(*line, "--json").json
    later = textcnn.evaluate("m", LATER).automation
    assert later.precision >= 0.9
    assert outcome["share_accepted"] == pytest.approx(later.share, abs=0.03)  # by the weights
    assert outcome["rests_on"] == {"source": "traffic", "rows": outcome["rows"]}
    assert "random texts from traffic" in cli("info", "m").out
    assert "95% confidence" in cli(*line).out
    assert "rested on traffic" in cli("policy", "m", "--precision", 0.9, "-o", "back").err
    gate = textcnn.compare("guessing", "m", planted(500, 52, 0.1))  # These are no traffic.
    assert (gate.verdict, gate.old_accepted - gate.new_accepted > 0.05) == ("promote", True)
    assert "do not rest on traffic" in gate.reasons[0]
    gate = textcnn.compare("m", "back", planted(500, 52, 0.05))
    assert (gate.verdict, "first guess" in gate.reasons[0]) == ("inconclusive", True)


def test_training_texts_in_a_log_count_only_where_they_are_wrong(cli, classifier, rows, tmp_path):
    classifier.save(tmp_path / "m")
    texts, labels = rows.texts[:300], [own.label for own in classifier.predict(rows.texts[:300])]
    label(serve(tmp_path / "log", classifier, [*texts, *TRAFFIC.texts[:500]]), "number > 300")
    wrong = ["退款" if name == "物流" else "物流" for name in labels[:20]]
    pairs = zip(texts, wrong + labels[20:], strict=True)
    give_labels(tmp_path / "log", [TrueLabel((name,), text=text) for text, name in pairs])
    outcome = cli("policy", "m", "--precision", 0.6, "--data", "log", "-o", "p", "--json").json
    assert (outcome["set_aside"]["trained_on"], outcome["rows"]) == (280, 520)


def test_review_asks_about_spot_checks_first_and_keeps_the_sample_whole(cli, served, tmp_path):
    (waiting,) = served.columns(
        "SELECT text FROM answers WHERE spot_check AND decision = 'accept'"
    ).values()
    line = "review", "guessing", "log", "--json", "-o"
    assert cli(*line, "few.xlsx", "--rows", 20, "--random", 5).json["why"] == {"spot_check": 25}
    assert "spot_check" not in cli(*line, "none.xlsx", "--no-spot-checks").json["why"]
    why = cli(*line, "r.xlsx").json["why"]
    assert (why["spot_check"], sum(why.values())) == (len(waiting), 250)
    assert {own.text for own in read_review(tmp_path / "r.xlsx").answers[: len(waiting)]} == set(
        waiting
    )
    answer("r.xlsx")
    live = cli("merge", "log", "r.xlsx", "-o", "merged.csv", "--json").json["live_accuracy"]
    assert (
        live["rows"] + live["also_drawn"]
        == served.rows("SELECT count(*) FROM answers WHERE spot_check")[0][0]
    )
    assert live["accuracy"] == pytest.approx(textcnn.evaluate("guessing", LATER).accuracy, abs=0.07)
    header, *rows = openpyxl.load_workbook("r.xlsx")["review"].values
    write_table(tmp_path / "r.csv", header, rows)
    assert "lost its hidden sheet" in cli("merge", "log", "r.csv", "-o", "skewed.csv").err
    assert set(read_dataset(Source(tmp_path / "skewed.csv")).origins) == {LabelOrigin.PICKED}
    assert cli("feedback", "log", "r.xlsx", "--json").json["matched"] == 250 + live["also_drawn"]
    assert cli("policy", "guessing", "--precision", 0.9, "--data", "log", "-o", "m").status == 0


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("is_whole", [True, False])
def test_feedback_takes_a_review_that_was_saved_as_csv(cli, guessing, tmp_path, language, is_whole):
    guessing.save(tmp_path / "m")
    table = serve(tmp_path / "log", with_targets(guessing, precision=0.99), TRAFFIC.texts[:600])
    earlier = 0 if is_whole else label(table, "decision = 'review'")
    cli("review", "m", "log", "-o", "r.xlsx", "--rows", 0, "--random", 80, "--language", language)
    answer("r.xlsx")
    header, *rows = openpyxl.load_workbook("r.xlsx")["review"].values
    write_table(tmp_path / "r.csv", header, rows)
    said = cli("feedback", "log", "r.csv", "--json")
    assert (said.json["matched"], "lost its hidden sheet" in said.err) == (80, not is_whole)
    answers = labelled_answers(TrafficTable(tmp_path / "log"), [])
    assert sum(own.is_random for own in answers) == (80 if is_whole else earlier)


def test_random_rows_may_be_any_unlabelled_text(cli, model_path, rows, tmp_path):
    texts = [*rows.texts[:900], *TRAFFIC.texts[:100]]
    (tmp_path / "texts.txt").write_text("\n".join(texts), "utf-8")
    line = "review", model_path, "texts.txt", "--rows", 0, "--json", "-o", "r.xlsx", "--random"
    assert "Only 1,000" in cli(*line, 2_000).err
    assert cli(*line, 400).json["why"] == {"random": 400}
    TRUTH.update(zip(rows.texts, rows.labels, strict=True))
    answer("r.xlsx")
    live = cli("merge", "texts.txt", "r.xlsx", "-o", "out.csv", "--json").json["live_accuracy"]
    assert 340 < live["trained_on"] < 380
    assert live["accuracy_on_new_texts"] < live["accuracy"] - 0.1
    assert "new ones may do worse" in cli("merge", "texts.txt", "r.xlsx", "-o", "out.csv").out


@pytest.mark.parametrize("cell", ["-1", "0", "many", "nan", '"1,000"'])
def test_a_weight_that_is_no_positive_number_is_refused(cli, model_path, tmp_path, cell):
    (tmp_path / "d.csv").write_text(
        f"text,label,sampling_weight\n快递,物流,\n退钱,退款,{cell}\n", "utf-8"
    )
    assert cli("evaluate", model_path, "d.csv").refused("Row 3", "sampling_weight")


def test_merged_traffic_alone_sets_thresholds_and_decides_the_gate(cli, served, guessing, tmp_path):
    planted(300, 53, 0.1).save(tmp_path / "rows.jsonl")
    cli("merge", "rows.jsonl", "log", "-o", "first.csv")
    assert LabelOrigin.RANDOM not in read_dataset(Source(tmp_path / "first.csv")).origins
    label(served, "spot_check AND decision = 'accept'")
    cli("merge", "first.csv", "log", "-o", "second.csv")
    merged = read_dataset(Source(tmp_path / "second.csv"))
    assert set(merged.origins[300:]) == {LabelOrigin.RANDOM}
    assert merged.weights.max() / merged.weights[300:].min() == pytest.approx(10, rel=0.25)

    settings = load_settings(train=QUICK, export={"precision": 0.9})
    prepared, checkpoint, path = (tmp_path / name for name in ("prepared", "checkpoint", "new"))
    stages.prepare_stage(tmp_path / "second.csv", settings, prepared)
    stages.train_stage(prepared, settings, checkpoint)
    new = stages.export_stage(prepared, checkpoint, settings, Inheritance(), path)
    traffic = len(merged) - 300
    assert new.file.record.provenance.origin.rows == len(merged)
    assert new.info().as_dict()["rests_on"] == {"source": "traffic", "rows": traffic}
    later = textcnn.evaluate(new, LATER)
    assert later.automation.precision >= 0.9

    tested = stages.evaluate_stage(prepared, path, settings, tmp_path / "report")
    assert (tested.cross_validated, tested.baseline_seen) == (traffic, 0)
    assert "is weighted" in " ".join(tested.notes)
    assert tested.accuracy == pytest.approx(later.accuracy, abs=0.04)
    assert tested.baseline.accuracy < later.accuracy + 0.04
    gate = stages.compare_stage(prepared, guessing, path, settings)
    assert (gate.rows, gate.new_macro_f1) == (traffic, pytest.approx(tested.macro_f1))
    assert "below its own target" in " ".join(gate.reasons)
    whole = textcnn.compare(guessing, new, tmp_path / "second.csv")
    assert (whole.verdict, whole.rows) == (gate.verdict, traffic)

    # The next model is compared with this one, although both have learnt these rows.
    assert textcnn.compare(new, new, prepared / "test.jsonl").rows == traffic
    serve(tmp_path / "next", new, LATER.texts)
    health = cli("drift", "new", "next", "--json").json
    assert health["rests_on"]["source"] == "traffic"
    # Each model guesses differently at the texts that cannot be told, so the mix may move.
    assert {cause["kind"] for cause in health["causes"]} <= {"class_mix"}
    confidence = health["signals"]["confidence"]  # Most held-out rows were reviewed ones.
    assert confidence["usual"] == pytest.approx(confidence["value"], abs=0.04)


def test_drift_on_a_merged_file_follows_its_weights(cli, served, guessing):
    label(served, "spot_check AND decision = 'accept'")
    cli("merge", "log", "log", "-o", "merged.csv")
    figures = cli("drift", "guessing", "merged.csv", "--json").json["served"]
    assert figures["accuracy"] == pytest.approx(
        textcnn.evaluate(guessing, LATER).accuracy, abs=0.07
    )


def test_a_second_version_with_few_spot_checks_adds_to_the_sample(cli, guessing, tmp_path):
    def worth():
        table = TrafficTable(tmp_path / "log")
        answers = [own for own in with_weights(labelled_answers(table, []), table) if own.is_random]
        weights = np.array([own.weight for own in answers])
        return Sampling.of(np.arange(len(weights)), weights).effective_sizes()[-1]

    label(serve(tmp_path / "log", guessing, TRAFFIC.texts[:200]), "true")
    strict = with_targets(guessing, precision=0.99)
    table = serve(tmp_path / "log", strict, TRAFFIC.texts[200:1_200], share=0.02)
    assert worth() == 200
    label(table, f"version = '{strict.version}' AND (spot_check OR decision = 'review')")
    assert worth() > 220


@pytest.mark.parametrize("way", ["log", "merged log", "workbook", "merged workbook"])
def test_a_common_text_counts_as_often_as_it_comes(cli, guessing, tmp_path, monkeypatch, way):
    """The model is sure of it and wrong, and it is a quarter of the traffic."""
    guessing.save(tmp_path / "m")
    monkeypatch.setitem(TRUTH, "快递快递", "退款")
    table = serve(
        tmp_path / "log", guessing, [*TRAFFIC.texts[:600], *["快递快递"] * 200], share=0.4
    )
    if "workbook" in way:
        cli("review", "m", "log", "-o", "r.xlsx", "--rows", 400, "--random", 0, "--json")
        answer("r.xlsx")
        assert cli("feedback", "log", "r.xlsx").status == 0
    else:
        label(table, "true")
    cli("merge", "log", "r.xlsx" if "workbook" in way else "log", "-o", "merged.csv")
    data = "merged.csv" if "merged" in way else "log"
    assert cli("policy", "m", "--precision", 0.8, "--data", data, "-o", "p").refused("0.8")
    by_hand = "--threshold", "物流=0.5", "--replace", "--keep-in-scope", 1
    outcome = cli("policy", "m", *by_hand, "--data", data, "-o", "p", "--json").json
    pairs = zip(
        textcnn.Classifier.load("p").predict(TRAFFIC.texts[:600]), TRAFFIC.labels, strict=False
    )
    truth = [own.label == name for own, name in pairs if own.decision == "accept"]
    assert outcome["precision"] == pytest.approx(sum(truth) / (len(truth) + 200), abs=0.06)


def test_one_draw_marks_one_row(cli, tmp_path):
    (tmp_path / "d.csv").write_text("text,label\n" + "谢谢,其他\n" * 120 + "快递,物流\n", "utf-8")
    (tmp_path / "a.csv").write_text("text,label,picked_for\n谢谢,其他,random\n", "utf-8")
    assert cli("merge", "d.csv", "a.csv", "-o", "out.csv").status == 0
    assert read_dataset(Source(tmp_path / "out.csv")).origins.tolist() == [1] + [0] * 120


@pytest.mark.parametrize("second", ["texts.csv", "merged.csv"])
def test_a_second_review_draws_from_the_hard_texts_too(
    cli, model_path, classifier, tmp_path, second
):
    texts = TRAFFIC.texts[:900]
    write_table(tmp_path / "texts.csv", ["text"], ([text] for text in texts))
    cli("review", model_path, "texts.csv", "--rows", 300, "--random", 30, "-o", "first.xlsx")
    answer("first.xlsx")
    cli("merge", "texts.csv", "first.xlsx", "-o", "merged.csv")
    if second == "merged.csv":
        (tmp_path / "first.xlsx").unlink()
    cli("review", model_path, second, "--rows", 0, "--random", 400, "-o", "second.xlsx")
    answer("second.xlsx")
    live = cli("merge", "merged.csv", "second.xlsx", "-o", "out.csv", "--json").json[
        "live_accuracy"
    ]
    truth = textcnn.evaluate(classifier, TRAFFIC.take(range(900))).accuracy
    assert (live["rows"], live["accuracy"]) == (400, pytest.approx(truth, abs=0.03))
