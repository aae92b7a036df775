import dataclasses
import re

import numpy as np
import pytest

from benchmarks.promises import WORLDS, simulate
from tests.support import altered, fit, planted
from textcnn import Classifier
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.evaluation.bounds import rows_needed
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.policy import fit_policy
from textcnn.evaluation.policy_outcome import PolicyOutcome
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.decision import Scores
from textcnn.labels.policy import Targets


def calibrated(rows, seed):
    """Four skewed classes, with labels drawn from the very probabilities."""
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet([0.05, 0.2, 0.15, 0.1], rows)
    truth = (probabilities.cumsum(1) < random.random((rows, 1))).sum(1)
    return HeldOut(
        Scores(
            probabilities,
            np.column_stack([np.ones(rows), np.zeros(rows), random.random(rows), -np.ones(rows)]),
        ),
        truth,
        np.ones(rows, bool),
        Sampling.of(np.arange(rows)),
    )


@pytest.fixture
def outcome(classifier):
    def on_new_rows(seed=0, rows=1_500, **targets):
        policy = fit_policy(classifier.sections.labels, calibrated(rows, seed), Targets(**targets))
        return PolicyOutcome.of(
            Classifier(classifier.file.with_policy(policy)), calibrated(30_000, 999)
        ).as_dict()

    return on_new_rows


def test_a_precision_target_holds_on_new_rows_and_wastes_little(outcome):
    runs = [outcome(seed, precision=0.95, keep_in_scope=1) for seed in range(20)]
    assert sum(run["precision"] >= 0.95 for run in runs) >= 18
    assert np.mean([run["precision"] for run in runs]) < 0.97


def test_recall_targets_hold_even_when_they_compete(outcome):
    runs = [outcome(seed, recall={"投诉": 0.9, "退款": 0.85})["recall"] for seed in range(20)]
    assert sum(run["投诉"] >= 0.9 for run in runs) >= 18
    assert sum(run["退款"] >= 0.85 for run in runs) >= 18
    assert (
        outcome(precision=0.9, recall={"投诉": 0.9}, threshold={"退款": 0.85})["precision"] >= 0.9
    )


def test_the_scope_test_keeps_the_share_asked_for(outcome):
    assert outcome(keep_in_scope=0.8)["share_accepted"] == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"rows": 40, "precision": 0.99}, r"too few.*40.*about [\d,]+"),
        ({"rows": 100, "recall": {"投诉": 0.95}}, "too few.*投诉.*at least 59"),
        ({"recall": dict.fromkeys(["投诉", "物流", "质量", "退款"], 0.95)}, "cannot all be met"),
        ({"recall": {"投诉": 0.9}, "threshold": {"投诉": 0.1}}, "Keep one"),
    ],
)
def test_a_target_that_cannot_be_promised_is_refused(outcome, targets, message):
    with pytest.raises(SettingsError, match=message):
        outcome(**targets)


def test_rows_needed_is_the_rule_of_three():
    assert rows_needed(0.99) == 299


def test_precision_changes_only_the_decision_and_a_threshold_may_change_the_label(
    cli, model_path, classifier
):
    texts = planted(400, 7, 0.3).texts
    stated = cli("policy", model_path, "--precision", 0.97, "-o", "p", "--json").json
    low, high = stated["share_accepted_interval"]
    assert 0.7 < low < stated["share_accepted"] < high < 1
    before = classifier.predict(texts)
    after = Classifier.load("p").predict(texts)
    assert [dataclasses.replace(own, decision="accept", reason=None) for own in after] == before
    assert "out_of_scope" in {own.reason for own in after}
    assert cli("predict", "p", *texts[:20], "--json").lines == [own.as_dict() for own in after[:20]]
    assert "accepted" in cli("policy", "p", "--threshold", "投诉=0.01", "--replace", "-o", "t").out
    overridden = Classifier.load("t")
    claimed = [own.label == "投诉" for own in overridden.predict(texts)]
    assert claimed == [own.probabilities["投诉"] >= 0.01 for own in before]
    assert [overridden.explain(text).label == "投诉" for text in texts] == claimed


