"""The kinds of file that we write. A command replaces only a file of the kind that it writes."""

import enum
import re
import zipfile
from contextlib import suppress
from pathlib import Path


class FileKind(enum.Enum):
    MODEL = "a textcnn model"
    TABLE = "a table"
    REVIEW = "a review workbook"
    TRAFFIC_LOG = "a traffic log"
    REPORT = "an HTML report"
    PARAMS = "a params file"
    PIPELINE = "a compiled pipeline"
    ONNX = "an ONNX model"
    TORCHSCRIPT = "a TorchScript model"
    VOCABULARY = "an export's vocabulary"
    TORCHSERVE_ARCHIVE = "a TorchServe archive"
    TORCHSERVE_CONFIG = "a TorchServe configuration"


# A file of a traffic log belongs to one writer, and is named for when it was opened.
LOG_SEGMENT = re.compile(r"traffic-\d{8}T\d{6}-[0-9a-f]{12}\.jsonl")
_SECTION = rb"(data|prepare|train|export|evaluate|gate|deploy|drift)"
# What each kind starts with. The first that fits counts.
_STARTS = {
    FileKind.MODEL: rb'(?s:.{8})\{"__metadata__":\{"textcnn":',
    FileKind.ONNX: rb"\x08(?s:.)\x12\x07pytorch",
    FileKind.TRAFFIC_LOG: rb'\{"format":\d+,"time":',
    FileKind.VOCABULARY: rb'\{\s*"model_version": "\w+",\s*"labels"',
    FileKind.PIPELINE: rb"# PIPELINE DEFINITION",
    FileKind.TORCHSERVE_CONFIG: rb"(?s:.*)^inference_address=",
    FileKind.PARAMS: rb"(\s*#.*\n|\s*\n|---\n)*" + _SECTION + rb":\s+(#.*\s+)*\{?\w+:",
}
_ZIP_MEMBERS = {
    FileKind.TORCHSERVE_ARCHIVE: "MAR-INF/MANIFEST.json",
    FileKind.TORCHSCRIPT: "/constants.pkl",
    FileKind.TABLE: "xl/workbook.xml",
}
_REVIEW_SHEETS = [b"review", b"guide"], [b"review", b"guide", b"also drawn"]
_JSON_RECORDS = rb"(\xef\xbb\xbf)?\s*(\[\s*[\[\]{]|\{.*\}\s*\n\s*\{)"  # an array, or lines
_ENDINGS = {
    FileKind.TABLE: (".csv", ".tsv", ".json", ".jsonl", ".parquet"),
    FileKind.MODEL: (".textcnn",),  # A damaged model is replaced by training again.
}


def kind_of(path: Path) -> FileKind | None:
    """The kind of an existing file, by its content first. None if it is no kind of ours."""
    with path.open("rb") as file:
        start = file.read(20_000)
    if start.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return _kind_of_zip(archive)
    for kind, pattern in _STARTS.items():
        if re.match(pattern, start, re.MULTILINE):
            return kind
    # Exported tables are HTML too. Only our pages have a policy that forbids them any request.
    if re.match(
        rb"(?is)\s*<(!doctype|html).*Content-Security-Policy.{0,20}default-src 'none'", start
    ):
        return FileKind.REPORT
    if path.suffix.lower() == ".json" and not re.match(_JSON_RECORDS, start):
        return None
    return next((kind for kind, ends in _ENDINGS.items() if path.suffix.lower() in ends), None)


def _kind_of_zip(archive: zipfile.ZipFile) -> FileKind | None:
    names = archive.namelist()
    for kind, member in _ZIP_MEMBERS.items():
        if not any(name.endswith(member) for name in names):
            continue
        if kind is FileKind.TABLE and member in names:
            with archive.open(member) as workbook:
                sheets = re.findall(rb'<sheet [^>]*?name="([^"]*)"', workbook.read(100_000))
            return FileKind.REVIEW if sheets in _REVIEW_SHEETS else kind
        return kind
    return None
