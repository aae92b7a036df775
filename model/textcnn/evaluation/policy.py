"""Turning targets for precision and recall into thresholds, from scores on held-out rows."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from textcnn.arrays import Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError, SettingsError
from textcnn.evaluation.metrics import wilson_interval
from textcnn.evaluation.unseen import check_labels_fit, class_numbers, trained_on
from textcnn.inference.classifier import Classifier
from textcnn.inference.decision import Policy, Scores
from textcnn.inference.model_file import ModelFile
from textcnn.settings import ExportSettings
from textcnn.text.labels import label_index

RISK = 0.05  # the chance, one-sided, that a promised target is missed
KEEP_IN_SCOPE = 0.95


@dataclass(frozen=True)
class HeldOut:
    scores: Scores
    truth: Ints  # -1 for a class that the model doesn't have

    @classmethod
    def stored_in(cls, model: ModelFile) -> "HeldOut":
        stored, tokens = model.held_out, model.reference["tokens"].astype(np.float64)
        probabilities = np.exp(stored["log_probabilities"].astype(np.float64))
        unknown = np.rint(tokens * model.reference["oov_rate"])
        signals = np.column_stack([tokens, unknown, stored["familiarity"]])
        return cls(Scores(probabilities, signals), stored["labels"])

    @classmethod
    def unseen_rows(cls, classifier: Classifier, data: Dataset) -> "HeldOut":
        check_labels_fit(data, classifier.labels)
        unseen = data.take(np.flatnonzero(~trained_on(classifier, data.texts)))
        if not len(unseen):
            raise DataError(
                f"The model trained on every row of {data.name}. Give rows that it has not seen, "
                "or leave --data out to use the held-out scores in the model."
            )
        return cls(classifier.scores(unseen.texts), class_numbers(unseen.labels, classifier.labels))


def lower_bound(hits: Any, rows: Any) -> Floats:
    """The exact (Clopper-Pearson) share that the truth exceeds with probability 1 - RISK."""
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1), rows - hits + 1, RISK), 0.0)


def rows_needed(target: float, observed: float = 1.0) -> int:
    """About how many rows, right at the `observed` rate, it takes to promise `target`."""
    rows = math.ceil(math.log(RISK) / math.log(target))
    while lower_bound(observed * rows, rows) < target and rows < 10**7:
        rows = math.ceil(rows * 1.05)
    return rows


def with_policy(model: ModelFile, held_out: HeldOut, targets: ExportSettings) -> ModelFile:
    """`model` with a policy that meets `targets`, in place of any that it had."""
    asked = targets.model_dump(exclude_defaults=True, exclude={"max_quantisation_loss"})
    if not asked:
        return model
    labels = model.labels
    by_hand = {labels[label_index(labels, name)]: at for name, at in targets.threshold.items()}
    recall = {labels[label_index(labels, name)]: share for name, share in targets.recall.items()}
    if both := by_hand.keys() & recall.keys():
        raise SettingsError(f"'{both.pop()}' has both --recall and --threshold. Keep one.")
    keep = targets.keep_in_scope or KEEP_IN_SCOPE
    familiar = held_out.scores.familiarity[held_out.truth >= 0]
    floor = float(np.quantile(familiar, 1 - keep)) if keep < 1 and len(familiar) >= 20 else None
    policy = Policy(_claims(labels, held_out, by_hand, recall), by_hand, floor, asked)
    if targets.precision is not None:
        cut = _precision_cut(labels, held_out, policy, targets.precision)
        policy = dataclasses.replace(policy, accept=dict.fromkeys(labels, cut) | by_hand)
    return dataclasses.replace(model, policy=policy)


def _claims(
    labels: list[str], held_out: HeldOut, by_hand: dict[str, float], recall: dict[str, float]
) -> dict[str, float]:
    """For each protected class, the highest threshold that provably catches enough of its rows."""
    claims, needed = dict(by_hand), {}
    for label, target in recall.items():
        own = np.sort(
            held_out.scores.probabilities[held_out.truth == labels.index(label)][
                :, labels.index(label)
            ]
        )
        enough = np.flatnonzero(lower_bound(np.arange(1, len(own) + 1), len(own)) >= target)
        if not len(enough):
            raise SettingsError(
                f"There are too few held-out rows of '{label}' to promise a recall of {target:g}: "
                f"{len(own)}, where it takes at least {rows_needed(target)}. Give more labelled "
                "rows with --data, or lower the target."
            )
        needed[label] = enough[0] + 1
        # Above one half a class is the top one anyway.
        claims[label] = min(float(own[-needed[label]]), 0.5)
    # Claims take rows from each other, so lower those that fall short until all are met.
    for _ in range(60):
        chosen, _ = Policy(claims).decide(labels, held_out.scores)
        caught = np.bincount(
            chosen[(chosen == held_out.truth) & (chosen >= 0)], minlength=len(labels)
        )
        short = [label for label, count in needed.items() if caught[labels.index(label)] < count]
        if not short:
            return claims
        claims |= {label: claims[label] * 0.9 for label in short}
    raise SettingsError(
        f"The recall targets cannot all be met: '{short[0]}' keeps falling short, because its rows "
        "are claimed by another class or have no known token. Lower a target."
    )


def _precision_cut(labels: list[str], held_out: HeldOut, policy: Policy, target: float) -> float:
    """The lowest probability from which the accepted rows' precision provably reaches `target`."""
    chosen, reasons = policy.decide(labels, held_out.scores)
    chosen, truth = chosen[reasons == 0], held_out.truth[reasons == 0]
    confidence = held_out.scores.probabilities[reasons == 0][np.arange(len(chosen)), chosen]
    # Rows over a hand-set threshold are accepted whatever the cut is.
    confidence[np.isin(chosen, [labels.index(label) for label in policy.accept])] = np.inf
    order = np.argsort(-confidence, kind="stable")
    ranked, rows = confidence[order], np.arange(1, len(order) + 1)
    hits = np.cumsum(chosen[order] == truth[order])
    cuttable = ranked > np.append(ranked[1:], -1)  # A threshold cannot part equal scores.
    passing = np.flatnonzero(cuttable & (lower_bound(hits, rows) >= target))
    if len(passing):
        return 0.0 if passing[-1] == len(rows) - 1 else min(float(ranked[passing[-1]]), 1.0)
    total = len(held_out.truth)
    hopeful = np.flatnonzero(hits / rows > target)
    if len(hopeful):
        best = hopeful[lower_bound(hits[hopeful], rows[hopeful]).argmax()]
        wanted = math.ceil(rows_needed(target, hits[best] / rows[best]) * total / rows[best])
    elif total < rows_needed(target):
        wanted = rows_needed(target)
    else:
        raise SettingsError(
            f"No threshold reaches a precision of {target:g} on the {total:,} held-out rows. "
            "Lower the target, or improve the model."
        )
    raise SettingsError(
        f"There are too few held-out rows to promise a precision of {target:g}: {total:,}, where "
        f"it would take about {wanted:,}. Give more labelled rows with --data, or lower the target."
    )


def policy_outcome(model: ModelFile, held_out: HeldOut) -> dict[str, Any]:
    """What the model's policy does to `held_out`."""
    policy, truth = model.policy, held_out.truth
    chosen, reasons = policy.decide(model.labels, held_out.scores)
    accepted = int((reasons == 0).sum())
    right = int(((reasons == 0) & (chosen == truth)).sum())
    own = {label: truth == model.labels.index(label) for label in policy.claim}
    return {
        "targets": policy.targets,
        "thresholds": {
            label: policy.claim.get(label, policy.accept.get(label, 0.0)) for label in model.labels
        },
        "claim": policy.claim,
        "accept": policy.accept,
        "rows": len(truth),
        "share_accepted": accepted / len(truth),
        "share_accepted_interval": wilson_interval(accepted, len(truth)),
        "precision": right / accepted if accepted else None,
        "precision_lower_bound": float(lower_bound(right, accepted)),
        "recall": {k: float(np.mean(chosen[v] == truth[v])) for k, v in own.items() if v.any()},
    }
