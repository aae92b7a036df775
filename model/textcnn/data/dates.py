"""Reading a column of dates, however its author spells them."""

import datetime as dt
import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from dateutil import parser

from textcnn.base.arrays import Floats1d
from textcnn.data.table import cell_text
from textcnn.errors import DataError

_EXCEL_EPOCH = dt.datetime(1899, 12, 30)
_THREE_SHORT = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})(?!\d)(.*)")
# For each part of the day, the first of the twelve hours that it may mean
_EARLIEST_HOUR = {
    **dict.fromkeys(("凌晨", "清晨", "早晨", "早上", "上午"), 0),
    "中午": 6,
    **dict.fromkeys(("下午", "傍晚"), 12),
    **dict.fromkeys(("晚上", "晚间"), 17),
    **dict.fromkeys(("夜里", "夜间", "深夜", "半夜"), 18),
}
_PART_OF_DAY = re.compile(rf"(?P<part>{'|'.join(_EARLIEST_HOUR)})\s*(?P<hour>\d\d?)(?P<colon>:)?")
_REWRITES = (
    (r"\(?(星期|周|週)[一二三四五六日天]\)?", " "),
    (r"^(\d{2})\s*年", r"20\1年"),
    (r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*[日号號]?", r"\1-\2-\3 "),
    (r"(\d+)\s*年\s*(\d+)\s*月", r"\1-\2-1 "),
    (r"^(\d{4})\.\s?(\d+)\.\s?(\d+)\.?", r"\1-\2-\3"),
    (r"(\d+)\s*[时時点點]\s*(\d+)\s*分(?:\s*(\d+)\s*秒)?", r"\1:\2:0\3"),
    (r"(\d+)\s*[时時点點]半", r"\1:30"),
    (r"(\d+)\s*[时時点點]", r"\1:00"),
    (r":0(\d\d)", r":\1"),
    (r"\b(?:UTC|GMT)(?=[-+])", ""),
)


def read_times(
    values: Sequence[Any], rows: Sequence[int], name: str, zone: dt.tzinfo = dt.UTC
) -> Floats1d:
    """Seconds since 1970. A time without a zone is taken to be in `zone`, and an empty one is -inf.

    The order of day, month and year in `01/02/26` is the one order that fits the whole column.
    """
    spelled = [unicodedata.normalize("NFKC", cell_text(value)).strip() for value in values]
    first_row = dict(zip(reversed(spelled), reversed(rows), strict=True))
    distinct = list(dict.fromkeys(spelled))
    short = [text for text in distinct if _THREE_SHORT.fullmatch(text)]
    orders = ["dmy", "mdy", "ymd"] if short else ["ymd"]
    readings = [{text: _seconds(text, order, zone) for text in distinct} for order in orders]
    failures = [[text for text in distinct if reading[text] is None] for reading in readings]
    whole = [reading for reading, failed in zip(readings, failures, strict=True) if not failed]
    remedy = "Write dates as 2026-12-01 or 2026年12月1日."
    if not whole:
        text = min(failures, key=len)[0]
        raise DataError(
            f"In row {first_row[text]} of {name}, '{text[:40]}' is not a date like the others. "
            f"{remedy}"
        )
    if unclear := [text for text in short if len({reading[text] for reading in whole}) > 1]:
        raise DataError(
            f"In row {first_row[unclear[0]]} of {name}, the order of day, month and year in "
            f"'{unclear[0]}' is ambiguous, and no other row settles it. {remedy}"
        )
    return np.array([whole[0][text] for text in spelled], np.float64)


def _seconds(text: str, order: str, zone: dt.tzinfo) -> float | None:
    if not text:
        return -np.inf
    try:
        moment = _moment(text, order)
        seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        return seconds if 1900 <= moment.year <= 2200 else None
    except (ValueError, OverflowError):
        return None


def _moment(text: str, order: str) -> dt.datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return _EXCEL_EPOCH + dt.timedelta(days=float(text))
    if re.fullmatch(r"20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d", text):  # As Unix time, 2033 or later.
        return dt.datetime.strptime(text, "%Y%m%d%H")
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        seconds = float(text) / (1000 if text.isdigit() and len(text) == 13 else 1)
        return dt.datetime.fromtimestamp(seconds, dt.UTC)
    if short := _THREE_SHORT.fullmatch(text):
        part = dict(zip(order, map(int, short.groups()[:3]), strict=True))
        year = part["y"] if part["y"] > 99 else parser.parserinfo().convertyear(part["y"])
        text = dt.date(year, part["m"], part["d"]).isoformat() + short[4]
    if re.match(r"\d{4}-\d\d-\d\d($|[ T]\d\d:\d\d[\d:.+Z-]*$)", text):
        return dt.datetime.fromisoformat(text)
    text = text[:100]
    days_later = 0
    if spoken := _PART_OF_DAY.search(text):
        days_later, hour = divmod(_hour_of(spoken), 24)
        text = f"{text[: spoken.start()]} {hour}{text[spoken.end('hour') :]}"
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    with warnings.catch_warnings(action="ignore"):  # about zone names that it doesn't know
        moment = parser.parse(text, default=dt.datetime(4, 1, 1), yearfirst=text[:4].isdigit())
    return moment + dt.timedelta(days=days_later)


def _hour_of(spoken: re.Match[str]) -> int:
    """From the start of its day. 晚上12点 is 24: the midnight that ends the day."""
    hour = int(spoken["hour"])
    earliest = _EARLIEST_HOUR[spoken["part"]]
    is_noon = spoken["part"] == "上午" and hour == 12 and not spoken["colon"]  # A clock's is 0.
    return hour if hour > 12 or is_noon else earliest + (hour - earliest) % 12
