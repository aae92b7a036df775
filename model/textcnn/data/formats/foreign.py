"""Forms that are not read. Each gets a message that says what the file looks like."""

import re

from textcnn.errors import DataError

_UNPACK = "Unpack it, and name the file or folder inside."
_EXPORT = "Export its rows as CSV or xlsx."
_COPY = "Copy its rows into a spreadsheet."

# The first bytes of a file, what it then is, and what to do.
_SIGNATURES = (
    (rb"Rar!\x1a|7z\xbc\xaf|(?s:.{257})ustar[\0 ]", "a RAR, 7z or tar archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18", "a Zstandard or LZ4 archive", _UNPACK),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ", "an archive inside an archive", _UNPACK),
    (rb"%PDF-\d", "a PDF document", _COPY),
    (rb"\{\\rtf", "an RTF document", _COPY),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", "Name a file of text."),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _EXPORT),
    (rb"ARROW1\0|FEA1|\xff{4}", "an Arrow or Feather file", "Save it as Parquet."),
    (
        rb"\x80[\x02-\x05]",
        "a Python pickle, which is never opened because it can run code",
        _EXPORT,
    ),
    (rb"\x93NUMPY|\x89HDF", "a NumPy or HDF5 file", _EXPORT),
    (rb"Obj\x01|ORC[\0-\x1f]", "an Avro or ORC file", "Save it as Parquet."),
    (rb"\$FL[23]@|<stata_dta>", "an SPSS or Stata file", _EXPORT),
    (rb'(?s:.{8})\{"__metadata__"', "a model file", "Name the file of rows in its place."),
)
# The same for the start of a file's text.
_OPENINGS = (
    (r"MIME-Version:(?s:.*)multipart/related", "a web archive (MHTML)", "Save it as xlsx."),
    (r"<\?xml\b|<([\w:.-]+)[^<>\n]*>\s*\n\s*<(?!/)\w", "XML", _EXPORT),
    (r"(%.*\n|\s*\n)*@(relation|RELATION)\s", "Weka's ARFF", _EXPORT),
    (
        r"(-- .*\n)*-- (MySQL|MariaDB|PostgreSQL).* dump|CREATE TABLE (?s:.*)\nINSERT ",
        "SQL",
        _EXPORT,
    ),
    (r"(.*\n){1,5} *\|? *:?-{3,}:? *(\| *:?-{3,}:? *)+\|? *\n", "a Markdown table", _COPY),
    (
        r"\[?\s*(\{'[^'\n]*': |\(['\"].*['\"]\s*,\s*['\"\d])",
        "Python values, printed",
        "Write it with json.dump, or as CSV.",
    ),
)
_ZIP_MEMBERS = (
    ("word/document.xml", "a Word document", _COPY),
    ("ppt/presentation.xml", "a PowerPoint file", _COPY),
    ("Index/Document.iwa", "a Numbers file", _EXPORT),
)


def refuse_foreign_bytes(start: bytes, name: str) -> None:
    for signature, form, remedy in _SIGNATURES:
        if re.match(signature, start):
            raise _refusal(name, form, remedy)


def refuse_foreign_text(start: str, name: str) -> None:
    for opening, form, remedy in _OPENINGS:
        if re.match(opening, start[:2_000]):
            raise _refusal(name, form, remedy)


def foreign_zip(members: list[str], name: str) -> DataError:
    for member, form, remedy in _ZIP_MEMBERS:
        if member in members:
            return _refusal(name, form, remedy)
    return _refusal(name, f"a ZIP archive of {len(members)} files", _UNPACK)


def _refusal(name: str, form: str, remedy: str) -> DataError:
    return DataError(f"{name} looks like {form}. textcnn does not read that. {remedy}")
