import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textcnn
from tests.support import KEYWORDS, QUICK, QUICK_FLAGS, planted, with_targets
from textcnn.evaluation.rule_reach import most_matched
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule
from textcnn.text.phrase_search import first_phrases
from textcnn.text.tokenizer import Tokenizer
from textcnn_serving.registry import Registry

TABLE = """contains,equals,label,decision
起火,,,review
發票,,退款,
,你好,投诉,
ＶＩＰ card,,质量,review
80070005,,质量,
"""


@pytest.fixture
def ruled(cli, model_path):
    def ruled(table=TABLE, model=model_path, *options):
        Path("rules.csv").write_text(table, "utf-8")
        result = cli("rules", model, "rules.csv", "-o", "ruled.textcnn", "--json", *options)
        return result, textcnn.Classifier.load("ruled.textcnn") if result.status == 0 else None

    return ruled


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("快递起火了，发票呢", ("物流", "review", "rule", "起火")),
        ("快递的发票", ("退款", "accept", None, "發票")),
        (" 你好 ", ("投诉", "accept", None, "你好")),
        ("你好快递", ("物流", "accept", None, None)),
        ("快递 vip  Card!", ("质量", "review", "rule", "ＶＩＰ card")),
        ("快递 vip cards", ("物流", "accept", None, None)),
        ("快递80070005", ("质量", "accept", None, "80070005")),
        ("快递80070006", ("物流", "accept", None, None)),
    ],
)
def test_the_first_matching_rule_applies_and_the_probabilities_stay(
    ruled, classifier, text, expected
):
    model = ruled()[1]
    (answer,) = model.predict([text])
    assert (answer.label, answer.decision, answer.reason, answer.rule) == expected
    assert answer.probabilities == classifier.predict([text])[0].probabilities
    assert (model.explain(text).label, model.explain(text).rule) == (answer.label, answer.rule)
    assert model.file.base_version == classifier.version != model.version


words = st.lists(st.sampled_from("甲乙丙"), min_size=1, max_size=4).map("".join)


@given(
    st.lists(st.tuples(words, st.booleans()), min_size=1, max_size=8),
    st.lists(st.text("甲乙丙丁", max_size=6), max_size=6),
)
def test_the_search_finds_what_a_plain_loop_finds(rules, texts):
    scan = Tokenizer().scan
    table = scan([phrase for phrase, _ in rules]), [equals for _, equals in rules]
    expected = [
        next(
            (at for at, (x, equals) in enumerate(rules) if (x == text if equals else x in text)), -1
        )
        for text in texts
    ]
    assert first_phrases(*table, scan(texts)).tolist() == expected


def test_rules_that_cannot_work_are_reported(ruled):
    result, model = ruled(
        "contains,equals,label\n,快递,物流\n快递,,物流\n快递慢,,投诉\n,的快递,投诉\n"
    )
    assert re.findall(r"Row (\d)", " ".join(result.json["never_apply"])) == ["4", "5"]
    assert len(model.sections.rules) == 2
    assert ruled("contains,label\n快递,物留\n")[0].refused("Row 2", "物留")
    assert ruled("contains,decision\n快递,maybe\n")[0].refused("Row 2", "review")
    assert ruled("text,label\n快递,物流\n")[0].refused("contains")


def test_a_precision_promise_holds_with_a_bad_rule(ruled, classifier, cli):
    with_targets(classifier, precision=0.95).save("strict")
    planted(2_000, 40, 0.1).save(Path("new.jsonl"))
    bad = "contains,label\n今天,投诉\n"
    test = planted(2_000, 41, 0.1)
    result, model = ruled(bad, "strict")
    assert "--data" in result.err
    assert (model.predict(["今天快递"])[0].label, model.predict(["今天快递"])[0].decision) == (
        "投诉",
        "review",
    )
    assert textcnn.evaluate(model, test).automation.precision >= 0.95
    assert ruled(bad, "strict", "--data", "new.jsonl")[0].refused("rules force a label")
    model = ruled("contains,label\n元宇宙,投诉\n", "strict", "--data", "new.jsonl")[1]
    assert model.predict(["元宇宙快递"])[0].decision == "accept"
    assert cli("policy", "ruled.textcnn", "--precision", 0.9, "-o", "again").status == 0
    assert textcnn.Classifier.load("again").sections.rules == model.sections.rules


def test_the_report_counts_each_rule(ruled, cli, page):
    ruled("contains,label\n今天,物流\n")
    (test := planted(300, 42)).save(Path("test.jsonl"))
    labels = [label for text, label in zip(test.texts, test.labels, strict=True) if "今天" in text]
    (use,) = cli("evaluate", "ruled.textcnn", "test.jsonl", "--report", "r.html", "--json").json[
        "rules"
    ]
    assert (use["applied"], use["right"]) == (len(labels), labels.count("物流"))
    page.goto(Path("r.html").resolve().as_uri())
    assert page.locator("#rules td.n").all_inner_texts() == [str(use["applied"]), str(use["right"])]


