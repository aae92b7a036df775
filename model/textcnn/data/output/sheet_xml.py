"""Setting cells in the XML of one worksheet, a row at a time, and leaving all else as it is.

A library that loads a workbook and saves it again drops what it does not know: the stored results
of formulas, charts and more. So the cells are edited where they lie.
"""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from textcnn.data.output.excel_limits import check_cell
from textcnn.data.table import SheetBoolean, cell_text

Element = Any
Edit = tuple[int, Mapping[int, Any]]  # a row's number, and the new value for some of its columns
_NEW_COLUMN_WIDTH = 14  # characters
_XML = "http://www.w3.org/XML/1998/namespace"
# What XML cannot hold, and what would be mistaken for the escape that stands for it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Area(NamedTuple):
    """A range such as A1:C9. Rows count from 1 and columns from 0, and both ends are inside."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, reference: str) -> "Area":
        reference = re.sub(r"^([A-Z]+):([A-Z]+)$", r"\g<1>1:\g<2>1048576", reference.upper())
        reference = re.sub(r"^(\d+):(\d+)$", r"A\1:XFD\2", reference)  # whole columns, or rows
        corners = [xl_cell_to_rowcol(corner) for corner in reference.split(":")]
        return cls(corners[0][0] + 1, corners[0][1], corners[-1][0] + 1, corners[-1][1])

    def __str__(self) -> str:
        return f"{xl_col_to_name(self.left)}{self.top}:{xl_col_to_name(self.right)}{self.bottom}"


@dataclass
class Survey:
    """How far a sheet's values and formulas reach, and which cells are merged."""

    rows: int = 0
    columns: int = 0
    merged: list[Area] = field(default_factory=list)

    @classmethod
    def of(cls, sheet: IO[bytes]) -> "Survey":
        survey = cls()
        number = 0
        for _, element in _parse(sheet, ("end",), "row", "mergeCell"):
            if element.tag.endswith("mergeCell"):
                survey.merged.append(Area.of(element.get("ref")))
                continue
            number = int(element.get("r", number + 1))
            if used := [column for column, cell in _cells(element).items() if len(cell)]:
                survey.rows = number
                survey.columns = max(survey.columns, max(used) + 1)
            element.getparent().remove(element)
        return survey


@dataclass(frozen=True)
class Growth:
    """How the table on a sheet grows: from `before` to `after`."""

    header_row: int | None
    before: Area
    after: Area

    def of_filter(self, area: Area) -> Area:
        """A filter has to take in the new cells, or sorting would part rows from their answers."""
        if area.top != self.header_row:
            return area
        bottom = self.after.bottom if area.bottom >= self.before.bottom else area.bottom
        right = self.after.right if area.right >= self.before.right else area.right
        return area._replace(bottom=max(bottom, area.bottom), right=max(right, area.right))


