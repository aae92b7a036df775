"""Training, answers, explanations, thresholds and exports, for every kind of task."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MultiLabelBinarizer

import textcnn
from tests.support import QUICK, QUICK_FLAGS, planted, with_targets
from tests.tasks.conftest import PATHS
from textcnn.export.portable import export_portable
from textcnn.training.estimator import TextCNNClassifier


def unseen(kind, count=300, seed=1):
    return map(list, zip(*kind.rows(count, seed), strict=True))


def test_the_task_is_told_from_the_data_and_learnt(kind):
    texts, labels = unseen(kind)
    answers = kind.model.predict(texts)
    assert (kind.model.task, kind.model.fields) == (kind.task, kind.fields)
    assert (
        np.mean([sorted(x.labels) == wanted for x, wanted in zip(answers, labels, strict=True)])
        > 0.93
    )
    assert all(x.label == (x.labels or [None])[0] for x in answers)
    assert any(not x.labels for x in answers) == ([] in labels)
    assert kind.model.predict([kind.text("包裹")])[0].labels == kind.named("物流")


def test_every_label_has_an_exact_explanation(kind):
    for text in next(unseen(kind, 40)):
        answer = kind.model.predict([text])[0]
        first = kind.model.explain(text)
        assert [x.label for x in (first, *first.others)] == (answer.labels or [None])
        for why in (first, *first.others):
            assert why.baseline + sum(x.score for x in why.spans) == pytest.approx(
                why.logit, abs=1e-3
            )
            for span in why.spans:
                assert (text[span.field] if kind.fields else text)[
                    span.start : span.end
                ] == span.text
        assert kind.model.explain(text, method="gradcam").spans


def test_a_text_that_is_unsure_of_its_leaf_names_its_sure_parent():
    rows = planted(2_500, noise=0)
    # A third of the rows under one parent have a keyword that both of its leaves share.
    texts = [re.sub("退钱|骂人|差价|举报", "售后", text) for text in rows.texts]
    model = textcnn.train(
        texts, [PATHS[x] for x in rows.labels], precision=0.98, keep_in_scope=1, **QUICK
    )
    unsure, sure = model.predict(["今天售后麻烦看看", "今天押金麻烦看看"])
    assert (unsure.decision, unsure.reason, unsure.sure_parent) == (
        "review",
        "unsure_leaf",
        "服务##售后",
    )
    assert (sure.decision, sure.label, sure.sure_parent) == ("accept", "服务##售后##退款", None)


def test_a_parent_is_never_below_its_child(kind):
    for answer in kind.model.predict(next(unseen(kind))):
        assert hasattr(answer, "parents") == kind.is_tree
        nodes = answer.probabilities | getattr(answer, "parents", {})
        assert all(nodes[x.rpartition("##")[0]] >= nodes[x] for x in nodes if "##" in x)


def test_evaluate_reports_figures_that_the_answers_bear_out(kind, tmp_path):
    texts, labels = unseen(kind)
    labels = labels[:250] + labels[:249:-1]  # so that some answers are wrong
    data = kind.write(tmp_path / "test.csv", zip(texts, labels, strict=True))
    result = textcnn.evaluate(kind.model, data, training=kind.data, report=tmp_path / "r.html")
    said = [set(x.labels) for x in kind.model.predict(texts)]
    hits = sum(len(x & set(wanted)) for x, wanted in zip(said, labels, strict=True))
    assert result.micro_f1 == pytest.approx(2 * hits / sum(map(len, said + labels)))
    assert result.accuracy == np.mean([x == set(y) for x, y in zip(said, labels, strict=True)]) < 1
    assert len(result.as_dict().get("levels", [])) == 3 * kind.is_tree
    assert kind.named("退款")[0].replace("##", " › ") in (tmp_path / "r.html").read_text()


def test_lists_from_python_train_and_continue_within_a_budget(kind):
    texts, labels = unseen(kind, 500, 2)
    parent = with_targets(kind.model, threshold={kind.named("投诉")[0]: 0.3})
    child = textcnn.train(texts, labels, start_from=parent, max_size="130kB", **QUICK)
    assert (child.task, child.fields, child.labels) == (kind.task, kind.fields, parent.labels)
    assert child.sections.policy.targets == parent.sections.policy.targets
    assert len(child.to_bytes()) <= 130_000
    assert textcnn.evaluate(child, *unseen(kind)).macro_f1 > 0.9


def test_the_gate_prefers_the_better_model_and_checks_must_pass_rows(kind, tmp_path):
    weak = textcnn.train(*unseen(kind, 40, 3), **QUICK)
    assert textcnn.compare(weak, kind.model, *unseen(kind)).verdict == "promote"
    assert textcnn.compare(kind.model, weak, *unseen(kind)).verdict == "reject"
    required = kind.write(tmp_path / "must.csv", [(kind.text("包裹"), kind.named("退款"))])
    assert (
        "must-pass"
        in textcnn.compare(weak, kind.model, *unseen(kind), must_pass=required).reasons[0]
    )


def test_audit_counts_each_label_and_finds_a_wrong_one(kind):
    texts, labels = unseen(kind, 400)
    wrong = labels.index(kind.named("物流"))
    labels[wrong] = kind.named("质量")
    result = textcnn.audit(texts, labels, suspects=True)
    assert (result.task, sum(result.labels.values())) == (kind.task, sum(map(len, labels)))
    assert wrong in [suspect.row for suspect in result.suspects[:5]]


@pytest.mark.parametrize("form", ["onnx", "torchscript"])
def test_exports_agree_with_the_model(kind, form, tmp_path):
    assert export_portable(kind.model, form, tmp_path / "exported")[1] < 1e-3


def test_the_estimator_takes_what_scikit_learn_would(kind):
    texts, labels = unseen(kind, 600)
    x = pd.DataFrame(texts) if kind.fields else texts
    y = MultiLabelBinarizer().fit_transform(labels) if kind.task == "multi" else np.ravel(labels)
    estimator = TextCNNClassifier(settings=QUICK).fit(x[:500], y[:500])
    assert estimator.predict_proba(x[500:]).shape == (100, 4)
    assert estimator.score(x[500:], y[500:]) > 0.8


def test_the_commands_predict_explain_and_tune(kind, cli):
    typed = json.dumps(kind.text("包裹")) if kind.fields else "包裹"
    assert cli("predict", kind.path, typed, "--json").json["labels"] == kind.named("物流")
    assert kind.named("物流")[0] in cli("explain", kind.path, typed).out
    assert (
        cli("predict", kind.path, "--file", kind.data, "-o", "out.csv", "--json").json["rows"]
        == 1_500
    )
    table = pd.read_csv("out.csv", keep_default_na=False)
    said = table["predicted_labels" if kind.task == "multi" else "predicted_label"]
    assert (
        np.mean(
            [
                set(a.split(" | ")) == set(b.strip("[]").split(","))
                for a, b in zip(said, table["label"], strict=True)
            ]
        )
        > 0.95
    )
    assert (
        cli("tune", kind.data, *kind.flags, *QUICK_FLAGS, "--trials", 1, "--json").json["macro_f1"]
        > 0.9
    )


def test_fields_go_by_name_and_no_phrase_spans_two(kind, cli):
    if not kind.fields:
        assert (
            cli("evaluate", kind.path, kind.data, "--text", 1, "--text", 2, "--label", 2).status
            == 2
        )
        return
    predict = kind.model.predict
    assert predict([{"正文": "", "标题": "包裹"}])[0].labels == kind.named("物流")
    assert (
        predict([{"标题": "包", "正文": "裹"}])[0].probabilities
        != predict([{"标题": "包裹", "正文": ""}])[0].probabilities
    )
    for text, cause in (
        ({"标题": "a"}, "lacks the field '正文'"),
        ({"标题": "a", "正文": "", "x": ""}, "unknown field"),
        ("a", "no fields"),
    ):
        with pytest.raises(textcnn.TextCNNError, match=cause):
            predict([text])
    assert cli("predict", kind.path, "包裹").refused("标题", "正文")


def test_a_rule_gives_its_label(kind, cli, tmp_path):
    (tmp_path / "rules.csv").write_text(f"contains,label\n起火,{kind.named('投诉')[0]}\n", "utf-8")
    assert cli("rules", kind.path, "rules.csv", "-o", "ruled").status == 0
    ruled, plain = textcnn.Classifier.load("ruled").predict(
        [kind.text("包裹起火"), kind.text("包裹")]
    )
    assert sorted(ruled.labels) == kind.named("投诉", *["物流"] * (kind.task == "multi"))
    assert (ruled.rule, plain.rule) == ("起火", None)
    typed = json.dumps(kind.text("包裹")) if kind.fields else "包裹"
    taught = cli("explain", "ruled", typed, "--data", kind.data, "--json").json["examples"]
    assert kind.named("物流")[0] in taught[0]["label"]


def test_a_frame_that_has_none_of_the_fields_is_refused(kind):
    with pytest.raises((textcnn.TextCNNError, TypeError), match=r"lacks the field|Pass one column"):
        kind.model.predict(pd.DataFrame({"title": ["a"], "body": ["b"]}))


def test_an_explanation_has_the_probability_of_its_prediction(kind):
    text = kind.text("包裹")
    row = kind.model.predict_proba([text])[0]
    assert [
        kind.model.explain(text, label=x).probability for x in kind.model.labels
    ] == pytest.approx(row)


def test_drift_measures_accuracy_as_evaluate_does(kind, cli):
    extra = kind.named("投诉") * (kind.task == "multi")
    rows = [(text, sorted({*labels, *extra})) for text, labels in kind.rows(300, 4)]
    path = kind.write("later.csv", rows)
    measured = cli("drift", kind.path, path, "--no-snapshot", "--json").json["signals"]["accuracy"]
    evaluated = textcnn.evaluate(kind.model, path).accuracy  # Drift takes one row of a group.
    assert measured["value"] == pytest.approx(evaluated, abs=0.005)
    assert measured["alarm"] == bool(extra)


@pytest.mark.parametrize("label", ["售后##{}", "{},共同"])
def test_a_parent_or_a_label_that_every_row_has_is_learnt(label):
    rows = planted(200)
    model = textcnn.train(rows.texts, list(map(label.format, rows.labels)), task="multi", **QUICK)
    assert sorted(model.predict(["快递包裹"])[0].labels) == sorted(label.format("物流").split(","))


def test_the_estimator_reads_cells_and_frames_of_labels_as_a_file_would_be():
    first = planted(300)
    second = planted(300, 9)
    texts = list(map(str.__add__, first.texts, second.texts))
    pairs = [sorted({*pair}) for pair in zip(first.labels, second.labels, strict=True)]
    flags = pd.DataFrame(
        {name: [int(name in x) for x in pairs] for name in ("质量", "物流", "退款", "投诉")}
    )
    for y in (list(map(",".join, pairs)), flags):
        estimator = TextCNNClassifier(settings=QUICK | {"refit": False}).fit(texts, y)
        said = estimator.classes_[estimator.predict(["快递包裹开裂掉色"])[0] > 0]
        assert sorted(said) == ["物流", "质量"]
        assert estimator.score(texts, pairs) == estimator.score(texts, y) > 0.8


def test_a_float_label_is_the_class_of_its_whole_number():
    rows = planted(200)
    numbers = np.unique(rows.labels, return_inverse=True)[1]
    estimator = TextCNNClassifier(max_epochs=2).fit(rows.texts, numbers)
    assert (
        estimator.score(rows.texts, numbers.astype(float))
        == estimator.score(rows.texts, numbers)
        > 0.9
    )


def test_the_estimator_takes_a_number_for_one_class_however_it_is_spelled():
    rows = planted(200)
    numbers = np.unique(rows.labels, return_inverse=True)[1]
    spelled = [f"{x}.0" if at % 2 else str(x) for at, x in enumerate(numbers)]
    estimator = TextCNNClassifier(max_epochs=2).fit(rows.texts, spelled)
    assert estimator.classes_.tolist() == ["0", "1", "2", "3"]
    assert estimator.score(rows.texts, numbers) == estimator.score(rows.texts, spelled) > 0.9
    estimator.fit(rows.texts, (numbers / 10).astype(np.float32))
    assert estimator.score(rows.texts, numbers / 10) > 0.9
    for blank in (np.nan, None):
        with pytest.raises(ValueError, match="Row 0 of y is blank"):
            estimator.fit(rows.texts, [blank, *numbers[1:]])
