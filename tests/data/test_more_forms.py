"""Forms beyond CSV, JSON and xlsx, as published data sets and office systems have them."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import tempfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.samples import RECORDS, ROWS, delimited, json_lines, pairs, saved, workbook
from textcnn.base import limits
from textcnn.data.dataset import read_dataset
from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.errors import DataError

CLEAN = delimited([("text", "label"), *ROWS]).encode()
BY_CLASS = {name: [text for text, label in ROWS if label == name] for name in ("物流", "质量")}


def joined(separator, rows):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def html_rows(rows):
    return "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)


def xml_workbook(rows, declaration='<?xml version="1.0"?>'):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return (
        f'{declaration}\n<Workbook xmlns="{space}" xmlns:ss="{space}">'
        f'<Worksheet ss:Name="明细"><Table>{rows}</Table></Worksheet></Workbook>'
    )


def xml_rows(rows):
    cell = '<Cell><Data ss:Type="String">{}</Data></Cell>'.format
    return "".join(f"<Row>{''.join(map(cell, row))}</Row>" for row in rows)


TITLED = [("反馈内容", "分类"), *ROWS]
RASA = "".join(
    f"- intent: {label}\n  examples: |\n" + "".join(f"    - {text}\n" for text in texts)
    for label, texts in BY_CLASS.items()
)
FORMS = {
    "gzip": gzip.compress(CLEAN),
    "gzip of gbk": gzip.compress(CLEAN.decode().encode("gbk")),
    "gzip of json lines": gzip.compress(json_lines(RECORDS).encode()),
    "gzip of a workbook": gzip.compress(saved(workbook(one=TITLED))),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "zip": zipped(**{"rows.csv": CLEAN, "__MACOSX/._rows.csv": b"\0"}),
    "html": f"<html><body><table>{html_rows(TITLED)}</table></body></html>".encode("gbk"),
    "html fragment": f"<h1>三月</h1><table><tbody>{html_rows(TITLED)}</table>",
    "html in a layout": (
        f"<!DOCTYPE html><table><tr><td>菜单</td></tr></table><table>{html_rows(TITLED)}</table>"
    ),
    "excel 2003 xml": xml_workbook(xml_rows(TITLED)),
    "excel 2003 xml in gbk": xml_workbook(
        xml_rows(TITLED), '<?xml version="1.0" encoding="GB2312"?>'
    ).encode("gbk"),
    "rasa": f'version: "3.1"\nnlu:\n{RASA}- synonym: 快递\n  examples: |\n    - 速递\n',
    "rasa json": json.dumps(
        {
            "rasa_nlu_data": {
                "common_examples": [{"text": t, "intent": x, "entities": []} for t, x in ROWS],
                "entity_synonyms": [{"value": "快递", "synonyms": ["速递"]}],
            }
        }
    ),
    "rasa markdown": "".join(f"## intent:{x}\n- {t}\n\n" for t, x in ROWS) + "## synonym:a\n- b\n",
    "pairs": json.dumps(ROWS),
    "pairs under a key": json.dumps({"version": 2, "train": ROWS}),
    "pairs, a line each": json_lines(ROWS),
    "records in a wrapper in a wrapper": json.dumps({"code": 0, "data": {"list": RECORDS}}),
    "lists of records": json_lines([RECORDS[:2], RECORDS[2:]]),
    "texts by class": json.dumps(BY_CLASS),
    **{
        separator: joined(separator, ROWS)
        for separator in ("_!_", "|,|", "|||", "||", "\x01", "###", "::", "~|~", " +++ ", "<SEP>")
    },
    "title and |,|": "三月||||\n" + joined("|,|", ROWS),
    "header and |,|": joined("|,|", [("id", "text", "label"), *((1, *row) for row in ROWS)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_rows_whatever_the_file_is_called(read, form):
    assert sorted(pairs(read(FORMS[form], "data.xls"))) == sorted(ROWS)


@given(
    st.lists(st.text('好坏ab ,;|"_!', max_size=6), min_size=4, max_size=8),
    st.sampled_from(["_!_", "|,|"]),
)
def test_a_long_separator_leaves_the_texts_whole(tmp_path_factory, middles, separator):
    texts = [f"说{middle.replace('_!_', '').replace('|,|', '')}了" for middle in middles]
    path = tmp_path_factory.getbasetemp() / "titles.txt"
    path.write_text(joined(separator, ((at, "类", text) for at, text in enumerate(texts))), "utf-8")
    data = read_dataset(Source(path, text="3", label="2"))
    assert pairs(data) == [(text, "类") for text in texts]


@pytest.mark.parametrize("middle", ["", "-"])
@pytest.mark.parametrize("separator", ",|")
def test_an_empty_column_is_no_long_separator(read, separator, middle):
    rows = [(at, middle, f"文本{at}", "甲乙"[at % 2]) for at in range(6)]
    data = read(joined(separator, rows), text="3", label="4")
    assert pairs(data) == [row[2:] for row in rows]


ENGLISH = [("a  fine film", "pos"), ("dull, and long", "neg"), ("loved it", "pos"), ("no", "neg")]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (joined(" ", (row[::-1] for row in ENGLISH)), {"separator": " "}),
        (joined(" ", ENGLISH), {"separator": "space"}),
        (joined(" ", [("text", "label"), *ENGLISH]), {"separator": " "}),
        (
            joined(" ", ((7, x, t) for t, x in ENGLISH)),
            {"separator": " ", "text": "3", "label": "2"},
        ),
        (joined("\t", ENGLISH), {"separator": "\\t"}),
        (joined("l", ((x, t) for t, x in ENGLISH)), {"separator": "l"}),
    ],
)
def test_with_a_stated_separator_the_text_is_the_rest_of_the_line(read, content, options):
    assert pairs(read(content, "a.txt", **options)) == ENGLISH


def test_rasas_entity_marks_go_and_its_intents_stay_as_typed(read):
    content = """nlu:
