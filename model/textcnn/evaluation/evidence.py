"""Which labelled rows may measure a model. Every figure, promise and verdict gets its rows here.

Any labelled row may teach. A row is evidence only if a person labelled it, no model under test
trained on it or on a near-copy, and it was not picked for being wrong or doubtful. Enough random
rows of traffic are the only evidence. Near-copies are one group, and intervals count groups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d, Floats1d, Ints1d
from textcnn.base.wording import Sentence
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin, may_measure, only_model_answers
from textcnn.evaluation.out_of_fold import stored_places
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import are_near_copies, have_only_seen_pairs, trained_on
from textcnn.text.likeness import near_groups

FEWEST_GROUPS = 30  # for any verdict
REASONS = ("model_labelled", "trained_on", "near_copy", "picked")
_FEWEST_TOKENS = 5  # of a text whose novelty says something
_LEAST_NOVELTY = 0.4  # against the held-out rows. Ordinary rows of ten sets had 0.89 or more.
_LEAST_UNSEEN = 0.2  # Where fewer pairs were new to the folds, the final model may know nearly all.
SetAside = Mapping[str, int]  # how many rows, for each of REASONS


@dataclass(frozen=True, eq=False)
class Evidence:
    places: Ints1d  # of the rows that count, among all that were offered
    sampling: Sampling  # of those
    set_aside: SetAside

    @classmethod
    def sifted(
        cls, origins: AnyArray, groups: AnyArray, trained_on: Bools1d, near_copies: Bools1d
    ) -> "Evidence":
        """Each argument has an entry for each row. A row is counted under its first reason."""
        is_seen = near_copies | np.isin(groups, groups[trained_on])
        is_picked = np.zeros(len(origins), np.bool_)
        is_picked[~is_seen] = ~may_measure(origins[~is_seen])
        faults = origins == LabelOrigin.MODEL, trained_on, is_seen, is_picked
        reasons = np.select(faults, REASONS, "")
        places = np.flatnonzero(reasons == "")
        set_aside = {reason: int((reasons == reason).sum()) for reason in REASONS}
        numbers = np.unique(groups[places], return_inverse=True)[1]
        return cls(places, Sampling.of(numbers), set_aside)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def groups(self) -> Ints1d:
        return self.sampling.groups

    @property
    def group_count(self) -> int:
        return self.sampling.group_count

    def weighted(self, weights: Floats1d, copies: Floats1d | None = None) -> "Evidence":
        return Evidence(self.places, Sampling.of(self.groups, weights, copies), self.set_aside)

    def without(self, unfit: Bools1d, reason: str) -> "Evidence":
        set_aside = {**self.set_aside, reason: self.set_aside[reason] + int(unfit.sum())}
        return Evidence(self.places[~unfit], self.sampling[~unfit], set_aside)


def evidence_among(
    texts: Sequence[str],
    origins: AnyArray,
    *models: Classifier,
    exempt: Sequence[Bools1d] = (),
) -> Evidence:
    """For measuring all of `models` on the same rows.

    `exempt` has, for each model, the texts that count even if it has trained on them.
    """
    seen = np.zeros(len(texts), np.bool_)
    near_copies = np.zeros(len(texts), np.bool_)
    exempt = exempt or [seen.copy()] * len(models)
    for model, is_exempt in zip(models, exempt, strict=True):
        seen |= trained_on(model.file, texts) & ~is_exempt
        near_copies |= (
            are_near_copies(texts, model.sections.text.scan, model.file.record) & ~is_exempt
        )
    groups = near_groups(models[0].sections.text.scan(texts))
    evidence = Evidence.sifted(origins, groups, seen, near_copies)
    for model, is_exempt in zip(models, exempt, strict=True):
        is_part = np.zeros(len(evidence), np.bool_)
        asked = np.flatnonzero(~is_exempt[evidence.places])
        remaining = [texts[at] for at in evidence.places[asked].tolist()]
        is_part[asked] = _too_familiar(remaining, evidence.groups[asked], model)
        evidence = evidence.without(is_part, "near_copy")
    return evidence


def _too_familiar(texts: Sequence[str], groups: Ints1d, model: Classifier) -> Bools1d:
    """Parts of training rows, such as their titles alone, show only together.

    An ordinary text may hold no new pair of tokens. But if far more texts hold none than among the
    model's held-out rows, they come from its training rows.
    """
    scan = model.sections.text.scan(texts)
    is_long = np.diff(scan.offsets) >= _FEWEST_TOKENS
    held_out = model.file.record.drift_reference.held_out
    usual = held_out["unseen_bigram_rate"][held_out["tokens"] >= _FEWEST_TOKENS]
    if min(len(usual), is_long.sum()) < FEWEST_GROUPS or usual.mean() < _LEAST_UNSEEN:
        return np.zeros(len(texts), np.bool_)
    is_familiar = have_only_seen_pairs(scan, model.file.record)
    _, most_new = Sampling.of(groups[is_long]).interval(~is_familiar[is_long], z=3)
    return is_familiar & bool(most_new < _LEAST_NOVELTY * (usual > 0).mean())


def evidence_in(data: Dataset, *models: Classifier) -> Evidence:
    """Return the rows that may measure `models` by their `fair_scores`."""
    if len(data) and (data.origins == LabelOrigin.MODEL).all():
        raise only_model_answers(data.name)
    are_stored = [stored_places(model, data.texts) >= 0 for model in models]
    evidence = evidence_among(data.texts, data.origins, *models, exempt=are_stored)
    # Repeats of a text that a model has learnt are no new texts, so such a text counts once.
    copies = np.where(np.any(are_stored, axis=0), 1, data.times_sampled)
    return evidence.weighted(data.sampling_weights[evidence.places], copies[evidence.places])


def reasons_for(set_aside: SetAside) -> list[Sentence]:
    """A sentence for each reason that rows were set aside for."""
    return [Sentence(f"set_aside_{why}", {"rows": rows}) for why, rows in set_aside.items() if rows]


def notes_on(set_aside: SetAside) -> list[str]:
    return [sentence.in_language("en") for sentence in reasons_for(set_aside)]
