"""What thresholds promised outlives the model that they were made for."""

import numpy as np
import pytest

import textcnn
from tests.support import QUICK, another_version, fit, planted, with_targets
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.rules import Rule
from textcnn.settings import load_settings

TEST = planted(1_500, 11, 0.1)


@pytest.fixture(scope="module")
def promising():
    """A poor model that claims a high precision."""
    return Classifier(
        fit(planted(40, 12, 0.1)).file.with_policy(Policy(targets=Targets(0.97, {"投诉": 0.7})))
    )


def test_continuing_fits_the_same_targets_again_and_stated_ones_go_on_top(classifier):
    parent = with_targets(classifier, precision=0.95, recall={"投诉": 0.7})
    child = textcnn.train(planted(3_000, 5, 0.1), start_from=parent, precision=0.96, **QUICK)
    assert child.sections.policy.targets == Targets(0.96, {"投诉": 0.7})
    assert textcnn.evaluate(child, TEST).automation.precision >= 0.96


def test_it_stops_if_it_cannot_keep_them_unless_told_to_drop_them(promising):
    with pytest.raises(SettingsError, match=r"cannot keep the targets.*keep_targets=false"):
        textcnn.train(planted(60, 5), start_from=promising, **QUICK)
    assert not textcnn.train(
        planted(60, 5), start_from=promising, keep_targets=False, **QUICK
    ).sections.policy.targets


def test_the_gate_promotes_only_a_model_that_keeps_and_meets_them(classifier, promising):
    def verdict(new, *overrides):
        result = textcnn.compare(promising, new, TEST, params=load_settings(None, overrides))
        return result.verdict, " ".join(result.reasons)

    keeping = with_targets(classifier, precision=0.97, recall={"投诉": 0.7})
    assert verdict(keeping)[0] == "promote"
    for new, words in (
        (classifier, "precision of 0.97 among its targets"),
        (with_targets(classifier, precision=0.9, recall={"投诉": 0.7}), "precision of 0.97 among"),
        (with_targets(classifier, precision=0.97), "recall of 0.7 for '投诉'"),
        (
            Classifier(
                classifier.file.with_policy(Policy(targets=keeping.sections.policy.targets))
            ),
            "below the target",
        ),
    ):
        outcome, reasons = verdict(new)
        assert (outcome, words in reasons) == ("reject", True)
        assert verdict(new, "gate.allow_dropped_targets=true")[0] == "promote"


def test_the_same_model_with_a_new_target_is_promoted_if_it_meets_it(classifier):
    result = textcnn.compare(classifier, with_targets(classifier, precision=0.97), TEST)
    assert (result.verdict, result.old_accepted) == ("promote", 1)
    assert 0.7 < result.new_accepted < 0.95
    boasting = Classifier(classifier.file.with_policy(Policy(targets=Targets(0.99))))
    assert textcnn.compare(classifier, boasting, TEST).verdict == "reject"
    assert textcnn.compare(classifier, classifier, TEST).verdict == "inconclusive"


def test_the_gate_names_the_rules_that_are_gone(classifier):
    fire, smoke = (Rule(phrase, False, None, True) for phrase in ("起火", "冒烟"))
    old, new = (
        Classifier(classifier.file.with_policy(Policy(), rules))
        for rules in ((fire, smoke), (smoke,))
    )
    assert textcnn.compare(old, new, TEST).rules_removed == ["起火"]


def test_a_new_target_joins_the_others_and_dropping_one_is_said(cli, model_path):
    cli("policy", model_path, "--precision", 0.95, "-o", "a")
    joined = cli("policy", "a", "--recall", "投诉=0.7", "-o", "b", "--json").json
    assert joined["targets"] == {"precision": 0.95, "recall": {"投诉": 0.7}}
    assert (joined["dropped_targets"], joined["precision"] > 0.95) == ([], True)
    assert (
        "no longer has a precision of 0.95" in cli("policy", "b", "--precision", 0.9, "-o", "c").err
    )
    alone = cli("policy", "b", "--recall", "投诉=0.7", "--replace", "-o", "d", "--json").json
    assert (list(alone["targets"]), alone["dropped_targets"]) == (
        ["recall"],
        ["a precision of 0.95"],
    )


def test_the_gate_rejects_a_model_that_automates_much_less(classifier):
    old = with_targets(classifier, precision=0.95)
    new = Classifier(old.file.with_policy(old.sections.policy, (Rule("快递", False, None, True),)))
    result = textcnn.compare(old, new, TEST)
    assert 0.07 < result.old_accepted - result.new_accepted < 0.12
    assert (result.verdict, "max_automation_loss" in result.reasons[0]) == ("reject", True)
    allowing = load_settings(gate={"max_automation_loss": 12})
    assert textcnn.compare(old, new, TEST, params=allowing).verdict == "promote"


def test_a_first_target_that_the_old_model_meets_excuses_no_loss(classifier):
    reviewing = (Rule("快递", False, None, True),)
    new = Classifier(classifier.file.with_policy(Policy(targets=Targets(0.6)), reviewing))
    result = textcnn.compare(classifier, new, TEST)
    assert (result.verdict, "max_automation_loss" in result.reasons[0]) == ("reject", True)


def test_a_share_that_came_from_a_broken_promise_need_not_be_kept(classifier):
    boasting = Classifier(classifier.file.with_policy(Policy(targets=Targets(0.97))))
    result = textcnn.compare(boasting, with_targets(classifier, precision=0.97), TEST)
    assert (result.verdict, result.old_accepted - result.new_accepted > 0.05) == ("promote", True)
    assert "allowed because the old model's precision is 9" in result.reasons[0]
    assert "below its own target of 0.97" in result.reasons[0]


def test_more_automation_at_the_same_target_and_a_level_score_is_promoted(classifier):
    new = with_targets(another_version(classifier), precision=0.95)
    timid = dict.fromkeys(
        classifier.labels, float(np.median(classifier.predict_proba(TEST.texts).max(1)))
    )
    old = Classifier(classifier.file.with_policy(Policy({}, timid, targets=Targets(0.95))))
    result = textcnn.compare(old, new, TEST)
    assert (result.difference, result.new_accepted - result.old_accepted > 0.2) == (0, True)
    assert (result.verdict, "share rises" in result.reasons[0]) == ("promote", True)
    reckless = Classifier(new.file.with_policy(Policy(targets=Targets(0.95))))
    assert textcnn.compare(old, reckless, TEST).verdict != "promote"
    same = with_targets(classifier, precision=0.95)
    assert textcnn.compare(same, new, TEST).verdict == "inconclusive"


def test_a_level_model_that_meets_a_missed_target_is_promoted(classifier):
    boasting = Classifier(classifier.file.with_policy(Policy(targets=Targets(0.97))))
    new = with_targets(another_version(classifier), precision=0.97)
    result = textcnn.compare(boasting, new, TEST)
    assert (result.verdict, "that the old model misses" in result.reasons[1]) == ("promote", True)