- intent: no
  examples: |
    - [杯子](product)裂了 [笑]
    - [两个]{"entity": "count", "value": 2}都是
- intent: 01
  examples:
  - text: |
      [北京][{"entity": "city"}, {"entity": "to"}]没货
    metadata: {a: b}
- regex: code
  examples: |
    - \\d+
"""
    assert pairs(read(content)) == [("杯子裂了 [笑]", "no"), ("两个都是", "no"), ("北京没货", "01")]


def test_a_part_of_a_json_file_is_chosen_like_a_sheet(read):
    content = json.dumps({"train": ROWS, "test": RECORDS[:2]})
    assert pairs(read(content, sheet="train")) == ROWS
    assert pairs(read(content, sheet="test")) == ROWS[:2]
    with pytest.raises(DataError, match=r"train, test.*--sheet"):
        read(content)


def test_cells_of_markup_tables_land_in_their_columns(read):
    page = """<table><tr><th colspan=3>三月</th></tr><tr><th>分类<th>内容<th>备注
      <tr><td rowspan=2>物流<td>第一行<br>第二行 &amp; <b>更多</b><td>&nbsp;
      <tr><td>还没
        到<td>x</table>"""
    assert pairs(read(page)) == [("第一行\n第二行 & 更多", "物流"), ("还没 到", "物流")]
    cell = '<Cell {}><Data ss:Type="{}">{}</Data></Cell>'.format
    rows = (
        xml_rows([("分类", "备注", "内容")])
        + '<Row ss:Index="4">'
        + cell('ss:MergeDown="1"', "Number", "1.0")
        + cell('ss:Index="3"', "String", "慢")
        + f"</Row><Row>{cell('ss:Index=' + chr(39) + '3' + chr(39), 'String', '丢了')}</Row>"
    )
    data = read(xml_workbook(rows))
    assert (pairs(data), data.rows) == ([("慢", "1"), ("丢了", "1")], [4, 5])


def write_files(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding)
    return Source(folder)


@pytest.mark.parametrize("pattern", ["{}.txt", "reviews.{}"])
def test_a_file_for_each_class(tmp_path, pattern):
    files = {pattern.format(name): "\r\n\r\n".join(texts) for name, texts in BY_CLASS.items()}
    data = read_dataset(write_files(tmp_path, files | {"README.md": "说明"}, "gbk"))
    assert sorted(pairs(data)) == sorted(ROWS)


def test_a_folders_files_are_decoded_together(tmp_path):
    odd = ["【★】→①②③ ≥≤ ※▲◆ (╯▽╰) ㊣", "去", "好"]
    rows = [*ROWS, *((text, "物流") for text in odd)]
    files = {f"{label}/{at}.txt": text for at, (text, label) in enumerate(rows)}
    assert sorted(pairs(read_dataset(write_files(tmp_path, files, "gb18030")))) == sorted(rows)
    assert "The files are read as gb18030." in read_dataset(Source(tmp_path)).notes


@pytest.mark.parametrize("added", ["后来加的一", "质量不好", "包装破损严重"])
def test_a_utf8_file_among_gbk_files_is_refused_and_never_garbled(tmp_path, added):
    files = {f"{label}/{at}.txt": f"{at}{text}" for at, (text, label) in enumerate(ROWS * 9)}
    write_files(tmp_path, files, "gbk")
    with pytest.raises(DataError, match="encoding"):
        read_dataset(write_files(tmp_path, {"质量/new.txt": added}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.txt": "好\t0", "class.txt": "甲"}, "Name the one file"),
        ({"a.txt": "好\t0\n坏\t1", "b.txt": "行\t0"}, "looks like a table"),
        ({"a.csv": "text\n好", "b.csv": "text\n坏"}, "looks like a table"),
        ({"train/1.txt": "好", "test/1.txt": "坏"}, "look like splits"),
    ],
)
def test_a_folder_that_is_no_set_of_classes_is_refused(tmp_path, files, message):
    with pytest.raises(DataError, match=message):
        read_dataset(write_files(tmp_path, files))


def numbered(first):
    return joined("\t", ((text, first + (label == "质量")) for text, label in ROWS))


@pytest.mark.parametrize(
    ("first", "names"),
    [
        (0, "物流\n质量\n"),
        (1, "物流\r\n\r\n质量"),
        (0, "物流\n质量\n退款\n"),
        (0, "1 质量\n0 物流\n"),
        (7, "物流\t7\n质量\t8\n"),
        (1, "编号,名称\n1,物流\n2,质量\n"),
        (0, '["物流", "质量"]'),
        (0, '{"质量": 1, "物流": 0}'),
        (3, '{"3": "物流", "4": "质量"}'),
    ],
)
def test_label_names_replace_numbers(read, tmp_path, first, names):
    (path := tmp_path / "class.txt").write_bytes(names.encode("utf-8-sig"))
    assert pairs(read(numbered(first), label_names=path)) == ROWS


@pytest.mark.parametrize(
    ("first", "names", "message"),
    [
        (0, "物流", "no name for the label.s. 1"),
        (1, "其他\n物流\n质量\n退款", "from 0 or from 1"),
        (0, "0 物流\n0 质量", "two names"),
    ],
)
def test_label_names_that_do_not_fit_are_refused(read, tmp_path, first, names, message):
    (path := tmp_path / "class.txt").write_text(names, "utf-8")
    with pytest.raises(DataError, match=message):
        read(numbered(first), label_names=path)


def tar():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("rows.csv"))
    return buffer.getvalue()


NOT_READ = {
    "tar archive": tar(),
    "ZIP archive of 2 files": zipped(a=CLEAN, b=CLEAN),
    "Word document": zipped(**{"word/document.xml": "<a/>", "b": ""}),
    "archive inside an archive": gzip.compress(gzip.compress(CLEAN)),
    "cannot be unpacked": gzip.compress(CLEAN)[:-20],
    "PDF": b"%PDF-1.7\n1 0 obj\n",
    "SQLite": b"SQLite format 3\0" + bytes(100),
    "pickle": b"\x80\x04\x95\x05",
    "XML": b"<rows>\n <row><text>a</text></row>\n</rows>",
    "web page, and it has no table": b"<html><body><p>a</p></body></html>",
    "Markdown table": b"| text | label |\n|---|---|\n| a | b |\n",
    "ARFF": b"% made\n@relation r\n@data\n",
    "Python values": b"{'text': 'a', 'label': 'b'}\n",
    "Rasa's stories": b'version: "3.1"\nstories:\n- story: a\n',
    "alias": b"nlu:\n- &a [x]\n- [*a, *a]\n",
    "nested": b"nlu:\n  " + b"[" * 100 + b"]" * 100,
    "16,384 columns": b'<table><tr><td colspan="99999999">a</td></tr></table>',
}


@pytest.mark.parametrize("looks_like", NOT_READ)
@pytest.mark.parametrize("need_label", [True, False])
def test_a_form_that_is_not_read_is_named_and_never_guessed(tmp_path, looks_like, need_label):
    path = tmp_path / ("data.yml" if "Rasa" in looks_like else "data.txt")
    path.write_bytes(NOT_READ[looks_like])
    with (
        pytest.raises(DataError, match=looks_like),
        open_table(Source(path), need_label=need_label),
    ):
        pass


def test_lines_with_one_field_point_to_the_separator_option(read):
    with pytest.raises(DataError, match="--separator"):
        read("物流 快递没到\n质量 杯子裂了\n物流 包裹丢了\n", "a.txt")


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(a=content)])
@pytest.mark.parametrize(
    ("limit", "content"),
    [("FILE_BYTES", CLEAN * 9_000), ("WHOLE_FILE_BYTES", json.dumps(RECORDS * 9_000).encode())],
    ids=["lines", "document"],
)
def test_limits_apply_after_unpacking(read, monkeypatch, tmp_path, pack, limit, content):
    monkeypatch.setattr(limits, limit, 1_000_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    packed = pack(content)
    assert len(packed) < 100_000
    with pytest.raises(DataError, match="limit"):
        read(packed)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_a_comment_among_rasa_examples_is_no_row(read):
    content = "nlu:\n- intent: a\n  examples: |\n    # old ones\n    - one\n    - two\n"
    assert read(content, "nlu.yml").texts == ["one", "two"]


def test_bars_inside_the_texts_of_a_csv_are_not_its_separator(read):
    content = "".join(f"{n % 2},parcel {n} is late || ok\n" for n in range(20))
    assert read(content).classes == ["0", "1"]


def test_a_folders_encoding_is_found_after_a_long_ascii_start(tmp_path):
    start = ("late again " * 100 + "\n") * 1_000
    files = {f"{name}.txt": start + "\n".join(texts) for name, texts in BY_CLASS.items()}
    assert set(ROWS) <= set(pairs(read_dataset(write_files(tmp_path, files, "gbk"))))
