"""Copying the user's xlsx workbook whole, with new columns, changed cells and added rows."""

import itertools
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from xlsxwriter.utility import xl_col_to_name

from textcnn.base.files import atomic_path
from textcnn.data.output.excel_limits import check_sheet
from textcnn.data.output.sheet_xml import Area, Edit, Growth, SheetEditor, Survey, escaped
from textcnn.data.output.workbook_parts import WORKBOOK, WorkbookParts
from textcnn.data.table import Table
from textcnn.errors import DataError


def is_xlsx(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return WORKBOOK in archive.namelist()


def copy_workbook(
    table: Table,
    new_columns: Sequence[str],
    edits: Iterable[Edit],
    new_rows: Sequence[dict[int, Any]],
    output: Path,
) -> list[str]:
    """Gives a note for each thing that could not be kept.

    Columns are counted as in `table`, followed by `new_columns`. `edits` are in row order, and
    are read as the copy is written if there are new columns for them.
    """
    assert table.origin
    with zipfile.ZipFile(table.origin.path) as archive:
        try:
            copy = _Copy(WorkbookParts(archive), table, new_columns, len(new_rows))
            return copy.write(edits, new_rows, output)
        except (etree.XMLSyntaxError, KeyError) as error:
            raise DataError(
                f"The workbook cannot be copied, since a part of it is damaged ({error}). Open it "
                "in Excel and save it again, or write .csv instead."
            ) from error


class _Copy:
    def __init__(
        self, parts: WorkbookParts, table: Table, new_columns: Sequence[str], new_row_count: int
    ) -> None:
        assert table.origin
        self.parts = parts
        self.new_columns = new_columns
        self.table_width = len(table.columns)
        self.sheet = parts.sheet_part(table.origin.sheet)
        with parts.archive.open(self.sheet) as content:
            self.survey = Survey.of(content)
        header_row = table.header_row or None
        # A formula that has no stored result is not among the table's columns, but is in the way.
        merged = (area.right + 1 for area in self.survey.merged if area.bottom >= (header_row or 0))
        self.width = max(self.table_width, self.survey.columns, *merged)
        rows = self.survey.rows + new_row_count
        columns = self.width + len(new_columns)
        check_sheet(rows, columns)
        before = Area(1, 0, self.survey.rows, self.width - 1)
        self.growth = Growth(header_row, before, Area(1, 0, rows, columns - 1))

    def write(
        self, edits: Iterable[Edit], new_rows: Sequence[dict[int, Any]], output: Path
    ) -> list[str]:
        notes = self._adjust_other_parts(output)
        unmerged = list[Area]()
        if not self.new_columns:  # Then the user's own cells change.
            edits = list(edits)
            changed = {(number, column) for number, values in edits for column in values}
            unmerged = [area for area in self.survey.merged if _is_touched(area, changed)]
        if new_rows or not self.new_columns:
            self._recalculate_on_opening()
        added = enumerate(new_rows, self.survey.rows + 1)
        editor = SheetEditor(self._placed(itertools.chain(edits, added)), self.growth, unmerged)
        with (
            atomic_path(output) as temporary,
            zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            self._copy_parts(target, editor)
        if editor.formulas_lost:
            notes.append(f"{editor.formulas_lost} formula(s) in the label column are now values.")
        if unmerged:
            notes.append(f"The merged cells {', '.join(map(str, unmerged[:5]))} are now parted.")
        return notes

    def _placed(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """The edits in the sheet's own columns, after one that writes the new headings."""
        if self.growth.header_row and self.new_columns:
            yield self.growth.header_row, dict(enumerate(self.new_columns, self.width))
        gap = self.width - self.table_width
        for number, values in edits:
            yield (
                number,
                {at + gap * (at >= self.table_width): value for at, value in values.items()},
            )

    def _adjust_other_parts(self, output: Path) -> list[str]:
        notes = []
        keeps_macros = output.suffix.lower() == ".xlsm"
        self.parts.declare(macros=keeps_macros)
        if not keeps_macros and self.parts.drop("vbaProject"):
            notes.append(f"The macros are not kept in {output}. To keep them, end it in .xlsm.")
        if any(name.startswith("_xmlsignatures/") for name in self.parts.archive.namelist()):
            notes.append(f"The workbook's digital signature does not hold for {output}.")
        if self.new_columns and not self.growth.header_row:
            names = ", ".join(self.new_columns[:8]) + ", ..." * (len(self.new_columns) > 8)
            notes.append(
                f"The sheet has no header. From column {xl_col_to_name(self.width)} on, the new "
                f"columns are {names}."
            )
        for part in self.parts.linked(self.sheet, "table").values():
            self._grow_excel_table(self.parts.edit(part))
        return notes

    def _grow_excel_table(self, table: Any) -> None:
        """What Excel calls a table: a range with named columns, which is sorted as one."""
        before = Area.of(table.get("ref"))
        after = self.growth.of_filter(before)
        columns = table.find("{*}tableColumns")
        if table.get("tableType") or table.get("headerRowCount") == "0":
            return
        if table.get("totalsRowCount", "0") != "0":
            after = after._replace(bottom=before.bottom)
        table.set("ref", str(after))
        for auto_filter in table.iterfind("{*}autoFilter"):
            area = Area.of(auto_filter.get("ref"))
            bottom = area.bottom + after.bottom - before.bottom
            auto_filter.set("ref", str(area._replace(bottom=bottom, right=after.right)))
        first_id = 1 + max(int(column.get("id")) for column in columns)
        for number, name in enumerate(self.new_columns[: after.right - before.right], first_id):
            etree.SubElement(columns, columns[0].tag, {"id": str(number), "name": escaped(name)})
        columns.set("count", str(len(columns)))

    def _recalculate_on_opening(self) -> None:
        """Formulas may count the labels. The calculation order may name a cell that changed."""
        self.parts.drop("calcChain")
        for settings in self.parts.edit(WORKBOOK).iterfind("{*}calcPr"):
            settings.set("fullCalcOnLoad", "1")

    def _copy_parts(self, target: zipfile.ZipFile, editor: SheetEditor) -> None:
        source = self.parts.archive
        edited = self.parts.edited
        for name in dict.fromkeys(source.namelist()):
            if name in self.parts.dropped or name.endswith("/"):
                continue
            with source.open(name) as content, target.open(name, "w") as copy:
                if name == self.sheet:
                    editor.rewrite(content, copy)
                elif name in edited:
                    copy.write(etree.tostring(edited[name], encoding="UTF-8", standalone=True))
                else:
                    shutil.copyfileobj(content, copy)


def _is_touched(area: Area, changed: set[tuple[int, int]]) -> bool:
    rows = range(area.top, area.bottom + 1)
    return area.left == area.right and any((row, area.left) in changed for row in rows)
