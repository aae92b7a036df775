"""The review workbook: writing it for colleagues, and reading their answers back."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineWorkbook

from textcnn.base.file_kinds import FileKind, kind_of
from textcnn.base.files import check_output
from textcnn.curation.candidates import row_ids
from textcnn.curation.selection import FIRST, Pick
from textcnn.curation.workbook_words import (
    CHINESE,
    FIRST_HELP,
    HELP,
    NONE_HELP,
    SEVERAL_HELP,
    in_english,
    in_language,
)
from textcnn.data.origins import RANDOM, SPOT_CHECK
from textcnn.data.output.excel_limits import CELL_CHARACTERS
from textcnn.data.output.new_workbook import new_workbook, write_sheet
from textcnn.data.planning.layout import open_rows
from textcnn.data.reader import OpenTable
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.names import NO_LABEL, Label, means_no_label, names_of
from textcnn.text.fields import split_fields
from textcnn.text.shape_rules import ShapeRules

BETWEEN = " | "  # several labels, or phrases
_ALSO_DRAWN = "also drawn"  # the hidden sheet of the random rows that need no answer
_OF_FIELD = ": "  # as in "text: title"
_WIDTHS = {"id": 17, "answer": 16, "answers": 28, "group": 8, "phrases": 26, "confidence": 11}
_TEXT_WIDTH = 60
_USUAL_WIDTH = 16


class NoReviewError(DataError):
    """The file is a table, but not a review workbook."""


class Sheet(NamedTuple):
    """What a workbook is for. A first batch may have no classes."""

    classes: Sequence[str]
    fields: Sequence[str]
    task: str
    language: str
    descriptions: Mapping[str, str] = {}
    out_of_scope: str | None = None  # the class that means none of the others


@dataclass(frozen=True)
class Answer:
    id: str
    text: str
    label: str  # as it was typed; empty if the row was not reviewed
    suggestion: str
    why: str  # the row was picked, in English; empty in a first batch
    row: int
    weight: float = 1.0  # of each draw of a random row
    copies: float = 1  # how often it was drawn
    is_trained_on: bool = False  # by the model that made the suggestion
    was_asked: bool = True

    @property
    def is_random(self) -> bool:
        return self.why in (RANDOM, SPOT_CHECK)

    def outside_sample(self, why: str) -> "Answer":
        """Return this answer, with `why` as its reason if it was a random one."""
        return replace(self, why=why) if self.is_random else self

    def joined(self, later: "Answer") -> "Answer":
        """Return one answer for two that are about the same text, with the draws of both."""
        if not (self.is_random and later.is_random):
            return self if self.is_random else later
        copies = self.copies + later.copies
        weight = (self.weight * self.copies + later.weight * later.copies) / copies
        return replace(self, weight=weight, copies=copies)


@dataclass(frozen=True)
class Review:
    answers: list[Answer]
    fields: tuple[str, ...]
    task: str | None  # None if the answers do not show it
    classes: list[str]  # the choices that it offered; empty if it was saved without its guide
    also_drawn: Sequence[Answer] = ()
    notes: Sequence[str] = ()

    def completed(self) -> list[Answer]:
        """Return the answers, and the rest of the random sample as far as that was answered."""
        drawn = [bool(answer.label) for answer in self.answers if answer.is_random]
        labels = {answer.id: answer.label for answer in self.answers}
        rest = self.also_drawn[: len(self.also_drawn) * sum(drawn) // max(len(drawn), 1)]
        rest = [
            replace(own, label=labels.get(own.id) or own.label, was_asked=False) for own in rest
        ]
        return [*self.answers, *(answer for answer in rest if answer.label)]


def check_review_output(path: Path, *inputs: Path) -> None:
    answers: list[Answer] = []
    with suppress(DataError):  # Then there is no file, or it is no review.
        answers = read_review(path).answers if path.is_file() else []
    if any(answer.label for answer in answers):
        raise DataError(f"{path} holds answers, which would be lost. Choose another name.")
    check_output(path, FileKind.REVIEW, *inputs)
    if path.suffix.lower() != ".xlsx":
        raise DataError(f"The review is a workbook: end {path} in .xlsx.")


def write_review(path: Path, picks: Sequence[Pick], form: Sheet) -> None:
    several = form.task != "single"
    is_first = not form.classes or any(pick.why == FIRST for pick in picks)
    say = functools.partial(in_language, language=form.language)
    texts = [say("text") + _OF_FIELD + name for name in form.fields] or [say("text")]
    choices = [*form.classes, *[say(NO_LABEL)] * (not form.out_of_scope)]
    answer = 1 + len(texts)
    others = (
        ["suggestion", "phrases", "confidence", "why", "current"]
        if not is_first
        else ["group", "phrases"]
    )
    others.insert(0, "answers" if several else "answer")
    unasked = [pick for pick in picks if not pick.is_asked]
    has_trained_on = any(pick.is_trained_on for pick in picks)
    # This empty column shows, in a copy of the one sheet, that part of the sample is missing.
    needs_other_sheet = any(pick.answer is not None for pick in unasked)
    others[-1:-1] = ["trained on"] * has_trained_on + [_ALSO_DRAWN] * needs_other_sheet
    picks = [pick for pick in picks if pick.is_asked]

    def shown(label: Label | None) -> str:
        return "" if label is None else BETWEEN.join(names_of(label)) or say(NO_LABEL) * several

    def cells(pick: Pick) -> list[object]:
        parts = [part[:CELL_CHARACTERS] for part in split_fields(pick.text, len(texts))]
        phrases = BETWEEN.join(pick.phrases)[:300]
        if is_first:
            return [pick.id, *parts, "", pick.group, phrases]
        return [
            pick.id,
            *parts,
            "" if pick.answer is None else shown(pick.answer) or say(NO_LABEL),
            shown(pick.suggestion),
            phrases,
            round(pick.confidence, 2),
            say(pick.why),
            *[say("yes") * pick.is_trained_on] * has_trained_on,
            *[""] * needs_other_sheet,
            shown(pick.label),
        ]

    with new_workbook(path) as book:
        sheet = book.add_worksheet("review")
        guide = book.add_worksheet("guide")
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        # Typed as text, so that Excel leaves a label such as 01 or 1-2 alone.
        yellow = book.add_format({"bg_color": "#FFF6CC", "valign": "top", "num_format": "@"})
        header = [say("id"), *texts, *map(say, others)]
        widths = [_WIDTHS["id"], *[max(_TEXT_WIDTH // len(texts), 40)] * len(texts)]
        for at, width in enumerate(widths + [_WIDTHS.get(name, _USUAL_WIDTH) for name in others]):
            is_hidden = header[at] == say(_ALSO_DRAWN)
            sheet.set_column(
                at, at, width, yellow if at == answer else plain, {"hidden": is_hidden}
            )
        write_sheet(book, sheet, header, map(cells, picks))
        if unasked:
            hidden = book.add_worksheet(_ALSO_DRAWN)
            write_sheet(book, hidden, header, map(cells, unasked))
            hidden.hide()
        sheet.autofilter(0, 0, len(picks), len(texts) + len(others))
        if form.classes:
            source = {"validate": "list", "source": f"=guide!$A$2:$A${len(choices) + 1}"}
            sheet.data_validation(1, answer, len(picks), answer, source | {"show_error": False})
        described = [form.descriptions.get(name, "") for name in choices]
        guide.set_column(0, 0, 24, plain)
        guide.set_column(1, 2, _TEXT_WIDTH, plain)
        if not any(described):
            guide.set_column(1, 1, 3)
        advice = [
            *(FIRST_HELP if is_first else HELP)[form.language],
            *[SEVERAL_HELP[form.language]] * several,
            NONE_HELP[form.language].format(form.out_of_scope or say(NO_LABEL)),
        ]
        write_sheet(
            book,
            guide,
            [say("choices"), say("description") * any(described), say("how to review")],
            itertools.zip_longest(choices, described, advice),
        )


def read_review(path: Path, encoding: str | None = None) -> Review:
    """In either language."""
    if not (path.is_file() and kind_of(path) is FileKind.REVIEW):
        return _read_sheet(path, None, encoding, has_hidden_sheet=False)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        guide = book.get_sheet_by_name("guide", load_merged_cells=False).to_python()
    offered = (cell_text(row[0]).strip() for row in guide[1:])
    classes = [name for name in offered if name and not means_no_label(name)]
    has_hidden_sheet = _ALSO_DRAWN in book.sheet_names
    read = functools.partial(_read_sheet, path, encoding=None, has_hidden_sheet=has_hidden_sheet)
    also_drawn = read(_ALSO_DRAWN).answers if has_hidden_sheet else ()
    return replace(read("review"), classes=classes, also_drawn=also_drawn)


def _read_sheet(
    path: Path, sheet: str | None, encoding: str | None, *, has_hidden_sheet: bool
) -> Review:
    source = Source(
        path,
        header_names=[*_WIDTHS, *map(CHINESE.__getitem__, _WIDTHS)],
        sheet=sheet,
        encoding=encoding,
    )
    with open_rows(source) as (_, table):
        places = {in_english(name): at for at, name in enumerate(table.columns)}
        named = ((at, *name.partition(_OF_FIELD)) for at, name in enumerate(table.columns))
        fields = {name: at for at, start, _, name in named if name and in_english(start) == "text"}
        if not (
            "id" in places
            and places.keys() & {"answer", "answers"}
            and (fields or "text" in places)
        ):
            raise NoReviewError(
                f"{path} lacks the id column, the text or the answers. "
                "Use the workbook that `review` wrote."
            )
        opened = OpenTable.of_texts(source, table, list(fields.values()) or [places["text"]])
        answers = []
        for row in table.rows:
            cell = {name: cell_text(row.cells[at]).strip() for name, at in places.items()}
            label = cell.get("answers") or cell.get("answer", "")
            suggestion = cell.get("suggestion", "")
            suggestion = "" if means_no_label(suggestion) else suggestion
            why = in_english(cell.get("why", ""))
            if why not in CHINESE:  # Someone has changed or deleted it.
                why = "review" if "suggestion" in places else ""
            answers.append(
                Answer(
                    cell["id"].lower(),
                    opened.text_of(row),
                    label,
                    suggestion,
                    why,
                    row.number,
                    is_trained_on=bool(cell.get("trained on")),
                )
            )
    notes = []
    if _ALSO_DRAWN in places and not has_hidden_sheet:
        answers = [answer.outside_sample("unlabelled") for answer in answers]
        notes.append(
            f"{path} has lost its hidden sheet, with the random texts that had labels. "
            "So its random rows stand only for unlabelled texts, and teach but do not measure."
        )
    task = "multi" if "answers" in places else "single"
    return Review(_with_checked_ids(answers, path), tuple(fields), task, [], notes=notes)


def _with_checked_ids(answers: list[Answer], path: Path) -> list[Answer]:
    texts = [answer.text for answer in answers]
    actual_ids = row_ids(texts)
    renamed = {  # An earlier textcnn made its ids by earlier shape rules.
        old: actual
        for rules in (ShapeRules(1), ShapeRules(2, codes=None), ShapeRules(3, codes=None))
        for old, actual in zip(row_ids(texts, rules), actual_ids, strict=True)
    }
    answers = [
        answer if answer.id == actual else replace(answer, id=renamed.get(answer.id, answer.id))
        for answer, actual in zip(answers, actual_ids, strict=True)
    ]
    ids = {answer.id for answer in answers}
    for answer, actual in zip(answers, actual_ids, strict=True):
        if answer.id and actual != answer.id and actual in ids:
            raise DataError(
                f"In row {answer.row} of {path}, the text belongs to another row's id: some "
                "columns were sorted without the others. Undo that, and sort the whole table."
            )
    return answers
