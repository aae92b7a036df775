"""Writing a review workbook from a file or a traffic log."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from textcnn.base.file_kinds import FileKind, kind_of
from textcnn.base.progress import OnProgress, tell
from textcnn.curation.candidates import HARD, marked_as_answered, read_candidates
from textcnn.curation.selection import select, select_first
from textcnn.curation.workbook import Sheet, check_review_output, read_review, write_review
from textcnn.data.origins import RANDOM, SPOT_CHECK
from textcnn.data.side_tables.classes import descriptions_of, read_classes
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.text.scripts import chosen_language
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.folders import is_log


def prepare_review(
    model: Path | None,
    source: Source,
    output: Path,
    *,
    rows: int,
    random_rows: int,
    seed: int,
    language: str,
    class_table: Path | None = None,
    spot_checks: bool = True,
    on_progress: OnProgress,
) -> Counter[str]:
    """Gives how many rows were chosen for each reason. Without a model, it is a first batch."""
    check_review_output(output, *filter(None, (model, source.path, class_table)))
    classifier = Classifier.load(model) if model else None
    notes = list[str]()
    candidates = read_candidates(source, classifier, seed, notes)
    if answered := _answered_beside(output, notes, of_log=is_log(source.path)):
        candidates = marked_as_answered(candidates, answered)
    if classifier:
        picks = select(classifier, candidates, rows, random_rows, seed, spot_checks=spot_checks)
        notes += _notes_on(Counter(pick.why for pick in picks if pick.is_asked), rows, random_rows)
        classes = classifier.labels
        fields = classifier.fields
        task = classifier.task
        descriptions = classifier.file.record.provenance.origin.descriptions or {}
    else:
        picks = select_first(candidates, rows, seed)
        named = list(source.asked("text"))
        classes = []
        fields = named if len(named) > 1 else []
        task = source.task or "single"
        descriptions = {}
    described = read_classes(class_table, classes)
    classes = list(dict.fromkeys([*classes, *(one.name for one in described)]))
    descriptions = {**descriptions, **descriptions_of(described)}
    tell(on_progress, notes)
    language = chosen_language(language, default_tokenizer().scan([pick.text for pick in picks]))
    out_of_scope = source.for_model(classifier).out_of_scope_class
    classes = list(dict.fromkeys(filter(None, (*classes, out_of_scope))))
    write_review(output, picks, Sheet(classes, fields, task, language, descriptions, out_of_scope))
    return Counter(pick.why for pick in picks if pick.is_asked)


def _notes_on(reasons: Counter[str], rows: int, random_rows: int) -> Iterator[str]:
    if (drawn := reasons[RANDOM] + reasons[SPOT_CHECK]) < random_rows:
        yield f"Only {drawn:,} different text(s) are left to draw at random, not {random_rows:,}."
    if rows and reasons[SPOT_CHECK] == rows + random_rows:
        yield "Spot checks fill the workbook. For rows chosen on merit, add --no-spot-checks."


def _answered_beside(output: Path, notes: list[str], *, of_log: bool) -> dict[str, str | None]:
    """Return the ids that workbooks in the same folder answer, each with its `Candidate.answer`."""
    ids: dict[str, str | None] = {}
    for path in sorted(output.parent.glob("*.xlsx")):
        with suppress(DataError, OSError):
            if kind_of(path) is FileKind.REVIEW:
                answered = [own for own in read_review(path).answers if own.label]
                if count := len({own.id for own in answered}):
                    notes.append(f"The {count:,} text(s) answered in {path} are left out.")
                for answer in answered:
                    ids[answer.id] = answer.label if of_log or answer.why in HARD else None
    return ids