class SheetEditor:
    """`unmerged` are cells that were merged down, and have to be parted because one changes."""

    def __init__(self, edits: Iterable[Edit], growth: Growth, unmerged: list[Area]) -> None:
        self.formulas_lost = 0
        self._edits = iter(edits)
        self._growth = growth
        self._unmerged = unmerged
        self._merged_cells: dict[Area, Element] = {}
        self._lost_shared_formulas: set[str] = set()
        self._namespace = ""

    def rewrite(self, source: IO[bytes], target: IO[bytes]) -> None:
        events = _parse(source, ("start", "end"), "worksheet", "sheetData", "row")
        (_, root) = next(events)
        (_, data) = next(events)
        self._namespace = data.tag.removesuffix("sheetData")
        with etree.xmlfile(target, encoding="utf-8") as writer:
            writer.write_declaration(standalone=True)
            # Unless it is told, this writer gives xml:space a prefix of its own, which XML forbids.
            with writer.element(root.tag, root.attrib, root.nsmap | {"xml": _XML}):
                self._show_new_columns(data)
                writer.write(*self._adjusted(root[: root.index(data)]))
                with writer.element(data.tag):
                    rows = (
                        node
                        for event, node in events
                        if event == "end" and node.getparent() is data
                    )
                    for row in self._edited(rows):
                        writer.write(row)
                writer.write(*self._adjusted(root[root.index(data) + 1 :]))

    def _adjusted(self, parts: list[Element]) -> Iterator[Element]:
        for part in parts:
            name = etree.QName(part).localname
            if name == "dimension":
                area = Area.of(part.get("ref", "A1"))
                after = self._growth.after
                corner = max(area.bottom, after.bottom), max(area.right, after.right)
                part.set("ref", str(Area(area.top, area.left, *corner)))
            elif name == "autoFilter" and part.get("ref"):
                part.set("ref", str(self._growth.of_filter(Area.of(part.get("ref")))))
            elif name == "mergeCells" and self._unmerged:
                part[:] = [
                    cells for cells in part if Area.of(cells.get("ref")) not in self._unmerged
                ]
                part.set("count", str(len(part)))
            if name != "mergeCells" or len(part):
                yield part

    def _show_new_columns(self, data: Element) -> None:
        """They get a width of their own, since a sheet can hide its unused columns in many ways."""
        first = self._growth.before.right + 2  # These count from 1.
        last = self._growth.after.right + 1
        if first > last:
            return
        if not (lists := data.getparent().findall("{*}cols")):
            data.addprevious(self._element("cols"))
            lists = [data.getprevious()]
        shown = {"min": str(first), "max": str(last), "width": str(_NEW_COLUMN_WIDTH)}
        runs = [self._element("col", shown | {"customWidth": "1"})]
        for run in (run for listed in lists for run in listed):
            low, high = int(run.get("min")), int(run.get("max"))
            for start, end in ((low, min(high, first - 1)), (max(low, last + 1), high)):
                if start <= end:
                    runs.append(copy.deepcopy(run))
                    runs[-1].attrib.update({"min": str(start), "max": str(end)})
        lists[0][:] = sorted(runs, key=lambda run: int(run.get("min")))
        for extra in lists[1:]:
            data.getparent().remove(extra)

    def _edited(self, rows: Iterable[Element]) -> Iterator[Element]:
        """The sheet's rows, with new ones wherever an edit names a row that it does not have."""
        edit = next(self._edits, None)
        number = 0
        for row in rows:
            number = int(row.get("r", number + 1))
            while edit and edit[0] < number:
                yield self._edit(self._element("row"), *edit)
                edit = next(self._edits, None)
            values: Mapping[int, Any] = {}
            if edit and edit[0] == number:
                values = edit[1]
                edit = next(self._edits, None)
            yield self._edit(row, number, values)
            row.getparent().remove(row)
        while edit:
            yield self._edit(self._element("row"), *edit)
            edit = next(self._edits, None)

    def _edit(self, row: Element, number: int, values: Mapping[int, Any]) -> Element:
        cells = _cells(row)
        for area in self._unmerged:
            if number == area.top and area.left in cells:
                self._merged_cells[area] = value = copy.deepcopy(cells[area.left])
                etree.strip_elements(value, "{*}f")
            elif area.top < number <= area.bottom and area in self._merged_cells:
                if any(map(len, cells.values())):
                    cells[area.left] = copy.deepcopy(self._merged_cells[area])
        last_heading = cells.get(self._growth.before.right)
        for column, value in values.items():
            old = cells.get(column)
            self._drop_formula(old)
            model = last_heading if number == self._growth.header_row else old
            cells[column] = self._cell(value, number, None if model is None else model.get("s"))
        for formula in row.findall("{*}c/{*}f") if self._lost_shared_formulas else ():
            if formula.get("si") in self._lost_shared_formulas:
                self._drop_formula(formula.getparent())
        for column, cell in cells.items():
            cell.set("r", f"{xl_col_to_name(column)}{number}")
        row[:] = [*(cells[column] for column in sorted(cells)), *row.findall("{*}extLst")]
        row.set("r", str(number))
        row.attrib.pop("spans", None)
        if values and number > self._growth.before.bottom:  # An unused row may have been hidden.
            row.attrib.pop("hidden", None)
        return row

    def _drop_formula(self, cell: Element | None) -> None:
        if cell is None or (formula := cell.find("{*}f")) is None:
            return
        if formula.get("t") == "shared" and formula.text:  # The cells below refer to this one.
            self._lost_shared_formulas.add(formula.get("si"))
        cell.remove(formula)
        self.formulas_lost += 1

    def _cell(self, value: Any, number: int, style: str | None) -> Element:
        cell = self._element("c", {"r": ""} | ({"s": style} if style else {}))
        if isinstance(value, SheetBoolean):
            cell.set("t", "b")
            self._element("v", parent=cell).text = str(int(value == "TRUE"))
        elif type(value) in (int, float):
            self._element("v", parent=cell).text = repr(value)
        elif text := cell_text(value):
            check_cell(text, number)
            cell.set("t", "inlineStr")
            spaces = {f"{{{_XML}}}space": "preserve"}
            self._element("t", spaces, self._element("is", parent=cell)).text = escaped(text)
        return cell

    def _element(
        self, name: str, attributes: dict[str, str] | None = None, parent: Element = None
    ) -> Element:
        if parent is not None:
            return etree.SubElement(parent, self._namespace + name, attributes)
        default: Any = {None: self._namespace.strip("{}")} if self._namespace else None
        return etree.Element(self._namespace + name, attributes, default)


def escaped(text: str) -> str:
    text = text.encode("utf-8", "replace").decode()
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _parse(sheet: IO[bytes], events: tuple[str, ...], *names: str) -> Iterator[tuple[str, Element]]:
    tags = [f"{{*}}{name}" for name in names]
    yield from etree.iterparse(
        sheet, events, tag=tags, resolve_entities=False, remove_comments=True
    )


def _cells(row: Element) -> dict[int, Element]:
    """A row's cells by column. A cell that does not state its place follows the one before."""
    cells = {}
    column = -1
    for cell in row.iterchildren("{*}c"):
        column = xl_cell_to_rowcol(cell.get("r").upper())[1] if cell.get("r") else column + 1
        cells[column] = cell
    return cells
