"""Which labelled rows may measure a model. Every figure, promise and verdict gets its rows here.

Any labelled row may teach. A row is evidence only if a person labelled it, no model under test
trained on it or on a near-copy, and it was not picked for being wrong or doubtful. Near-copies
among the evidence are one group, and intervals count groups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d, Ints1d
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin, only_model_answers
from textcnn.evaluation.wording import Sentence
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import are_near_copies, trained_on
from textcnn.labels.metrics import Interval, wilson_interval
from textcnn.text.likeness import near_groups

FEWEST_GROUPS = 30  # for any verdict
REASONS = ("model_labelled", "trained_on", "near_copy", "picked")
SetAside = Mapping[str, int]  # how many rows, for each of REASONS


@dataclass(frozen=True, eq=False)
class Evidence:
    places: Ints1d  # of the rows that count, among all that were offered
    groups: Ints1d  # for each of those, a number that its near-copies share
    set_aside: SetAside

    @classmethod
    def sifted(
        cls, origins: AnyArray, groups: AnyArray, trained_on: Bools1d, near_copies: Bools1d
    ) -> "Evidence":
        """Each argument has an entry for each row. A row is counted under its first reason."""
        faults = (
            origins == LabelOrigin.MODEL,
            trained_on,
            np.isin(groups, groups[trained_on | near_copies]),
            origins == LabelOrigin.PICKED,
        )
        reasons = np.select(faults, REASONS, "")
        places = np.flatnonzero(reasons == "")
        set_aside = {reason: int((reasons == reason).sum()) for reason in REASONS}
        return cls(places, np.unique(groups[places], return_inverse=True)[1], set_aside)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    def without(self, unfit: Bools1d, reason: str) -> "Evidence":
        set_aside = {**self.set_aside, reason: self.set_aside[reason] + int(unfit.sum())}
        return Evidence(self.places[~unfit], self.groups[~unfit], set_aside)


def evidence_among(texts: Sequence[str], origins: AnyArray, *models: Classifier) -> Evidence:
    """For measuring all of `models` on the same rows."""
    seen = np.zeros(len(texts), np.bool_)
    near_copies = np.zeros(len(texts), np.bool_)
    for model in models:
        seen |= trained_on(model.file, texts)
        near_copies |= are_near_copies(texts, model.sections.text.scan, model.file.record)
    return Evidence.sifted(
        origins, near_groups(models[0].sections.text.scan(texts)), seen, near_copies
    )


def evidence_in(data: Dataset, *models: Classifier) -> Evidence:
    if len(data) and (data.origins == LabelOrigin.MODEL).all():
        raise only_model_answers(data.name)
    return evidence_among(data.texts, data.origins, *models)


def reasons_for(set_aside: SetAside) -> list[Sentence]:
    """A sentence for each reason that rows were set aside for."""
    return [Sentence(f"set_aside_{why}", {"rows": rows}) for why, rows in set_aside.items() if rows]


def notes_on(set_aside: SetAside) -> list[str]:
    return [sentence.in_language("en") for sentence in reasons_for(set_aside)]


def share_interval(hits: Bools1d, groups: Ints1d, z: float = 1.96) -> Interval:
    """A 95% interval for the share of `hits`, as wide as the number of their groups demands."""
    count = len(np.unique(groups))
    return wilson_interval(float(hits.mean()) * count if count else 0, count, z)
