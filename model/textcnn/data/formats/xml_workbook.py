"""Excel 2003's XML workbooks, which are often named .xls."""

import datetime as dt
import functools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lxml import etree

from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.sheets import MarkupCell, Sheet, lay_out, table_from_sheets, whole_number
from textcnn.data.table import Row, SheetOrigin, Source, Table, as_shown
from textcnn.errors import DataError

_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"


def is_xml_workbook(start: str) -> bool:
    return start.startswith("<") and _NAMESPACE in start and "Workbook " in start.replace("\n", " ")


def read_xml_workbook(file: TextFile, source: Source) -> Table:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        book = etree.fromstring(file.whole("a workbook").strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise DataError(
            f"{source.name} looks like an Excel 2003 XML workbook, but is damaged ({error.msg}). "
            "Export it again, or open it in Excel and save it as xlsx."
        ) from error
    sheets = [
        Sheet(
            _attribute(sheet, "Name") or str(number),
            functools.partial(_rows, sheet, source.name),
            "Hidden" not in (sheet.findtext("{*}WorksheetOptions/{*}Visible") or ""),
        )
        for number, sheet in enumerate(book.iterfind("{*}Worksheet"), 1)
    ]
    name, table = table_from_sheets(sheets, source)
    table.origin = SheetOrigin(file.path, name)
    return table


def _attribute(element: Any, name: str) -> str | None:
    value: str | None = element.get(f"{{{_NAMESPACE}}}{name}", element.get(name))
    return value


def _rows(sheet: Any, name: str) -> list[Row]:
    def numbered() -> Iterator[tuple[int, Iterator[MarkupCell]]]:
        number = 0
        for row in sheet.iterfind("{*}Table/{*}Row"):
            number = whole_number(_attribute(row, "Index"), number + 1)
            yield number, map(_cell, row.iterfind("{*}Cell"))
            number += whole_number(_attribute(row, "Span"), 0)

    return lay_out(numbered(), name)


def _cell(cell: Any) -> MarkupCell:
    across, down, index = (
        whole_number(_attribute(cell, name), 0) for name in ("MergeAcross", "MergeDown", "Index")
    )
    return MarkupCell(
        _value(cell.find("{*}Data")), across + 1, down + 1, index - 1 if index else None
    )


def _value(data: Any) -> Any:
    if data is None:
        return ""
    text, kind = "".join(data.itertext()), _attribute(data, "Type")
    with suppress(ValueError):  # Exporters also call a text a Number.
        if kind == "Number":
            return int(text) if text.strip().isdigit() else as_shown(float(text))
        if kind == "DateTime":
            return dt.datetime.fromisoformat(text)
    return as_shown(text.strip() == "1") if kind == "Boolean" else text
