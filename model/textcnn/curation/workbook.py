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
from textcnn.data.table import Source, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.text.shape_rules import ShapeRules

# name: width
_COLUMNS = {
    "id": 17, "text": 60, "answer": 16, "suggestion": 16, "phrases": 26, "confidence": 11,
    "why": 14, "current": 14,
}  # fmt: skip
_ANSWER = list(_COLUMNS).index("answer")
_HELP = (
    "In the yellow column, choose the right label or type a new one. If the suggestion is right, "
    "choose it too: a blank means not reviewed.",
    "请在黄色的 answer 列选择正确类别，或直接输入新类别。建议正确时也请选上，留空表示未复核。",
    "Sort and filter as you like, but keep the id column. Answer every row marked random: those "
    "measure the model's accuracy.",
    "可以随意排序、筛选，但请保留 id 列。标为 random 的行用于估计模型的准确率，请全部作答。",
)


@dataclass(frozen=True)
class Answer:
    id: str
    text: str
    label: str  # empty if the row was not reviewed
    suggestion: str
    is_random: bool
    row: int


def check_review_output(path: Path, *inputs: Path) -> None:
    answers: list[Answer] = []
    with suppress(DataError):  # Then there is no file, or it is no review.
        answers = read_answers(path) if path.is_file() else []
    if any(answer.label for answer in answers):
        raise DataError(f"{path} holds answers, which would be lost. Choose another name.")
    check_output(path, FileKind.REVIEW, *inputs)
    if path.suffix.lower() != ".xlsx":
        raise DataError(f"The review is a workbook: end {path} in .xlsx.")


def write_review(path: Path, picks: Sequence[Pick], labels: Sequence[str]) -> None:
    rows = (
        [p.id, p.text[:CELL_CHARACTERS], "", p.suggestion, " | ".join(p.phrases)[:300],
         round(p.confidence, 2), p.why, p.label]
        for p in picks
    )  # fmt: skip
    with new_workbook(path) as book:
        sheet, guide = book.add_worksheet("review"), book.add_worksheet("guide")
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        # Typed as text, so that Excel leaves a label such as 01 or 1-2 alone.
        yellow = book.add_format({"bg_color": "#FFF6CC", "valign": "top", "num_format": "@"})
        for at, width in enumerate(_COLUMNS.values()):
            sheet.set_column(at, at, width, yellow if at == _ANSWER else plain)
        write_sheet(book, sheet, list(_COLUMNS), rows)
        sheet.autofilter(0, 0, len(picks), len(_COLUMNS) - 1)
        choices = {"validate": "list", "source": f"=guide!$A$2:$A${len(labels) + 1}"}
        sheet.data_validation(1, _ANSWER, len(picks), _ANSWER, choices | {"show_error": False})
        guide.set_column(0, 0, 24)
        lines = itertools.zip_longest(labels, (), _HELP)
        write_sheet(book, guide, ["choices", "", "how to review / 复核说明"], lines)


def read_answers(path: Path) -> list[Answer]:
    with open_table(Source(path, text="text", label="answer"), need_label=True) as opened:
        places = {label_key(name): at for at, name in enumerate(opened.table.columns)}
        if "id" not in places:
            raise DataError(f"{path} has no id column. Use the workbook that `review` wrote.")
        answers = []
        for row in opened.table.rows:
            cell = {name: cell_text(row.cells[at]).strip() for name, at in places.items()}
            label = opened.label_of(row).strip()
            is_random = cell.get("why", "").casefold() == RANDOM
            text, suggestion = opened.text_of(row), cell.get("suggestion", "")
            answers.append(
                Answer(cell["id"].lower(), text, label, suggestion, is_random, row.number)
            )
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
