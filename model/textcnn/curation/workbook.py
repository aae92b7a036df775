"""The review workbook: writing it for colleagues, and reading their answers back."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.curation.selection import RANDOM, Pick, row_ids
from textcnn.data.output.excel_limits import CELL_CHARACTERS
from textcnn.data.output.new_workbook import new_workbook, write_sheet
from textcnn.data.reader import open_table
from textcnn.data.table import ModelShape, Source, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import NO_LABEL, Label, label_key, names_of
from textcnn.text.fields import split_fields
from textcnn.text.shape_rules import ShapeRules

_TEXT, _FIELD, _ANSWER, _ANSWERS = "text", "text: ", "answer", "answers"
BETWEEN = " | "  # several labels, or phrases
_WIDTHS = {
    "id": 17, _ANSWER: 16, _ANSWERS: 28, "suggestion": 16, "phrases": 26, "confidence": 11,
    "why": 14, "current": 14,
}  # fmt: skip
_TEXT_WIDTH = 60
_HELP = (
    "In the yellow column, choose the right label or type a new one. If the suggestion is right, "
    "choose it too: a blank means not reviewed.",
    "请在黄色的 answer 列选择正确类别，或直接输入新类别。建议正确时也请选上，留空表示未复核。",
    "Sort and filter as you like, but keep the id column. Answer every row marked random: those "
    "measure the model's accuracy.",
    "可以随意排序、筛选，但请保留 id 列。标为 random 的行用于估计模型的准确率，请全部作答。",
)


_HELP_FOR_SEVERAL = (
    f"Type all the labels of a text, with a comma between them. Choose {NO_LABEL} if none applies.",
    f"请输入该文本的全部类别，用 | 或逗号隔开。若都不适用，请选择 {NO_LABEL}。",
)


@dataclass(frozen=True)
class Answer:
    id: str
    text: str
    label: str  # as it was typed; empty if the row was not reviewed
    suggestion: str
    is_random: bool
    row: int


@dataclass(frozen=True)
class Review:
    answers: list[Answer]
    fields: tuple[str, ...]
    task: str


def check_review_output(path: Path, *inputs: Path) -> None:
    answers: list[Answer] = []
    with suppress(DataError):  # Then there is no file, or it is no review.
        answers = read_review(path).answers if path.is_file() else []
    if any(answer.label for answer in answers):
        raise DataError(f"{path} holds answers, which would be lost. Choose another name.")
    check_output(path, FileKind.REVIEW, *inputs)
    if path.suffix.lower() != ".xlsx":
        raise DataError(f"The review is a workbook: end {path} in .xlsx.")


def write_review(path: Path, picks: Sequence[Pick], model: ModelShape) -> None:
    space, texts = model.label_space, [_FIELD + name for name in model.fields] or [_TEXT]
    several = not space.task.is_exclusive
    labels, answer = [*space.names, *[NO_LABEL] * several], 1 + len(texts)
    header = [
        "id",
        *texts,
        _ANSWERS if several else _ANSWER,
        "suggestion",
        "phrases",
        "confidence",
        "why",
        "current",
    ]

    def shown(label: Label | None) -> str:
        return "" if label is None else BETWEEN.join(names_of(label)) or NO_LABEL * several

    rows = (
        [p.id, *(part[:CELL_CHARACTERS] for part in split_fields(p.text, len(texts))), "",
         shown(p.suggestion), BETWEEN.join(p.phrases)[:300], round(p.confidence, 2), p.why,
         shown(p.label)]
        for p in picks
    )  # fmt: skip
    with new_workbook(path) as book:
        sheet, guide = book.add_worksheet("review"), book.add_worksheet("guide")
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        # Typed as text, so that Excel leaves a label such as 01 or 1-2 alone.
        yellow = book.add_format({"bg_color": "#FFF6CC", "valign": "top", "num_format": "@"})
        for at, name in enumerate(header):
            width = _WIDTHS.get(name, max(_TEXT_WIDTH // len(texts), 40))
            sheet.set_column(at, at, width, yellow if at == answer else plain)
        write_sheet(book, sheet, header, rows)
        sheet.autofilter(0, 0, len(picks), len(header) - 1)
        choices = {"validate": "list", "source": f"=guide!$A$2:$A${len(labels) + 1}"}
        sheet.data_validation(1, answer, len(picks), answer, choices | {"show_error": False})
        guide.set_column(0, 0, 24)
        lines = itertools.zip_longest(labels, (), _HELP + _HELP_FOR_SEVERAL * several)
        write_sheet(book, guide, ["choices", "", "how to review / 复核说明"], lines)


def read_review(path: Path) -> Review:
    with open_table(Source(path, text="id"), need_label=False) as opened:
        places = {label_key(name): at for at, name in enumerate(opened.table.columns)}
        fields = {
            name.removeprefix(_FIELD): at
            for at, name in enumerate(opened.table.columns)
            if name.startswith(_FIELD)
        }
        if not (places.keys() & {_ANSWER, _ANSWERS} and (fields or _TEXT in places)):
            raise DataError(
                f"{path} lacks the text or the answer column. Use the workbook that `review` wrote."
            )
        opened, answers = replace(opened, texts=list(fields.values()) or [places[_TEXT]]), []
        for row in opened.table.rows:
            cell = {name: cell_text(row.cells[at]).strip() for name, at in places.items()}
            label, suggestion = (
                cell.get(_ANSWERS) or cell.get(_ANSWER, ""),
                cell.get("suggestion", ""),
            )
            is_random = cell.get("why", "").casefold() == RANDOM
            answers.append(
                Answer(
                    cell["id"].lower(),
                    opened.text_of(row),
                    label,
                    suggestion,
                    is_random,
                    row.number,
                )
            )
    return Review(
        _with_checked_ids(answers, path), tuple(fields), "multi" if _ANSWERS in places else "single"
    )


def _with_checked_ids(answers: list[Answer], path: Path) -> list[Answer]:
    texts = [answer.text for answer in answers]
    actual_ids = row_ids(texts)
    # Version 0.1.0 made its ids by the first shape rules.
    renamed = dict(zip(row_ids(texts, ShapeRules(version=1)), actual_ids, strict=True))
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