def test_rules_survive_retraining_and_the_gate_knows_of_them(ruled, classifier, cli):
    model = ruled()[1]
    test = planted(300, 43)
    assert (
        textcnn.train(planted(300, 44), start_from=model, **QUICK).sections.rules
        == model.sections.rules
    )
    assert textcnn.compare(classifier, model, test).verdict == "promote"
    dropped = textcnn.compare(model, classifier, test)
    assert (dropped.verdict, "rule(s)" in dropped.reasons[0]) == ("reject", True)
    exported = cli("export", "ruled.textcnn", "--format", "torchscript", "-o", "m.pt", "--json")
    assert (exported.json["left_out"], "rules" in exported.err) == (["rules"], True)


def test_a_pipeline_takes_its_table_and_then_keeps_the_registrys_rules(cli):
    Path("rules.csv").write_text(TABLE, "utf-8")
    others = dict(zip(KEYWORDS, [["邮寄"], ["残疵"], ["返还"], ["曝光"]], strict=True))
    for rows, options in (
        (planted(300, 45), ["--set", "export.rules=rules.csv"]),
        (planted(1_000, 46, keywords=others), []),
    ):
        rows.save(Path("rows.jsonl"))
        ran = cli("pipeline", "run", "--data", "rows.jsonl", *QUICK_FLAGS, *options)
        assert ran.status == 0, ran.err
    versions = list(Path("registry/versions").glob("*/model.textcnn"))
    assert [len(textcnn.Classifier.load(path).sections.rules) for path in versions] == [5, 5], (
        ran.out
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("contains,label,review\n起火,质量,yes\n", "'review' of rules.csv would be ignored"),
        ("包含,分类,动作\n起火,质量,复核\n", "'动作' of rules.csv would be ignored"),
        ("包含,不包含,分类\n起火,没有,质量\n", "'不包含' of rules.csv would be ignored"),
        ("包含,包含,分类\n起火,冒烟,质量\n", "would be ignored"),
        ("包含,分类\n起火、冒烟,质量\n", "one on each row"),
        ("包含,分类,处理\n起火,质量,加急\n", "the decision '加急'"),
    ],
)
def test_a_table_that_would_not_do_what_its_author_meant_is_refused(ruled, table, message):
    assert ruled(table)[0].refused(message)


def test_a_table_may_have_remarks(ruled):
    _, model = ruled("包含,分类,处理方式,备注\n起火,质量,转人工,安全问题\n")
    assert model.predict(["快递起火"])[0].decision == "review"


@pytest.mark.parametrize(
    "phrases", [["起火"], ["快递", "退钱"], KEYWORDS["物流"], ["天", "快递发货"]]
)
def test_the_reach_of_untried_rules_is_never_understated(classifier, rows, phrases):
    rules = tuple(Rule(phrase, False, None, True) for phrase in phrases)
    matched = np.mean([any(x in text for x in phrases) for text in rows.texts])
    assert (
        matched - 0.001
        <= most_matched(Classifier(classifier.file.with_policy(Policy(), rules)))
        < matched + 0.03
    )


def test_rules_that_only_ask_for_a_review_cannot_break_the_promise(ruled, classifier, cli):
    with_targets(classifier, precision=0.93).save("strict")
    planted(3_000, 40, 0.1).save(Path("new.jsonl"))
    test = planted(15_000, 41, 0.1)
    phrases = [*KEYWORDS["物流"], *KEYWORDS["质量"]]
    table = "contains,decision\n" + "".join(f"{phrase},review\n" for phrase in phrases)
    for options in ([], ["--data", "new.jsonl"]):
        model = ruled(table, "strict", *options)[1]
        # With this much noise the target is barely reachable, so 15,000 rows may just miss it.
        assert not any(miss.is_certain for miss in textcnn.evaluate(model, test).missed_targets)
    said = cli("policy", "ruled.textcnn", "--precision", 0.93, "-o", "again", "--json").json
    delivered = textcnn.evaluate("again", test).automation
    assert said["share_accepted"] == pytest.approx(delivered.share, abs=0.07)
    assert delivered.share < 0.4
    everything = "".join(f"{x},review\n" for words in KEYWORDS.values() for x in words)
    assert ruled(f"contains,decision\n{everything}", "strict")[0].refused("untried", "--data")


def test_a_pipeline_does_not_bring_back_rules_that_its_table_no_longer_has(ruled, cli):
    ruled()
    Path("rules.csv").write_text("contains,label\n", "utf-8")
    planted(400, 47).save(Path("rows.jsonl"))
    options = "--set", "export.rules=rules.csv", "--set", "train.start_from=ruled.textcnn"
    ran = cli("pipeline", "run", "--data", "rows.jsonl", *QUICK_FLAGS, *options)
    assert ran.status == 0, ran.err
    assert Registry("registry").load().sections.rules == ()
