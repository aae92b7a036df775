import random

import pytest

from tests.support import KEYWORDS, fit, planted
from textcnn.data.dataset import Dataset
from textcnn.evaluation.compare import compare
from textcnn.settings import GateSettings

TEST = planted(800, 11, 0.1)


@pytest.fixture(scope="module")
def weak():
    return fit(planted(40, 12, 0.1))


def verdict(old, new, data=TEST, **gate):
    result = compare(old, new, data, GateSettings(**gate))
    return result.verdict, " ".join(result.reasons)


def test_better_is_promoted_worse_is_rejected_and_the_same_is_neither(classifier, weak):
    result = compare(weak, classifier, TEST, GateSettings())
    assert result.verdict == "promote"
    assert 0 < result.interval[0] < result.difference < result.interval[1]
    assert result.changed.rows >= result.changed.fixed > result.changed.broken
    assert verdict(classifier, weak)[0] == "reject"
    assert verdict(classifier, classifier)[0] == "inconclusive"


def test_rows_that_either_model_trained_on_are_left_out(classifier, weak, rows):
    seen = Dataset.of(
        [f" {t}\u200b" for t in rows.texts[:100]] + planted(40, 12, 0.1).texts, ["物流"] * 140
    )
    result = compare(weak, classifier, seen, GateSettings())
    assert (result.verdict, result.rows, result.rows_trained_on) == ("inconclusive", 0, 140)


def test_floors_and_must_pass_texts_veto_a_better_model(classifier, weak):
    assert (
        verdict(weak, classifier, protect={"投诉": 0.5}, must_pass={"举报": "投诉"})[0] == "promote"
    )
    for gate, word in (
        ({"protect": {"投诉": 0.999}}, "Recall of '投诉'"),
        ({"must_pass": {"快递": "退款"}}, "gets 物流"),
    ):
        outcome, reasons = verdict(weak, classifier, **gate)
        assert (outcome, word in reasons) == ("reject", True)


def test_label_sets_that_differ(classifier):
    fewer = fit(planted(600, 13, keywords=dict(list(KEYWORDS.items())[:3])))
    grown, shrunk = (
        compare(*pair, TEST, GateSettings()) for pair in ((fewer, classifier), (classifier, fewer))
    )
    assert (grown.verdict, grown.labels_added) == ("promote", ["投诉"])
    assert (shrunk.verdict, shrunk.labels_removed) == ("reject", ["投诉"])


def test_a_first_model_is_held_to_the_baseline_a_floor_and_chance(classifier, weak, rows):
    assert verdict(None, classifier)[0] == "promote"
    assert "below the floor" in verdict(None, classifier, floor=0.99)[1]
    beaten = compare(None, weak, TEST, GateSettings(floor=0), rows)
    assert (beaten.verdict, "Worse than the linear baseline" in beaten.reasons[0]) == (
        "reject",
        True,
    )
    shuffled = Dataset.of(rows.texts[:600], random.Random(0).sample(rows.labels[:600], 600))
    assert "by chance" in verdict(None, fit(shuffled), planted(300, 14, 1.0), floor=0)[1]


def test_check_exits_3_on_anything_but_promote(cli, model_path, tmp_path):
    TEST.save(tmp_path / "test.jsonl")
    assert cli("compare", "none", model_path, "test.jsonl", "--check").status == 0
    assert cli("compare", model_path, model_path, "test.jsonl").status == 0
    assert cli("compare", model_path, model_path, "test.jsonl", "--check").status == 3
    (tmp_path / "must.csv").write_text("text,label\n快递,退款\n", "utf-8")
    flags = "--must-pass", "must.csv", "--protect", "投诉=0.999", "--json"
    assert len(cli("compare", "none", model_path, "test.jsonl", *flags).json["reasons"]) == 3


def test_wrong_answers_to_its_own_training_texts_reject_a_model(weak):
    common = planted(500, 15)
    mislabelled = Dataset.of(common.texts, ["投诉"] * len(common))
    marked = Dataset.of([f"【旧单】{text}" for text in common.texts], mislabelled.labels)
    spoilt = fit(planted(600, 16).followed_by(marked))
    fresh = TEST.take(range(300))
    assert verdict(weak, spoilt, fresh)[0] == "promote"
    test = fresh.followed_by(Dataset.of(marked.texts, common.labels))
    outcome, reasons = verdict(weak, spoilt, test)
    assert (outcome, "does harm" in reasons) == ("reject", True)
    assert verdict(None, spoilt, fresh, floor=0.6)[0] == "promote"
    assert "below the floor" in verdict(None, spoilt, test, floor=0.6)[1]


def test_rows_that_only_the_old_model_remembers_are_no_harm(classifier):
    noise = planted(300, 17, 1.0)
    remembering = fit(noise, max_epochs=20)
    assert (
        verdict(remembering, classifier, TEST.take(range(100)).followed_by(noise))[0] == "promote"
    )
