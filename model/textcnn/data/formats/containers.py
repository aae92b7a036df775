"""The containers that are read. A new one gets an adapter, and a line in `ADAPTERS`."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textcnn.data.column_names import names_a_column
from textcnn.data.formats import documents, lines, markup, rasa
from textcnn.data.formats.file import DataFile
from textcnn.data.formats.folders import read_folder
from textcnn.data.formats.foreign import refuse_foreign_bytes, refuse_foreign_text
from textcnn.data.formats.parquet import read_parquet
from textcnn.data.formats.workbook import read_workbook
from textcnn.data.table import Part, Table
from textcnn.errors import DataError

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Adapter(NamedTuple):
    fits: Callable[[DataFile], bool]
    read: Callable[[DataFile], Table | Sequence[Part]]
    is_text: bool = True


ADAPTERS = {  # The first that fits is taken.
    "folder": Adapter(lambda x: x.path.is_dir(), read_folder, False),
    "workbook": Adapter(lambda x: x.first_bytes.startswith(WORKBOOK_STARTS), read_workbook, False),
    "parquet": Adapter(lambda x: x.first_bytes.startswith(b"PAR1"), read_parquet, False),
    "html": Adapter(lambda x: markup.is_html(x.start), markup.read_html),
    "excel-xml": Adapter(lambda x: markup.is_xml_workbook(x.start), markup.read_xml_workbook),
    "rasa-markdown": Adapter(lambda x: rasa.is_markdown(x.start), rasa.read_markdown),
    "yaml": Adapter(lambda x: documents.is_yaml(x.start, x.path.suffix), documents.read_yaml),
    "json": Adapter(lambda x: documents.is_json(x.start, x.path.suffix), documents.read_json),
    "fasttext": Adapter(lambda x: lines.is_fasttext(x.start), lines.read_fasttext),
    "csv": Adapter(lambda _: True, lines.read_plain),  # With a separator, see `read_delimited`.
    "lines": Adapter(lambda _: True, lines.read_plain),
}


def container_of(file: DataFile) -> str:
    if (stated := file.source.container) is not None:
        if stated not in ADAPTERS or (stated == "folder") != file.path.is_dir():
            choices = "folder" if file.path.is_dir() else ", ".join(list(ADAPTERS)[1:])
            raise DataError(f"{file.name} cannot be read as '{stated}'. --container has {choices}.")
        return stated
    if file.path.is_file():
        refuse_foreign_bytes(file.first_bytes, file.name)
    container = next(name for name, adapter in ADAPTERS.items() if adapter.fits(file))
    if ADAPTERS[container].is_text and _starts_with_a_header(file):
        return "csv"  # whatever its texts look like
    if container in ("json", "csv"):  # Their tests are loose.
        refuse_foreign_text(file.start, file.name)
    return container


def _starts_with_a_header(file: DataFile) -> bool:
    line = file.start.partition("\n")[0]
    if re.search(r"^[\[{<#-]|__label__|:\s*$|^\w+: ", line):  # as the other containers begin
        return False
    names = [name.strip('"') for name in re.split("[,;\t]", line)]
    return any(names_a_column(name, file.source, whole=len(names) == 1) for name in names)
