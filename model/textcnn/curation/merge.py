"""Bringing reviewed labels back into a data file, written the way that the file writes them."""

import dataclasses
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.curation.answers import read_answers
from textcnn.curation.candidates import row_ids
from textcnn.curation.label_writer import LabelWriter, with_named_columns
from textcnn.curation.merge_outcome import Correction, LiveAccuracy, Merge
from textcnn.curation.sampling_columns import SamplingColumns
from textcnn.curation.workbook import BETWEEN, Answer, Review
from textcnn.curation.workbook_words import in_english
from textcnn.data.label_syntax import USUAL, LabelSyntax
from textcnn.data.origins import LabelOrigin
from textcnn.data.output.copies import ChangedRow, write_copy
from textcnn.data.plan import LabelPlan, Layout, ReadPlan
from textcnn.data.planning.known_labels import KnownClasses
from textcnn.data.reader import OpenTable, open_table
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.data.table import Table
from textcnn.errors import DataError
from textcnn.evaluation.evidence import REASONS, SetAside
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.class_map import ClassMap
from textcnn.labels.names import (
    NO_LABEL,
    ClassNames,
    distinct_labels,
    means_no_label,
    same_label,
    written,
)
from textcnn.labels.spellings import Spellings
from textcnn.labels.tree import deepest
from textcnn.text.codes import exact_tokenizer
from textcnn.text.fields import split_fields
from textcnn.text.likeness import near_groups
from textcnn.traffic.folders import class_map_of, is_log


class _Reviewed(NamedTuple):
    answer: Answer
    names: ClassNames


def merge(source: Source, answers: Source, output: Path) -> Merge:
    """Write `source` to `output` with the answers applied to every copy of each reviewed text."""
    workbook = answers.path
    check_output(
        output, FileKind.TABLE, source.path, source.label_names, source.class_map, workbook
    )
    notes: list[str] = []
    review = read_answers(answers, source, notes)
    text = source.text or review.fields or None
    source = dataclasses.replace(source, text=text, task=source.task or review.task)
    if is_log(source.path):
        empty = Table([*(review.fields or ["text"])], list)
        labels = LabelPlan(task=source.task or "single")
        plan = ReadPlan(
            Layout(), tuple(empty.columns), tuple(range(len(empty.columns))), None, labels
        )
        return _merged(OpenTable(source, empty, plan), review, workbook, output)
    known = KnownClasses(review.classes or _names_in(review), are_all=bool(review.classes))
    with open_table(source, need_label=False, known=known) as opened:
        if len(opened.plan.texts) != max(len(review.fields), 1):
            raise DataError(
                f"{workbook} has {len(review.fields) or 1} text column(s), and {source.name} is "
                f"read with {len(opened.plan.texts)}. Give `review` and `merge` the same --text."
            )
        result = _merged(opened, review, workbook, output)
        result.notes[:0] = [*opened.notes, *notes]
    return result


def _names_in(review: Review) -> list[str]:
    """What may be classes, in a workbook that offered none."""
    cells = dict.fromkeys(
        x for one in review.answers for x in (one.label, *one.suggestion.split(BETWEEN))
    )
    split = LabelSyntax.knowing(()).split
    return distinct_labels(name for cell in filter(None, cells) for name in split(cell))


def _merged(opened: OpenTable, review: Review, workbook: Path, output: Path) -> Merge:
    table = opened.table
    rows = list(table.rows_in_step())
    current = opened.plan.labels
    suggested = (x for answer in review.answers for x in answer.suggestion.split(BETWEEN))
    known = distinct_labels([*current.classes, *review.classes, *(x for x in suggested if x)])
    class_map = read_class_map(opened.source.class_map) or class_map_of(workbook)
    none = opened.source.out_of_scope or next(filter(means_no_label, known), NO_LABEL)
    known = distinct_labels([*known, *[none] * (current.task == "single")])
    reviewed = _understood(answers := review.completed(), known, none, current, class_map, workbook)
    given = _by_id(reviewed, workbook)
    labels = distinct_labels([*known, *(x for one in reviewed for x in one.names)])
    renamed = {new for old, new in class_map.pairs if old in known}
    result = Merge(
        asked := sum(one.answer.was_asked for one in reviewed),
        len(review.answers) - asked,
        new_labels=[name for name in labels[len(known) :] if name not in renamed],
    )
    if lost := sum(bool(answer.label) for answer in answers) - len(reviewed):
        result.notes.append(f"{lost:,} answer(s) are left out: their class was split or dropped.")
    if renamed & {*labels[len(known) :]}:
        result.notes.append("The data still has classes under old names. Train with --class-map.")
    result.live_accuracy, result.set_aside = _live_accuracy(answers, reviewed, none)
    result.notes += review.notes
    writer = LabelWriter(opened, rows, labels)
    label_cells = cache(writer.cells)
    first_free = len(table.columns) + len(writer.new_columns)
    marks = SamplingColumns(
        opened.origin_columns, [one.answer for one in given.values()], first_free
    )
    ids = row_ids([opened.text_of(row) for row in rows])
    labeller = opened.origin_columns.labelled_by
    changed = list[ChangedRow]()
    for row, before, key in zip(rows, map(opened.label_of, rows), ids, strict=True):
        after = given[key].names if key in given else None
        if after is None:
            changed.append((row, {}))
            continue
        is_same = before is not None and same_label(before, after)
        origin = opened.origin_of(row)
        is_taken_over = labeller is not None and origin == LabelOrigin.MODEL
        cells = {} if is_same else dict(label_cells(after))
        answer = given[key].answer
        # One row stands for the text in the sample, so the next one with this text is a repeat.
        given[key] = given[key]._replace(answer=answer.outside_sample("repeat"))
        # A random row is one whether or not its label changes, and stays one when it is corrected.
        if answer.is_random or is_taken_over or (cells and origin != LabelOrigin.RANDOM):
            cells |= marks.cells(answer)
        if is_taken_over and labeller is not None:
            cells[labeller] = ""  # It is now a person's label.
        changed.append((row, cells))
        result.confirmed += is_same
        result.labelled += before is None
        if before is not None and not is_same:
            result.changed.append(
                Correction(row.number, written(before) or NO_LABEL, written(after) or NO_LABEL)
            )
    present = set(ids)
    additions = [
        dict(
            zip(
                opened.plan.texts,
                split_fields(one.answer.text, len(opened.plan.texts)),
                strict=True,
            )
        )
        | label_cells(one.names)
        | marks.cells(one.answer)
        for key, one in given.items()
        if key not in present
    ]
    result.added = len(additions)
    all_cells = (*additions, *(cells for _, cells in changed))
    is_marked = any(place >= first_free for cells in all_cells for place in cells)
    new_marks = marks.added if is_marked else []
    if new_marks:
        result.notes.append(
            f"Keep the new column(s) {', '.join(new_marks)}, which say how rows were sampled. "
            "All rows teach, but only the random ones may measure a model."
        )
    new_columns = [*writer.new_columns, *new_marks]
    result.notes += write_copy(
        with_named_columns(opened, review.fields), new_columns, changed, output, additions
    )
    return result


