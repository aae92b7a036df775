"""A text may fit none of the classes. People can say so, and the model learns it."""

import dataclasses

import openpyxl
import pytest

import textcnn
from tests.support import KEYWORDS, QUICK, QUICK_FLAGS, altered, planted, with_targets, write_log
from textcnn import Classifier
from textcnn.data.dataset import Dataset, read_dataset
from textcnn.data.output.new_table import write_table
from textcnn.data.source import Source
from textcnn.labels.inheritance import Inheritance
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule
from textcnn.settings import load_settings
from textcnn.workflows import stages

WITH_OTHER = {"其他": ["天气", "股票", "电影", "足球"]} | KEYWORDS
ROWS = planted(500, 40, keywords=WITH_OTHER)
TRAFFIC = planted(300, 41, keywords=WITH_OTHER)
ARE_OTHER = [label == "其他" for label in TRAFFIC.labels]


def spelled(rows, name):
    return Dataset.of(rows.texts, [name if label == "其他" else label for label in rows.labels])


@pytest.fixture(scope="module")
def scoped():
    return textcnn.train(ROWS.texts, ROWS.labels, out_of_scope="其他", **QUICK)


def test_such_a_text_goes_to_review_and_is_never_counted_as_automated(scoped):
    for model in (scoped, with_targets(scoped, precision=0.8, keep_in_scope=1)):
        answers = model.predict(TRAFFIC.texts)
        assert [own.reason == "out_of_scope" for own in answers] == ARE_OTHER
        assert {own.decision for own in answers if own.label == "其他"} == {"review"}
        result = textcnn.evaluate(model, TRAFFIC)
        in_scope = 1 - result.data.counts["其他"] / len(result.data)
        assert result.accuracy == 1
        assert result.automation.share == pytest.approx(in_scope, abs=0.01)
        assert result.hindsight_share == pytest.approx(in_scope)
    forcing = Classifier(scoped.file.with_policy(Policy(), (Rule("快递", False, "其他", False),)))
    assert forcing.predict(["快递"])[0].reason == "out_of_scope"


def test_only_such_a_model_needs_the_newer_format(scoped, classifier):
    assert scoped.file.format_version == 4


@pytest.mark.parametrize(("name", "flags"), [("（无）", []), ("oos", ["--out-of-scope", "OOS"])])
def test_a_file_may_have_another_word_for_it(cli, scoped, tmp_path, name, flags):
    scoped.save(tmp_path / "m")
    spelled(TRAFFIC, name).save(tmp_path / "test.jsonl")
    assert cli("evaluate", "m", "test.jsonl", *flags, "--json").json["accuracy"] == 1


def test_a_label_that_no_row_has_is_refused(cli, tmp_path):
    ROWS.save(tmp_path / "rows.jsonl")
    assert cli("train", "rows.jsonl", "--out-of-scope", "其它", "-o", "m").refused("其它", "其他")


def test_a_project_hands_it_from_stage_to_stage(tmp_path):
    settings = load_settings(train=QUICK | {"refit": False}, data={"out_of_scope": "其他"})
    ROWS.save(tmp_path / "rows.jsonl")
    stages.prepare_stage(tmp_path / "rows.jsonl", settings, tmp_path)
    stages.train_stage(tmp_path, settings, tmp_path / "c")
    model = stages.export_stage(tmp_path, tmp_path / "c", settings, Inheritance(), tmp_path / "m")
    assert model.info().out_of_scope == "其他"


def test_it_is_a_choice_in_a_workbook_and_is_learnt_from_there(cli, model_path, tmp_path):
    planted(200, 42).save(tmp_path / "rows.jsonl")
    (tmp_path / "new.txt").write_text("\n".join(TRAFFIC.texts), "utf-8")
    cli("review", model_path, "new.txt", "-o", "r.xlsx", "--rows", 90, "--random", 0)
    book = openpyxl.load_workbook("r.xlsx")
    assert book["guide"]["A6"].value == "（无）"
    truth = dict(zip(TRAFFIC.texts, spelled(TRAFFIC, "（无）").labels, strict=True))
    for _, text, answer, *_ in list(book["review"].rows)[1:]:
        answer.value = truth[text.value]
    book.save("r.xlsx")
    assert cli("merge", "rows.jsonl", "r.xlsx", "-o", "more.csv", "--json").json["new_labels"] == []
    assert cli("train", "more.csv", "-o", "m", *QUICK_FLAGS).status == 0
    answers = Classifier.load("m").predict(["今天天气", "今天快递"])
    assert [(own.label, own.reason) for own in answers] == [
        ("(none)", "out_of_scope"),
        ("物流", None),
    ]


@pytest.mark.parametrize("name", ["(none)", "其他"])
def test_as_feedback_it_is_wrong_only_for_a_model_that_gave_a_class(
    cli, scoped, classifier, tmp_path, name
):
    write_table(
        tmp_path / "final.csv",
        ["text", "label"],
        map(dict.values, spelled(TRAFFIC, name).records()),
    )
    for log, model in (("knows", scoped), ("guesses", classifier)):
        write_log(tmp_path / log, model, TRAFFIC.texts)
    knows = cli("feedback", "knows", "final.csv", "--json").json
    assert (knows["accuracy"], knows["precision"], knows["unknown_labels"]) == (1, 1, [])
    guesses = cli("feedback", "guesses", "final.csv", "--out-of-scope", name, "--json").json
    assert guesses["precision"] == pytest.approx(1 - sum(ARE_OTHER) / 300)
    assert guesses["unknown_labels"] == []
    planted(50, 42).save(tmp_path / "rows.jsonl")
    cli("merge", "rows.jsonl", "guesses", "--out-of-scope", "别的", "-o", "more.csv")
    merged = read_dataset(Source(tmp_path / "more.csv"))
    assert (merged.task, merged.counts["别的"]) == ("single", sum(ARE_OTHER))


def test_the_gate_promotes_a_model_that_learns_it_and_rejects_one_that_forgets(scoped, classifier):
    result = textcnn.compare(classifier, scoped, TRAFFIC)
    assert (result.verdict, "could not tell" in result.reasons[0]) == ("promote", True)
    forgetting = altered(
        scoped, labels=dataclasses.replace(scoped.sections.labels, out_of_scope=None)
    )
    result = textcnn.compare(scoped, forgetting, TRAFFIC)
    assert (result.verdict, "would accept it" in result.reasons[0]) == ("reject", True)


def test_the_english_and_the_chinese_word_for_it_are_one_class(tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "text,label\n甲,(none)\n乙,（无）\n丙,物流\n", "utf-8"
    )
    assert read_dataset(Source(path)).labels == ["(none)", "(none)", "物流"]
