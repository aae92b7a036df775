"""Replaying real texts through two models, and writing those that change to a review workbook."""

from collections.abc import Sequence
from pathlib import Path

from textcnn.base.progress import Note, OnProgress, tell
from textcnn.curation.candidates import POOL_ROWS, SAMPLED_ANSWERS, row_ids
from textcnn.curation.selection import Pick
from textcnn.curation.workbook import Sheet, write_review
from textcnn.errors import DataError
from textcnn.evaluation.replay import Replay
from textcnn.inference.classifier import Classifier
from textcnn.text.fields import with_field_count
from textcnn.text.scripts import chosen_language
from textcnn.traffic.table import TrafficTable

MOST_REVIEWED = 2_000


def logged_texts(log: Path, fields: Sequence[str], on_progress: OnProgress) -> list[str]:
    """A longer log is sampled evenly."""
    table = TrafficTable(log)
    notes = table.notes()
    query = f"SELECT text FROM {SAMPLED_ANSWERS} ORDER BY time, number"
    if not (texts := list(table.columns(query, 0)["text"])):
        raise DataError(
            f"{log} holds no texts to replay. Log without --no-text, or with --keep-text."
        )
    if len(texts) == POOL_ROWS:
        notes.append(f"A sample of {POOL_ROWS:,} of the log's texts is replayed.")
    tell(on_progress, notes)
    return [with_field_count(text, len(fields)) for text in texts]


def write_changed(result: Replay, new: Classifier, output: Path, on_progress: OnProgress) -> None:
    """The new model's answer is the suggestion, and the old one's is the current label."""
    if not (chosen := result.differences[:MOST_REVIEWED]):
        on_progress(Note(f"No label changes, so {output} is not written."))
        return
    texts = [x.text for x in chosen]
    picks = [
        Pick(name, x.text, x.old, x.new, x.confidence, [], "changed")
        for name, x in zip(row_ids(texts), chosen, strict=True)
    ]
    language = chosen_language("auto", new.sections.text.scan(texts))
    form = Sheet(new.labels, new.fields, new.task, language, {}, new.sections.labels.out_of_scope)
    write_review(output, picks, form)
    on_progress(Note(f"Wrote {len(picks):,} texts to {output}."))
