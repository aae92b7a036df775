"""The tables of an HTML page. Office systems export such pages, and name them .xls."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.sheets import MarkupCell, Sheet, lay_out, table_from_sheets, whole_number
from textcnn.data.table import Row, SheetOrigin, Source, Table
from textcnn.errors import DataError

_PAGE_START = re.compile(r"(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|meta|style)\b", re.I)
_TABLE_START = re.compile(r"<table\b.*?<t[rdh]\b", re.IGNORECASE | re.DOTALL)
_LINE_BREAK = "\u2028"  # stands for <br> while the source's own line breaks become spaces


def is_html(start: str) -> bool:
    """Whether this is a page or a table, rather than lines of text that have some tags."""
    return bool(_PAGE_START.match(start) or (start.startswith("<") and _TABLE_START.search(start)))


def read_html(file: TextFile, source: Source) -> Table:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, no_network=True)
    page = etree.fromstring(file.whole("an HTML page").encode(), parser)
    if fatal := [entry for entry in parser.error_log if entry.level_name == "FATAL"]:
        raise DataError(
            f"Cannot read the HTML at line {fatal[0].line} of {source.name}: "
            f"{fatal[0].message.strip()}. Open it in Excel and save it as xlsx."
        )
    tables = [] if page is None else list(page.iter("table"))
    if not tables:
        raise DataError(
            f"{source.name} looks like a web page, and it has no table. If Excel saved it as a "
            "web page, open it there and save it as xlsx."
        )
    etree.strip_elements(page, "script", "style", with_tail=False)
    for element in page.iter("br", "p", "div", "li"):
        element.tail = _LINE_BREAK + (element.tail or "")
    sheets = [
        Sheet(str(number), functools.partial(_rows, table, source.name))
        for number, table in enumerate(tables, 1)
    ]
    name, chosen = table_from_sheets(sheets, source, "table")
    chosen.origin = SheetOrigin(file.path, name)
    return chosen


def _rows(table: Any, name: str) -> list[Row]:
    rows = (row for row in table.iter("tr") if next(row.iterancestors("table")) is table)
    return lay_out(enumerate(map(_cells, rows), 1), name)


def _cells(row: Any) -> Iterator[MarkupCell]:
    for cell in row.iterchildren("td", "th"):
        lines = "".join(cell.itertext()).replace("\xa0", " ").split(_LINE_BREAK)
        joined = (" ".join(filter(None, map(str.strip, line.split("\n")))) for line in lines)
        across, down = (whole_number(cell.get(span), 1) for span in ("colspan", "rowspan"))
        yield MarkupCell("\n".join(joined).strip(), across, down)
