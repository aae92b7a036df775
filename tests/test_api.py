import subprocess
import sys

import numpy as np
import pandas
import pytest

import textcnn
from tests.support import FEEDBACK, QUICK, QUICK_FLAGS, planted
from textcnn.base.progress import Epoch, Note
from textcnn.errors import DataError, SettingsError

ROWS = planted(200)
FRAME = pandas.DataFrame({"工单": range(200), "反馈内容": ROWS.texts, "分类": ROWS.labels})


def test_every_way_of_giving_rows_trains_the_model_that_the_command_trains(cli, tmp_path):
    FRAME.to_excel(path := tmp_path / "rows.xlsx", index=False)
    from_command = cli("train", path, "-o", "m", *QUICK_FLAGS, "--set", "train.seed=1", "--json")
    ways = [
        (path,),
        (FRAME.astype({"分类": "category"}).set_index("工单"),),
        (FRAME.to_dict("records"),),
        (ROWS.texts, ROWS.labels),
        (FRAME["反馈内容"], np.array(ROWS.labels)),
    ]
    versions = {textcnn.train(*way, seed=1, **QUICK).version for way in ways}
    assert versions == {from_command.json["version"]}


def test_rows_in_memory_are_cleaned_as_a_files_are(capsys):
    frame = pandas.DataFrame(
        {
            "a": pandas.array(["好", None, "差", "很好", "太差"], "string"),
            "b": [1, 1, np.nan, 1.0, 0],
            "c": ["x", "x", "X ", pandas.NA, "y"],
        }
    )
    result = textcnn.audit(frame, text="a", label="b")
    assert (result.labels, result.rows_without_text, result.rows_without_label) == (
        {"1": 2, "0": 1}, [1], [2],
    )  # fmt: skip
    assert "1 row(s) have no text" in capsys.readouterr().err
    assert list(textcnn.audit(frame, text=1, label=3).labels.values()) == [2, 1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: textcnn.train(["a", "b"]), TypeError, "labels too"),
        (lambda: textcnn.train(["a", "b"], ["x"]), DataError, "2 in 'text', 1 in 'label'"),
        (lambda: textcnn.train(FRAME, "分类"), TypeError, "label='分类'"),
        (lambda: textcnn.train(FRAME, ROWS.labels), TypeError, "one column"),
        (lambda: textcnn.train([], []), DataError, "no rows"),
        (lambda: textcnn.train(FRAME, sead=1), SettingsError, "sead is not a setting"),
        (lambda: textcnn.audit(FRAME, lable="x"), TypeError, "'lable' is not an option"),
        (lambda: textcnn.audit(FRAME, label="类别"), DataError, "no column '类别'.*分类"),
    ],
)
def test_a_wrong_call_says_what_to_change(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_model_in_memory_can_be_continued_and_given_targets(classifier):
    events = []
    child = textcnn.train(
        planted(1_500, 3), start_from=classifier, precision=0.8, on_progress=events.append, **QUICK
    )
    assert child.info().provenance.origin.parent == classifier.version
    assert child.sections.policy.targets.as_dict() == {"precision": 0.8}
    assert {type(event) for event in events} == {Note, Epoch}


def test_the_results_are_what_the_commands_print(cli, classifier, model_path, tmp_path):
    (test := planted(300, 8, 0.1)).save(path := tmp_path / "test.jsonl")
    evaluation = textcnn.evaluate(classifier, test.texts, test.labels)
    assert evaluation.macro_f1 == cli("evaluate", model_path, path, "--json").json["macro_f1"]
    comparison = textcnn.compare(None, model_path, path)
    assert comparison.reasons == cli("compare", "none", model_path, path, "--json").json["reasons"]
    assert textcnn.audit(path).as_dict() == cli("audit", path, "--json").json


def test_results_display_briefly_and_users_text_stays_text(classifier):
    texts = ["<script>快递</script>"] * 2 + ["掉色"]
    labels = ["物流", "<b>x</b>", "质量"]
    results = (
        classifier,
        classifier.explain(texts[0]),
        classifier.predict(texts)[0],
        textcnn.audit(texts, labels),
        textcnn.evaluate(classifier, texts, labels),
        textcnn.compare(classifier, classifier, texts, labels),
    )
    pages = [result._repr_html_() for result in results]
    assert not [page for page in pages if "<script" in page or "<b>" in page]
    assert "&lt;b&gt;x" in pages[3]
    assert max(len(repr(result)) for result in (results[0], *results[3:])) < 300


def test_importing_loads_neither_torch_nor_pandas_and_evaluating_needs_neither(model_path):
    program = (
        "import sys, textcnn; textcnn.train;"
        "result = textcnn.evaluate(sys.argv[1], ['快递'], ['物流']);"
        "print(result.accuracy, {'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, model_path], text=True)
    assert printed == "1.0 set()\n"


def test_the_defaults_stay_accurate_on_the_shipped_example():
    """Each third of the rows is held out in turn. A change that ruins the model fails here."""
    frame = pandas.read_csv(FEEDBACK)
    scores = []
    for third in range(3):
        held = frame.index % 3 == third
        result = textcnn.evaluate(textcnn.train(frame[~held]), frame[held], training=frame[~held])
        scores.append((result.macro_f1, result.baseline.macro_f1))
    ours, baseline = np.mean(scores, axis=0)
    assert ours > max(0.7, baseline - 0.03), scores


def test_a_model_reads_the_column_that_it_was_trained_on(tmp_path, monkeypatch):
    rows = planted(300)
    replies = planted(300, 5).texts
    frame = pandas.DataFrame({"用户原话": rows.texts, "回复内容": replies, "分类": rows.labels})
    monkeypatch.setenv("HOME", str(tmp_path))
    textcnn.train(frame, text=frame.columns[:1], refit=False, **QUICK).save("~/m.textcnn")
    model = textcnn.Classifier.load(tmp_path / "m.textcnn")
    rows = planted(300, 6)
    replies = planted(300, 7).texts
    frame = pandas.DataFrame({"用户原话": rows.texts, "回复内容": replies, "分类": rows.labels})
    assert textcnn.evaluate(model, frame).accuracy > 0.9
    assert textcnn.evaluate(model, frame, text="回复内容").accuracy < 0.5


def test_a_column_of_texts_alone_is_audited():
    assert textcnn.audit(pandas.Series([*ROWS.texts, None])).as_dict()["rows"] == len(ROWS)


def test_a_few_rows_with_no_times_give_a_wide_interval():
    frame = pandas.DataFrame(
        {"text": ["快递慢", "快递丢", "掉色了", "掉色啊"], "label": [*"aabb"], "day": None}
    )
    low, high = textcnn.train(
        frame, time="day", **QUICK
    ).file.record.provenance.validation.macro_f1_interval
    assert high - low > 0.4
