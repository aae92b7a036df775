"""The first half of a plan: the container, encoding, separator, sheet and header."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from textcnn.base.files import IN_USE
from textcnn.data.formats.containers import ADAPTERS, container_of
from textcnn.data.formats.delimited import read_delimited
from textcnn.data.formats.file import DataFile
from textcnn.data.plan import Layout
from textcnn.data.planning.body import under_header
from textcnn.data.planning.header import find_header
from textcnn.data.planning.separator import choose_dialect
from textcnn.data.planning.sheets import choose_part
from textcnn.data.source import Source
from textcnn.data.table import Table
from textcnn.data.unpacking import on_disk
from textcnn.errors import DataError


@contextmanager
def open_rows(source: Source, *, need_label: bool = True) -> Iterator[tuple[Layout, Table]]:
    """A table whose columns the caller chooses."""
    with ExitStack() as stack:
        try:
            laid_out = _plan_layout(on_disk(source, stack), source, need_label=need_label)
        except PermissionError as error:
            raise DataError(f"Cannot read {source.name}: {error.strerror}. {IN_USE}") from error
        except OSError as error:
            raise DataError(f"Cannot read {source.name}: {error.strerror or error}.") from error
        yield laid_out


def _plan_layout(path: Path, source: Source, *, need_label: bool) -> tuple[Layout, Table]:
    """`path` holds the content of `source`. Where no label is needed, it may be plain lines."""
    if source.no_header and source.header_row:
        raise DataError("--no-header and --header-row contradict each other. Give one of them.")
    file = DataFile(path, source)
    container = container_of(file)
    dialect = choose_dialect(file, need_label=need_label) if container == "csv" else None
    if container == "csv" and not dialect:
        container = "lines"
    found = read_delimited(file, dialect) if dialect else ADAPTERS[container].read(file)
    sheet = None
    has_parts = not isinstance(found, Table)
    if not isinstance(found, Table):
        sheet, found = choose_part(found, source, need_label=need_label)
    encoding = file.encoding if ADAPTERS[container].is_text else None
    is_lines = container in ("lines", "fasttext", "folder")
    applies = {
        "encoding": encoding or container == "folder",
        "separator": dialect,
        "sheet": has_parts,
        "header_row": not found.columns or (is_lines and source.lacks_header),
        "no_header": not found.columns or is_lines,
    }
    unused = [name for name, does in applies.items() if not does]
    source.refuse_options(
        unused, f"it does not apply to {source.name}, which is read as {container}"
    )
    table = found if found.columns else under_header(found, find_header(found, source), source)
    separator = dialect.separator if dialect else None
    return Layout(container, encoding, separator, sheet, table.header_row), table
