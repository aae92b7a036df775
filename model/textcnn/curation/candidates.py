"""The texts that a review can ask about, from a file or from a traffic log."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from textcnn.base.sampling import Reservoir
from textcnn.data.origins import LabelOrigin
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.data.table import is_visible
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.labels.names import Label
from textcnn.text.codes import exact_tokenizer
from textcnn.text.fields import with_field_count
from textcnn.text.likeness import text_keys
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.folders import is_log
from textcnn.traffic.table import TrafficTable

POOL_ROWS = 200_000  # A larger source is sampled uniformly down to this.
HARD = ("new", "uncertain")  # the reasons for which a review picks unlabelled texts
# Spot checks are drawn by chance, so taking them first leaves the sample uniform.
SAMPLED_ANSWERS = f"""answers SEMI JOIN (
    SELECT answer FROM answers WHERE has_text ORDER BY NOT spot_check, hash(answer, $1)
    LIMIT {POOL_ROWS}) USING (answer)"""
_FROM_LOG = f"""
SELECT text, spot_check, truth FROM {SAMPLED_ANSWERS} LEFT JOIN (
    SELECT text_key, arg_max(truth, label_order) AS truth
    FROM traffic WHERE truth IS NOT NULL GROUP BY text_key
) USING (text_key) ORDER BY time, number
"""


class Candidate(NamedTuple):
    text: str
    label: Label | None = None  # that its file has
    is_answered: bool = False  # by feedback or in a review, so that it is never asked about again
    is_by_model: bool = False  # Then a person's label is still wanted.
    is_spot_check: bool = False
    # Its label, if a random sample would be skewed without it: feedback favours reviewed texts,
    # and a review takes the hardest ones.
    answer: Label | None = None


def row_ids(texts: list[str], rules: ShapeRules | None = None) -> list[str]:
    """Ids come from the text, so they survive any reordering of the data or of the sheet."""
    tokenizer = default_tokenizer().with_rules(rules) if rules else exact_tokenizer()
    return [f"t{key >> 8:014x}" for key in text_keys(texts, tokenizer).tolist()]


def read_candidates(
    source: Source, classifier: Classifier | None, seed: int, notes: list[str]
) -> Iterator[Candidate]:
    if is_log(source.path):
        fields = len(classifier.fields if classifier else source.asked("text")) or 1
        table = TrafficTable(source.path)
        logged = table.rows(_FROM_LOG, seed)
        notes += table.notes()
        del table  # Choosing among the texts needs its memory.
        for text, is_spot_check, truth in logged:
            yield Candidate(
                with_field_count(text, fields),
                is_answered=truth is not None,
                is_spot_check=is_spot_check,
                answer=None if truth is None else tuple(truth),
            )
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
            was_hard = is_answered and opened.origin_columns.reason(row) in HARD
            is_by_model = origin == LabelOrigin.MODEL
            text = opened.text_of(row)
            yield Candidate(
                text, label, is_answered, is_by_model, answer=label if was_hard else None
            )
        notes += opened.notes


def marked_as_answered(
    candidates: Iterable[Candidate], answers: Mapping[str, str | None]
) -> Iterator[Candidate]:
    """`answers` has a `Candidate.answer` for each id that an earlier workbook answers."""
    remaining = iter(candidates)
    while batch := list(islice(remaining, 5_000)):
        for one, name in zip(batch, row_ids([own.text for own in batch]), strict=True):
            if name in answers and not one.is_answered:
                one = one._replace(is_answered=True, answer=answers[name])
            yield one


def pool_of(candidates: Iterable[Candidate], seed: int) -> list[Candidate]:
    reservoir = Reservoir[Candidate](POOL_ROWS, seed)
    reservoir.extend(candidate for candidate in candidates if is_visible(candidate.text))
    if all(candidate.is_answered for candidate in reservoir.items):
        raise DataError(
            "There is no text to review. Either all have been answered, or the log keeps no texts: "
            "its server had --no-text, or its collector lacked --keep-text."
        )
    return reservoir.items
