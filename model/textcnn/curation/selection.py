"""Choosing the rows that are most worth a person's time."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Floats1d
from textcnn.base.sampling import Reservoir
from textcnn.data.dataset import Dataset
from textcnn.data.origins import RANDOM, LabelOrigin
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.data.table import is_visible
from textcnn.errors import DataError
from textcnn.evaluation.evidence import evidence_among
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.decision import Scores
from textcnn.labels.names import Label
from textcnn.text.codes import exact_tokenizer
from textcnn.text.fields import with_field_count
from textcnn.text.likeness import near_groups, text_keys
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.folders import is_log
from textcnn.traffic.table import TrafficTable

POOL_ROWS = 200_000  # A larger source is sampled uniformly down to this.
_DRAWN_FIRST = 20_000  # for the random rows, since looking for near-duplicates is slow
FIRST = "first"
_SHARES = {"suspect_label": 0.4, "new": 0.1, "uncertain": 1.0}  # the most that each may take
_DISPUTED = 0.3


class Candidate(NamedTuple):
    text: str
    label: Label | None = None
    is_answered: bool = False  # in an earlier review, so that it is never asked about again
    is_by_model: bool = False  # Then a person's label is still wanted.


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


def row_ids(texts: list[str], rules: ShapeRules | None = None) -> list[str]:
    """Ids come from the text, so they survive any reordering of the data or of the sheet."""
    tokenizer = default_tokenizer().with_rules(rules) if rules else exact_tokenizer()
    return [f"t{key >> 8:014x}" for key in text_keys(texts, tokenizer).tolist()]


def sampled_texts(table: TrafficTable, condition: str, seed: int) -> list[str]:
    """Return the texts of up to POOL_ROWS answers, drawn uniformly from those that qualify."""
    chosen = f"SELECT answer FROM answers WHERE {condition} ORDER BY hash(answer, $1) LIMIT $2"
    query = f"SELECT text FROM answers SEMI JOIN ({chosen}) USING (answer) ORDER BY time, number"
    return list(table.columns(query, seed, POOL_ROWS)["text"])


def read_candidates(
    source: Source, classifier: Classifier | None, seed: int, notes: list[str]
) -> Iterator[Candidate]:
    if is_log(source.path):
        fields = len(classifier.fields if classifier else source.asked("text")) or 1
        table = TrafficTable(source.path)
        labelled = "SELECT text_key FROM traffic WHERE truth IS NOT NULL"
        texts = sampled_texts(table, f"has_text AND text_key NOT IN ({labelled})", seed)
        notes += table.notes()
        del table  # Choosing among the texts needs its memory.
        yield from (Candidate(with_field_count(text, fields)) for text in texts)
        return
    known = (
        KnownClasses(classifier.labels if classifier else ())
        if classifier or source.label
        else None
    )
    with open_table(source.for_model(classifier), need_label=False, known=known) as opened:
        for row in opened.table.rows:
            label = opened.label_of(row)
            origin = opened.origin_of(row)
            is_answered = label is not None and origin in (LabelOrigin.RANDOM, LabelOrigin.PICKED)
            yield Candidate(opened.text_of(row), label, is_answered, origin == LabelOrigin.MODEL)
        notes += opened.notes


def marked_as_answered(candidates: Iterable[Candidate], ids: Set[str]) -> Iterator[Candidate]:
    """`ids` are those of texts that earlier workbooks have answers for."""
    remaining = iter(candidates)
    while batch := list(islice(remaining, 5_000)):
        for candidate, name in zip(batch, row_ids([x.text for x in batch]), strict=True):
            yield candidate._replace(is_answered=True) if name in ids else candidate


def _pool(candidates: Iterable[Candidate], seed: int) -> list[Candidate]:
    reservoir = Reservoir[Candidate](POOL_ROWS, seed)
    reservoir.extend(candidate for candidate in candidates if is_visible(candidate.text))
    if all(candidate.is_answered for candidate in reservoir.items):
        raise DataError(
            "There is no text to review. Either all have been answered, or the log keeps no texts: "
            "its server had --no-text, or its collector lacked --keep-text."
        )
    return reservoir.items


def select_first(candidates: Iterable[Candidate], rows: int, seed: int) -> list[Pick]:
    """For when there is no model yet."""
    from textcnn.curation.first_batch import first_batch  # scikit-learn takes a second to import.

    texts = [x.text for x in _pool(candidates, seed) if not x.is_answered]
    chosen = first_batch(texts, rows, seed)
    ids = row_ids([texts[pick.position] for pick in chosen])
    return [
        Pick(name, texts[position], None, (), 0.0, phrases, FIRST, group)
        for name, (position, group, phrases) in zip(ids, chosen, strict=True)
    ]


def select(
    classifier: Classifier, candidates: Iterable[Candidate], rows: int, random_rows: int, seed: int
) -> list[Pick]:
    """`random_rows` drawn uniformly from rows new to the model, then `rows` chosen on merit."""
    pool = _pool(candidates, seed)
    texts = [candidate.text for candidate in pool]
    scores = classifier.engine.scores(texts)
    seen = trained_on(classifier.file, texts)
    groups = near_groups(classifier.sections.text.scan(texts))
    drawn = np.sort(
        np.random.default_rng([seed, 1]).permutation(len(texts))[
            : max(_DRAWN_FIRST, 20 * random_rows)
        ]
    )
    evidence = evidence_among([texts[at] for at in drawn], np.zeros(len(drawn)), classifier)
    unseen = np.random.default_rng(seed).permutation(drawn[evidence.places])
    answered = np.array([candidate.is_answered for candidate in pool])
    unseen = unseen[~answered[unseen]]
    chosen = dict.fromkeys(unseen[: min(random_rows, len(unseen) // 2)].tolist(), RANDOM)
    taken = {*groups[list(chosen)].tolist(), *groups[answered].tolist()}
    room = len(chosen) + rows
    doubt, disputed = _disputes(classifier, pool, scores, bool(seen.any()))
    wanted = np.array([x.label is None or x.is_by_model for x in pool])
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
            )
        )
    return sorted(picks, key=lambda pick: pick.why == RANDOM)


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
