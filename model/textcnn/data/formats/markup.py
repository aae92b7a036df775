"""The tables of an HTML page, and Excel 2003's XML. Office systems export both, named .xls."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from lxml import etree

from textcnn.data.formats.file import DataFile
from textcnn.data.formats.workbook import check_sheet_size, sheet_table
from textcnn.data.table import Part, Row, Table, as_shown
from textcnn.errors import DataError

_PAGE_START = re.compile(r"(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|meta|style)\b", re.I)
_TABLE_START = re.compile(r"<table\b.*?<t[rdh]\b", re.IGNORECASE | re.DOTALL)
_LINE_BREAK = "\u2028"  # stands for <br> while the source's own line breaks become spaces
_EXCEL = "urn:schemas-microsoft-com:office:spreadsheet"


class _Cell(NamedTuple):
    value: Any
    across: int = 1
    down: int = 1
    column: int | None = None  # from 0, if the cell states its place


def is_html(start: str) -> bool:
    """Whether this is a page or a table, rather than lines of text that have some tags."""
    return bool(_PAGE_START.match(start) or (start.startswith("<") and _TABLE_START.search(start)))


def read_html(file: DataFile) -> list[Part]:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, no_network=True)
    page = etree.fromstring(file.whole("an HTML page").encode(), parser)
    if fatal := [entry for entry in parser.error_log if entry.level_name == "FATAL"]:
        raise DataError(
            f"Cannot read the HTML at line {fatal[0].line} of {file.name}: "
            f"{fatal[0].message.strip()}. Open it in Excel and save it as xlsx."
        )
    tables = [] if page is None else list(page.iter("table"))
    if not tables:
        raise DataError(
            f"{file.name} looks like a web page, and it has no table. If Excel saved it as a "
            "web page, open it there and save it as xlsx."
        )
    etree.strip_elements(page, "script", "style", with_tail=False)
    for element in page.iter("br", "p", "div", "li"):
        element.tail = _LINE_BREAK + (element.tail or "")
    return [
        Part(str(number), partial(_laid_out, _html_rows(table), file, str(number)))
        for number, table in enumerate(tables, 1)
    ]


def _html_rows(table: Any) -> Iterator[tuple[int, Iterator[_Cell]]]:
    rows = (row for row in table.iter("tr") if next(row.iterancestors("table")) is table)
    return enumerate((map(_html_cell, row.iterchildren("td", "th")) for row in rows), 1)


def _html_cell(cell: Any) -> _Cell:
    lines = "".join(cell.itertext()).replace("\xa0", " ").split(_LINE_BREAK)
    joined = (" ".join(filter(None, map(str.strip, line.split("\n")))) for line in lines)
    spans = (_whole_number(cell.get(span), 1) for span in ("colspan", "rowspan"))
    return _Cell("\n".join(joined).strip(), *spans)


def is_xml_workbook(start: str) -> bool:
    return start.startswith("<") and _EXCEL in start and "Workbook " in start.replace("\n", " ")


def read_xml_workbook(file: DataFile) -> list[Part]:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        book = etree.fromstring(file.whole("a workbook").strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise DataError(
            f"{file.name} looks like an Excel 2003 XML workbook, but is damaged ({error.msg}). "
            "Export it again, or open it in Excel and save it as xlsx."
        ) from error
    parts = []
    for number, sheet in enumerate(book.iterfind("{*}Worksheet"), 1):
        name = _attribute(sheet, "Name") or str(number)
        is_hidden = "Hidden" in (sheet.findtext("{*}WorksheetOptions/{*}Visible") or "")
        parts.append(Part(name, partial(_laid_out, _xml_rows(sheet), file, name), not is_hidden))
    return parts


def _attribute(element: Any, name: str) -> Any:
    return element.get(f"{{{_EXCEL}}}{name}", element.get(name))


def _xml_rows(sheet: Any) -> Iterator[tuple[int, Iterator[_Cell]]]:
    number = 0
    for row in sheet.iterfind("{*}Table/{*}Row"):
        number = _whole_number(_attribute(row, "Index"), number + 1)
        yield number, map(_xml_cell, row.iterfind("{*}Cell"))
        number += _whole_number(_attribute(row, "Span"), 0)


def _xml_cell(cell: Any) -> _Cell:
    across, down, index = (
        _whole_number(_attribute(cell, name), 0) for name in ("MergeAcross", "MergeDown", "Index")
    )
    return _Cell(
        _xml_value(cell.find("{*}Data")), across + 1, down + 1, index - 1 if index else None
    )


def _xml_value(data: Any) -> Any:
    if data is None:
        return ""
    text = "".join(data.itertext())
    kind = _attribute(data, "Type")
    with suppress(ValueError):  # Exporters also call a text a Number.
        if kind == "Number":
            return int(text) if text.strip().isdigit() else as_shown(float(text))
        if kind == "DateTime":
            return dt.datetime.fromisoformat(text)
    return as_shown(text.strip() == "1") if kind == "Boolean" else text


def _laid_out(rows: Iterable[tuple[int, Iterable[_Cell]]], file: DataFile, sheet: str) -> Table:
    """Put the cells of numbered rows in their columns. A cell merged down belongs to each row."""
    grid: list[Row] = []
    covered: dict[int, tuple[int, Any]] = {}  # column: the last row that is covered, and by what
    width = 0
    for number, cells in rows:
        covered = {column: cover for column, cover in covered.items() if cover[0] >= number}
        values = {column: value for column, (_, value) in covered.items()}
        has_own_value = False
        column = 0
        for cell in cells:
            column = column if cell.column is None else cell.column
            while column in values:
                column += 1
            width = max(width, column + cell.across)
            check_sheet_size(number, width, file.name)
            values[column] = cell.value
            has_own_value |= cell.value != ""
            if cell.down > 1:
                cover = number + cell.down - 1, cell.value if cell.across == 1 else ""
                covered |= dict.fromkeys(range(column, column + cell.across), cover)
            column += cell.across
        if has_own_value:
            grid.append(Row(number, [values.get(at, "") for at in range(max(values) + 1)]))
    used = max((len(row.cells) for row in grid), default=0)
    return sheet_table([Row(n, x + [""] * (used - len(x))) for n, x in grid], file, sheet)


def _whole_number(attribute: str | None, default: int) -> int:
    """An attribute such as `rowspan`. As in a browser, one that makes no sense is ignored."""
    digits = (attribute or "").strip()
    return max(int(digits[:12]), default) if digits.isascii() and digits.isdigit() else default
