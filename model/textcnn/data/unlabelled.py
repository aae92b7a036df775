"""Reading texts that have no labels yet, for the audit."""

from textcnn.base import limits
from textcnn.data.columns import may_hold_labels
from textcnn.data.dataset import Dataset
from textcnn.data.grid import SAMPLE_ROWS
from textcnn.data.labelling import is_visible
from textcnn.data.reader import OpenTable
from textcnn.errors import DataError

_NOTE = (
    "No labels were found, so only the texts are audited. To start labelling: textcnn review none"
)


def texts_alone(opened: OpenTable, *, surely: bool) -> Dataset | None:
    """Each row has the empty label. None if a column may hold labels, unless `surely` none does."""
    table, name = opened.table, opened.source.name
    sample, others = (
        table.sample(SAMPLE_ROWS),
        set(range(len(table.columns))) - {*opened.texts, opened.time},
    )
    if not surely and any(may_hold_labels(table, sample, at) for at in others):
        return None
    texts, rows, without_text = [], [], []
    for row in table.rows:
        if is_visible(text := opened.text_of(row)):
            texts.append(text)
            rows.append(row.number)
        else:
            without_text.append(row.number)
        if len(rows) > limits.LABELLED_ROWS:
            raise DataError(f"{name} is past the limit of {limits.LABELLED_ROWS:,} rows.")
    if not texts:
        return None
    return Dataset(
        texts,
        [""] * len(texts),
        rows,
        None,
        name,
        opened.choice,
        without_text,
        notes=[*opened.notes, _NOTE],
        fields=opened.fields,
    )
