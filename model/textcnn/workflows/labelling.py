"""Writing a copy of a table in which a language model has filled in the missing labels."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.base.progress import Note, OnProgress, tell
from textcnn.curation.label_writer import LabelWriter, with_named_columns
from textcnn.curation.llm.asking import ask_all
from textcnn.curation.llm.endpoint import Endpoint
from textcnn.curation.llm.examples import Examples
from textcnn.curation.llm.journal import Journal
from textcnn.curation.llm.outcome import Agreement, Labelling
from textcnn.curation.llm.prompts import Question, as_sent
from textcnn.data.dataset import Dataset, dataset_of, read_dataset
from textcnn.data.origins import LABELLED_BY, MODEL, LabelOrigin, may_measure
from textcnn.data.output.copies import write_copy
from textcnn.data.output.new_table import check_ending
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.side_tables.classes import DescribedClass, read_classes
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.names import ClassNames, names_of, same_label
from textcnn.text.likeness import near_groups
from textcnn.text.tokenizer import default_tokenizer


@dataclass(frozen=True)
class LlmOptions:
    url: str
    model: str
    shots: int = 16  # labelled rows that are shown with each text
    jobs: int = 4  # requests at a time
    most_texts: int | None = None  # The rest stay unlabelled, for a teacher to label.
    check_rows: int = 100  # labelled rows that it is asked about too
    dry_run: bool = False


def label_file(
    source: Source,
    class_table: Path,
    labelled: Path | None,
    asking: LlmOptions,
    output: Path,
    on_progress: OnProgress,
) -> Labelling:
    """`labelled` has more rows that people have labelled, besides those of `source`."""
    check_output(output, FileKind.TABLE, source.path, class_table, labelled)
    check_ending(output, ".xlsm")
    names = [one.name for one in read_classes(class_table)]
    with open_table(source, need_label=False, known=KnownClasses(names)) as opened:
        data = dataset_of(opened, checked=True, as_pool=True)
        tell(on_progress, opened.notes)
        if labelled:
            more = read_dataset(
                Source(labelled, data.fields or None, task=source.task), checked=True
            )
            data = dataclasses.replace(data.followed_by(more), task=more.task)
        classes = read_classes(class_table, data.classes)
        _check_classes(data, classes, class_table)
        question = Question(classes, data.task == "multi")
        labeller = f"{MODEL}:{asking.model}"
        journal = Journal(output.parent, labeller, question.instructions)

        wanted = _drawn(list(map(as_sent, data.pool)), asking.most_texts)
        truth = _labels_by_people(data.take(np.flatnonzero(may_measure(data.origins))))
        tested = {text: truth[text] for text in _drawn(list(truth), asking.check_rows)}
        asked = [text for text in dict.fromkeys([*tested, *wanted]) if text not in journal]
        endpoint = Endpoint(asking.url, asking.model, question.schema)
        checks = len(tested.keys() & set(asked))
        plan = f"{len(asked):,} request(s) to {endpoint.address}, one for each new text"
        on_progress(Note(f"{plan}. {checks:,} are of labelled rows, to check the model."))
        if asking.dry_run:
            return Labelling(len(asked), 0, len(data.pool), {}, None)

        examples = Examples(_shown(data, classes), asked)

        def ask(text: str) -> None:
            nearest = examples.nearest(text, asking.shots, is_tested=text in tested)
            journal.add(
                text, question.answer_in(endpoint.reply_to(question.messages(text, nearest)))
            )

        if refusals := ask_all(asked, ask, endpoint, asking.jobs, on_progress):
            on_progress(Note(f"{len(refusals):,} text(s) were refused. The last: {refusals[-1]}"))
        given = _write(opened, journal, labeller, question, output, on_progress)
    counts = Counter(itertools.chain.from_iterable(given))
    left = len(data.pool) - len(given)
    return Labelling(
        len(asked), len(given), left, dict(counts.most_common()), _agreement(tested, journal)
    )


def _check_classes(data: Dataset, classes: Sequence[DescribedClass], path: Path) -> None:
    if others := sorted(set(data.classes) - {one.name for one in classes}):
        raise DataError(
            f"Some rows are labelled {', '.join(others[:10])}, which {path} lacks. Add those "
            "classes to it, or change the rows."
        )


def _drawn(texts: list[str], most: int | None) -> list[str]:
    """Each once, in a random order that does not depend on `most`."""
    distinct = list(dict.fromkeys(texts))
    random.Random(0).shuffle(distinct)
    return distinct[:most]


def _labels_by_people(data: Dataset) -> dict[str, ClassNames]:
    rows = zip(data.texts, data.labels, data.origins, strict=True)
    return {as_sent(text): names_of(x) for text, x, origin in rows if origin != LabelOrigin.MODEL}


def _shown(data: Dataset, classes: Sequence[DescribedClass]) -> list[tuple[str, ClassNames]]:
    given = {as_sent(text): (one.name,) for one in classes for text in one.examples}
    return list((given | _labels_by_people(data)).items())


def _agreement(tested: Mapping[str, ClassNames], journal: Journal) -> Agreement | None:
    """A reply that named no class is a disagreement."""
    if not (texts := [text for text in tested if text in journal]):
        return None
    answers = zip(texts, map(journal.answer_to, texts), strict=True)
    agrees = np.array([x is not None and same_label(x, tested[text]) for text, x in answers])
    groups = near_groups(default_tokenizer().scan(texts))
    return Agreement(float(agrees.mean()), Sampling.of(groups).interval(agrees), len(texts))


def _write(
    opened: OpenTable,
    journal: Journal,
    labeller: str,
    question: Question,
    output: Path,
    on_progress: OnProgress,
) -> list[ClassNames]:
    """Gives the labels that were filled in."""
    rows = list(opened.table.rows_in_step())
    writer = LabelWriter(opened, rows, [one.name for one in question.classes])
    new_columns = list(writer.new_columns)
    place = opened.origin_columns.labelled_by
    if place is None:
        place = len(opened.table.columns) + len(new_columns)
        new_columns.append(LABELLED_BY)
    answers = [
        journal.answer_to(as_sent(opened.text_of(row))) if opened.label_of(row) is None else None
        for row in rows
    ]
    cells = ({} if names is None else writer.cells(names) | {place: labeller} for names in answers)
    table = with_named_columns(opened, opened.fields)
    tell(on_progress, write_copy(table, new_columns, zip(rows, cells, strict=True), output))
    return [names for names in answers if names is not None]
