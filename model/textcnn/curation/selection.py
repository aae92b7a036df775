"""Choosing the rows that are most worth a person's time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Floats1d
from textcnn.base.sampling import Reservoir
from textcnn.curation.suspects import out_of_fold
from textcnn.data.dataset import Dataset
from textcnn.data.groups import exact_groups, near_groups
from textcnn.data.reader import open_table
from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import Scores
from textcnn.labels.space import LabelSpace
from textcnn.text.codes import exact_tokenizer
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.reading import is_log, read_log

POOL_ROWS = 200_000  # A larger source is sampled uniformly down to this.
RANDOM = "random"
_SHARES = {"suspect_label": 0.4, "new": 0.1, "uncertain": 1.0}  # the most that each may take
_DISPUTED = 0.3


class Candidate(NamedTuple):
    text: str
    label: str  # empty if it has none


@dataclass(frozen=True)
class Pick:
    id: str
    text: str
    label: str
    suggestion: str
    confidence: float
    phrases: list[str]
    why: str


def row_ids(texts: list[str], rules: ShapeRules | None = None) -> list[str]:
    """Ids come from the text, so they survive any reordering of the data or of the sheet."""
    tokenizer = default_tokenizer().with_rules(rules) if rules else exact_tokenizer()
    return [f"t{key >> 8:014x}" for key in exact_groups(tokenizer.scan(texts)).tolist()]


def read_candidates(source: Source, labels: list[str], notes: list[str]) -> Iterator[Candidate]:
    if is_log(source.path):
        yield from (Candidate(r.text, "") for r in read_log(source.path, notes) if r.text)
        return
    with open_table(source, need_label=False) as opened:
        opened = opened.with_any_label(labels)
        for row in opened.table.rows:
            yield Candidate(opened.text_of(row), opened.label_of(row).strip())
        notes += opened.notes


def select(
    classifier: Classifier, candidates: Iterable[Candidate], rows: int, random_rows: int, seed: int
) -> list[Pick]:
    """`random_rows` drawn uniformly from rows new to the model, then `rows` chosen on merit."""
    reservoir = Reservoir[Candidate](POOL_ROWS, seed)
    reservoir.extend(candidate for candidate in candidates if candidate.text.strip())
    if not (pool := reservoir.items):
        raise DataError("There is no text to review. A log written with --no-text holds none.")
    texts, random = [candidate.text for candidate in pool], np.random.default_rng(seed)
    scores, seen = classifier.scores(texts), classifier.trained_on(texts)
    groups = near_groups(classifier.scan(texts))
    unseen = random.permutation(np.flatnonzero(~seen))
    chosen = dict.fromkeys(unseen[: min(random_rows, len(unseen) // 2)].tolist(), RANDOM)
    taken, room = set(groups[list(chosen)].tolist()), len(chosen) + rows
    doubt, disputed = _disputes(classifier, pool, scores, bool(seen.any()))
    wanted = ~seen & np.array([not candidate.label for candidate in pool])
    wanted = wanted if wanted.any() else ~seen
    top_two = np.sort(scores.probabilities, axis=1)[:, -2:]
    merits = {
        "suspect_label": np.where(doubt >= _DISPUTED, doubt, 0),
        "new": np.where(
            wanted & (scores.oov_rates >= 0.2), scores.unknown_tokens * scores.oov_rates, 0
        ),
        "uncertain": np.where(wanted, 1.001 - (top_two[:, 1] - top_two[:, 0]), 0),
    }
    for why, merit in merits.items():
        share = _SHARES[why] if wanted.any() else 1.0
        until = min(room, len(chosen) + int(share * rows))
        for at in np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)].tolist():
            if len(chosen) >= until:
                break
            if int(groups[at]) not in taken:
                taken.add(int(groups[at]))
                chosen[at] = why
    if not chosen:
        raise DataError("The model trained on all of these rows and disputes none. Give new texts.")
    picks = []
    for (at, why), name in zip(chosen.items(), row_ids([texts[at] for at in chosen]), strict=True):
        other = disputed[at] if why == "suspect_label" else None
        explained = classifier.explain(
            texts[at], label=other if other in classifier.labels else None
        )
        phrases = [span.text for span in explained.top()]
        suggestion = other or explained.label or ""
        confidence = doubt[at] if other else explained.probability
        picks.append(
            Pick(name, texts[at], pool[at].label, suggestion, float(confidence), phrases, why)
        )
    return sorted(picks, key=lambda pick: pick.why == RANDOM)


def _disputes(
    classifier: Classifier, pool: list[Candidate], scores: Scores, any_seen: bool
) -> tuple[Floats1d, dict[int, str]]:
    """How strongly each given label is disputed, and by which label."""
    doubt = np.zeros(len(pool))
    labelled = [at for at, candidate in enumerate(pool) if candidate.label]
    typed = [pool[at].label for at in labelled]
    known = classifier.label_space.extended(typed)
    names, numbers = known.names, known.numbers(typed)
    data = Dataset.of((pool[at].text for at in labelled), (names[number] for number in numbers))
    classes, probabilities = classifier.labels, scores.probabilities[labelled]
    # A model agrees with the labels that it trained on, wrong ones too.
    if any_seen and len(set(data.texts)) >= 50 and len(data.classes) > 1:
        classes, probabilities = data.classes, out_of_fold(data)
    given = LabelSpace(tuple(classes)).numbers(data.labels)
    of_given = probabilities[np.arange(len(given)), given]
    doubt[labelled] = np.where(given >= 0, probabilities.max(1) - of_given, 0)
    return doubt, {
        at: classes[top] for at, top in zip(labelled, probabilities.argmax(1), strict=True)
    }
