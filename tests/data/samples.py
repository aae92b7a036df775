"""Rows and ways to save them, for the tests of reading and writing."""

import csv
import io
import json

import openpyxl

ROWS = [
    ("快递三天了还没到，太慢了", "物流"),
    ('他说"明天到", 结果; 没到', "物流"),
    ("衣服洗了一次就掉色", "质量"),
    ("鞋子穿了一周就开胶了", "质量"),
    ("包裹显示签收但是没有收到", "物流"),
    ("杯子有裂缝，倒水就漏", "质量"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def delimited(rows, delimiter=","):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def json_lines(records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def pairs(data):
    return list(zip(data.texts, data.labels, strict=True))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