def _understood(
    answers: list[Answer],
    known: list[str],
    none: str,
    current: LabelPlan,
    class_map: ClassMap,
    workbook: Path,
) -> list[_Reviewed]:
    """The answers that were given, each as the names of its classes.

    Where a text has one label, `none` is the one for a text that fits no class.
    """
    syntax = LabelSyntax.knowing(known, [*current.syntax.separators, *"".join(USUAL)])
    spelled = Spellings(known)

    @cache
    def names_in(cell: str) -> ClassNames | None:
        parts = deepest(syntax.split(cell))
        if current.task == "single" and len(parts) > 1 and all(name in spelled for name in parts):
            row = next(answer.row for answer in answers if answer.label == cell)
            raise DataError(
                f"Row {row} of {workbook} has several labels ({cell[:80]}), but the "
                "data has one for each text. Keep the main one, or merge with --task multi."
            )
        if current.task == "single":
            parts = (none if means_no_label(cell) else cell,)
        elif in_english(cell) in (NO_LABEL, "none", "无") and in_english(cell) not in spelled:
            parts = ()
        names = class_map.renamed(map(spelled, parts), known)
        return names and tuple(map(spelled, names))

    given = ((answer, names_in(answer.label)) for answer in answers if answer.label)
    return [_Reviewed(answer, names) for answer, names in given if names is not None]


def _by_id(reviewed: list[_Reviewed], workbook: Path) -> dict[str, _Reviewed]:
    if lost := [answer.row for answer, _ in reviewed if not (answer.id or answer.text.strip())]:
        raise DataError(f"Row {lost[0]} of {workbook} has an answer, but neither an id nor a text.")
    if not reviewed:
        raise DataError(f"The answer column of {workbook} is empty. Fill it in, and save the file.")
    given: dict[str, _Reviewed] = {}
    texts = ["" if answer.id else answer.text for answer, _ in reviewed]
    for one, of_text in zip(reviewed, row_ids(texts), strict=True):
        first = given.setdefault(key := one.answer.id or of_text, one)
        if first is not one:
            given[key] = first._replace(answer=first.answer.joined(one.answer))
        if not same_label(first.names, one.names):
            raise DataError(
                f"Rows {first.answer.row} and {one.answer.row} of {workbook} are the same text, "
                f"answered '{first.answer.label}' and '{one.answer.label}'. Make them agree."
            )
    return given


def _live_accuracy(
    answers: list[Answer], reviewed: list[_Reviewed], none: str
) -> tuple[LiveAccuracy | None, SetAside]:
    """Return how often the random rows' suggestions were right, and how many rows were picked."""
    drawn = [one for one in reviewed if one.answer.is_random]
    picked = sum(bool(one.answer.why) for one in reviewed) - len(drawn)
    set_aside = dict.fromkeys(REASONS, 0) | {"picked": picked}
    if not any(answer.suggestion for answer, _ in drawn):
        return None, set_aside

    def in_scope(names: Iterable[str]) -> ClassNames:
        return tuple(name for name in names if name not in ("", none))

    right = np.array(
        [
            same_label(in_scope(names), in_scope(own.suggestion.split(BETWEEN)))
            for own, names in drawn
        ]
    )
    is_new = np.array([not answer.is_trained_on for answer, _ in drawn])
    sampling = Sampling.of(near_groups(exact_tokenizer().scan([own.text for own, _ in drawn])))
    asked = sum(answer.was_asked for answer, _ in drawn)
    figures = LiveAccuracy(
        sampling.share(right),
        sampling.interval(right),
        asked,
        sum(answer.is_random and not answer.label for answer in answers),
        len(drawn) - asked,
        int((~is_new).sum()),
        float(right[is_new].mean()) if is_new.any() else None,
    )
    return figures, set_aside
