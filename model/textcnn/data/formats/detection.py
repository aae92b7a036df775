"""Telling a file's form from its content. A new form gets a module here, and a line below."""

from pathlib import Path

from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.delimited import read_delimited
from textcnn.data.formats.folders import read_folder
from textcnn.data.formats.foreign import refuse_foreign_bytes, refuse_foreign_text
from textcnn.data.formats.html_tables import is_html, read_html
from textcnn.data.formats.lines import is_fasttext, read_fasttext, read_plain
from textcnn.data.formats.parquet import read_parquet
from textcnn.data.formats.rasa import is_rasa_markdown, read_rasa_markdown
from textcnn.data.formats.records import is_json, read_json
from textcnn.data.formats.workbook import read_workbook
from textcnn.data.formats.xml_workbook import is_xml_workbook, read_xml_workbook
from textcnn.data.formats.yaml_records import is_yaml, read_yaml
from textcnn.data.table import Source, Table


def read_any_form(path: Path, source: Source, *, need_label: bool) -> Table:
    """`path` holds the content of `source`. Where no label is needed, plain lines are a form."""
    if path.is_dir():
        return read_folder(path, source)
    with path.open("rb") as binary:
        first_bytes = binary.read(512)
    if first_bytes.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, source)
    if first_bytes.startswith(b"PAR1"):
        return read_parquet(path, source.name)
    refuse_foreign_bytes(first_bytes, source.name)

    file, ending = TextFile(path, source.name), path.suffix.lower()
    start = file.start()
    if is_html(start):
        return read_html(file, source)
    if is_xml_workbook(start):
        return read_xml_workbook(file, source)
    if is_rasa_markdown(start):
        return read_rasa_markdown(file)
    if is_yaml(start, ending):
        return read_yaml(file, source)
    refuse_foreign_text(start, source.name)
    if is_json(start, ending):
        return read_json(file, source)
    if is_fasttext(start, source):
        return read_fasttext(file)
    maybe_plain = not need_label and not source.text and ending not in (".csv", ".tsv")
    return read_delimited(file, source, maybe_plain=maybe_plain) or read_plain(file)
