"""Choosing the rows that are most worth a person's time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Floats1d
from textcnn.curation.candidates import Candidate, pool_of, row_ids
from textcnn.data.dataset import Dataset
from textcnn.data.origins import RANDOM, SPOT_CHECK
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import has_learnt, trained_on
from textcnn.labels.decision import Scores
from textcnn.labels.names import Label
from textcnn.text.codes import exact_tokenizer
from textcnn.text.likeness import near_groups, text_keys

FIRST = "first"
_SHARES = {"suspect_label": 0.4, "new": 0.1, "uncertain": 1.0}  # the most that each may take
_DISPUTED = 0.3


@dataclass(frozen=True)
class Pick:
    id: str
    text: str
    label: Label | None
    suggestion: tuple[str, ...]
    confidence: float
    phrases: list[str]
    why: str
    group: int = 0  # in a first batch
    is_trained_on: bool = False
    # A random text that has a label already, or is a repeat, is not asked about. It is still part
    # of the sample, which would otherwise lack the reviewed answers and the common texts.
    is_asked: bool = True
    answer: Label | None = None


def select_first(candidates: Iterable[Candidate], rows: int, seed: int) -> list[Pick]:
    """For when there is no model yet."""
    from textcnn.curation.first_batch import first_batch  # scikit-learn takes a second to import.

    texts = [x.text for x in pool_of(candidates, seed) if not x.is_answered]
    chosen = first_batch(texts, rows, seed)
    ids = row_ids([texts[pick.position] for pick in chosen])
    return [
        Pick(name, texts[position], None, (), 0.0, phrases, FIRST, group)
        for name, (position, group, phrases) in zip(ids, chosen, strict=True)
    ]


def select(
    classifier: Classifier,
    candidates: Iterable[Candidate],
    rows: int,
    random_rows: int,
    seed: int,
    *,
    spot_checks: bool = True,
) -> list[Pick]:
    """Return `rows` chosen on merit and `random_rows` drawn evenly. Spot checks go before both."""
    pool = pool_of(candidates, seed)
    texts = [candidate.text for candidate in pool]
    scores = classifier.engine.scores(texts)
    seen = trained_on(classifier.file, texts)
    groups = near_groups(classifier.sections.text.scan(texts))
    answered = np.array([candidate.is_answered for candidate in pool])
    wanted = np.array([own.label is None or own.is_by_model for own in pool])
    has_answer = np.array([own.answer is not None for own in pool])
    drawable = np.flatnonzero((wanted if wanted.any() else ~seen) | has_answer)
    # The number of answers is in the seed, so that each round of a review draws anew.
    order = np.random.default_rng([seed, answered.sum()]).permutation(drawable)
    chosen, unasked = _drawn(pool, order.tolist(), (rows + random_rows) * spot_checks, random_rows)
    taken = {*groups[list(chosen)].tolist(), *groups[answered].tolist()}
    room = min(len(chosen), random_rows) + rows
    doubt, disputed = _disputes(classifier, pool, scores, bool(seen.any()))
    if not classifier.file.record.provenance.outcome.model_labelled_rows:
        wanted &= ~seen  # All that such a model has seen was labelled by a person.
    wanted = wanted if wanted.any() else ~seen
    uncertainty = classifier.sections.labels.task.uncertainty(scores.probabilities)
    merits = {
        "suspect_label": np.where(doubt >= _DISPUTED, doubt, 0),
        "new": np.where(
            wanted & (scores.oov_rates >= 0.2), scores.unknown_tokens * scores.oov_rates, 0
        ),
        "uncertain": np.where(wanted, uncertainty + 0.001, 0),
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
    answers = classifier.sections.decide(scores).labels
    confidence = classifier.sections.labels.task.confidence(scores.probabilities, answers)
    drawn = [at for at, why in (chosen | unasked).items() if why in (RANDOM, SPOT_CHECK)]
    seen[drawn] = has_learnt(classifier.file, [texts[at] for at in drawn])
    for (at, why), name in zip(chosen.items(), row_ids([texts[at] for at in chosen]), strict=True):
        (answer,) = classifier.predict([texts[at]])
        is_disputed = why == "suspect_label"
        suggestion = disputed[at] if is_disputed else tuple(answer.labels)
        explained = [
            classifier.explain(texts[at], label=x) for x in suggestion if x in classifier.labels
        ]
        phrases = [span.text for one in explained for span in one.top(max(3 // len(explained), 1))]
        picks.append(
            Pick(
                name,
                texts[at],
                pool[at].label,
                suggestion,
                float((doubt if is_disputed else confidence)[at]),
                phrases,
                why,
                is_trained_on=bool(seen[at]),
            )
        )
    suggestions = classifier.sections.labels.name_lists(answers[list(unasked)])
    ids = row_ids([texts[at] for at in unasked])
    picks += [
        Pick(
            name, texts[at], None, suggestion, float(confidence[at]), [], why,
            is_trained_on=bool(seen[at]), is_asked=False, answer=pool[at].answer,
        )
        for (at, why), name, suggestion in zip(unasked.items(), ids, suggestions, strict=True)
    ]  # fmt: skip
    return sorted(picks, key=lambda pick: {SPOT_CHECK: 0, RANDOM: 2}.get(pick.why, 1))


def _drawn(
    pool: list[Candidate], order: list[int], most_spot_checks: int, random_rows: int
) -> tuple[dict[int, str], dict[int, str]]:
    """Draw texts in `order`, the spot checks first. Return those to ask about, and the others."""
    keys = text_keys([candidate.text for candidate in pool], exact_tokenizer()).tolist()
    spot_checks = [at for at in order if pool[at].is_spot_check]
    if all(pool[at].is_answered for at in spot_checks):
        spot_checks = []
    asked: dict[int, str] = {}
    unasked: dict[int, str] = {}
    asked_keys = set()
    for why, places, most in (
        (SPOT_CHECK, spot_checks, most_spot_checks),
        (RANDOM, order, random_rows),
    ):
        for at in places:
            if len(asked) >= most:
                break
            if at in asked or at in unasked or (pool[at].is_answered and pool[at].answer is None):
                continue
            (unasked if pool[at].is_answered or keys[at] in asked_keys else asked)[at] = why
            asked_keys.add(keys[at])
    return asked, unasked


def _disputes(
    classifier: Classifier, pool: list[Candidate], scores: Scores, any_seen: bool
) -> tuple[Floats1d, dict[int, tuple[str, ...]]]:
    """How strongly each given label is disputed, and what is suggested in its place."""
    doubt = np.zeros(len(pool))
    given = {
        at: candidate.label for at, candidate in enumerate(pool) if candidate.label is not None
    }
    data = Dataset.of((pool[at].text for at in given), given.values(), classifier.fields)
    labels = classifier.sections.labels
    probabilities = scores.probabilities[list(given)]
    # A model agrees with the labels that it trained on, wrong ones too.
    if any_seen and len(set(data.texts)) >= 50 and len(data.classes) > 1:
        from textcnn.curation.suspects import out_of_fold

        labels = data.label_space
        probabilities = out_of_fold(data)
    doubt[list(given)] = labels.task.doubt(probabilities, labels.numbers(data.labels))
    suggested = labels.name_lists(labels.task.answers(probabilities - 0.5))
    return doubt, dict(zip(given, suggested, strict=True))