def test_data_that_the_model_trained_on_is_left_out(cli, model_path, rows, tmp_path):
    rows.save(tmp_path / "seen.jsonl")
    assert cli("policy", model_path, "--precision", 0.9, "--data", "seen.jsonl", "-o", "p").refused(
        "every row"
    )
    planted(500, 7).save(tmp_path / "new.jsonl")
    said = cli("policy", model_path, "--precision", 0.9, "--data", "new.jsonl", "-o", "p", "--json")
    assert said.json["rows"] == 500 - said.json["set_aside"]["near_copy"] > 495


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("repeats", "spot_checks"), [(1, 0.2), (5, 1)])
def test_a_promise_is_rarely_missed_with_repeats_or_weights(world, repeats, spot_checks):
    promised, missed = simulate(world, 1_500, repeats, 300, spot_checks)
    assert missed <= 0.06  # 5%, and what so few draws can add
    assert promised > 0.8 or world != "easy"


def test_copies_of_a_few_rows_do_not_make_a_promise_possible(cli, model_path, tmp_path):
    few = planted(40, 7)
    Dataset.of(few.texts * 50, few.labels * 50).save(tmp_path / "copies.jsonl")
    for target in (("--precision", 0.95), ("--recall", "物流=0.9")):
        result = cli("policy", model_path, *target, "--data", "copies.jsonl", "-o", "p")
        assert result.refused("too few different")


@pytest.mark.parametrize("has_groups", [True, False], ids=["format 3", "an older file"])
def test_copies_among_the_stored_rows_count_once(has_groups):
    few = planted(40, 7)
    model = fit(Dataset.of(few.texts * 10, few.labels * 10))
    if not has_groups:
        stored = dataclasses.replace(model.file.record.held_out, groups=None)
        model = altered(model, record=dataclasses.replace(model.file.record, held_out=stored))
    held_out = HeldOut.stored_in(model)
    assert (len(held_out.truth), held_out.group_count) == (400, 40)


def scored(confidence, right):
    """Rows of which the model always answers the first class."""
    rows = len(right)
    probabilities = np.column_stack([confidence, *[(1 - confidence) / 3] * 3])
    scores = Scores(probabilities, np.tile([1.0, 0, 0, -1], (rows, 1)))
    return HeldOut(scores, 1 - right, np.ones(rows, bool), Sampling.of(np.arange(rows)))


@pytest.mark.parametrize(
    ("count", "chance_of_being_right", "cause"),
    [
        (150, lambda rank: 0.99 - 0.2 * rank**3, "too few"),
        (2_500, lambda rank: 0.93 - 0.5 * rank, "too weak"),
        (2_500, lambda rank: 0.9 - 0.1 * rank**8, "labels look wrong"),
        (2_500, lambda rank: 0.952 - 0.1 * rank**8, "labels look wrong"),
    ],
)
def test_a_refusal_names_its_cause_and_the_highest_target_that_holds(
    classifier, count, chance_of_being_right, cause
):
    rank = np.linspace(0, 1, count)
    right = np.diff(np.floor(np.cumsum(chance_of_being_right(rank)) + 0.9), prepend=0).astype(int)
    held_out = scored(0.99 - 0.6 * rank, right)

    def policy_for(precision):
        return fit_policy(classifier.sections.labels, held_out, Targets(precision))

    with pytest.raises(SettingsError, match=cause) as refusal:
        policy_for(0.95)
    highest, share = re.search(
        r"today is ([\d.]+), which automates (\d+)%", str(refusal.value)
    ).groups()
    accepted = held_out.decided_by(policy_for(float(highest)), classifier.sections.labels).accepted
    assert round(100 * accepted.mean()) == int(share)
    with pytest.raises(SettingsError):
        policy_for(float(highest) + 0.01)
