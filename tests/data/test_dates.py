import datetime as dt

import pytest

from textcnn.data.dates import read_times
from textcnn.errors import DataError


def read(*values):
    times = read_times(values, range(2, 2 + len(values)), "data.csv")
    return [dt.datetime.fromtimestamp(time, dt.UTC).strftime("%Y-%m-%d %H:%M") for time in times]


@pytest.mark.parametrize(
    "spelled",
    ["2026-12-01", "2026/12/1", "2026.12.01", "20261201", "2026年12月1日", "２０２６年１２月１号",
     "2026年12月1日 星期二", "26年12月1日", "1 Dec 2026", "December 1, 2026", "01-Dec-26", 46357,
     1796083200, "1796083200000", dt.date(2026, 12, 1), "2026-12-01T08:00:00+08:00"],
)  # fmt: skip
def test_spellings_of_one_day(spelled):
    assert read(spelled) == ["2026-12-01 00:00"]


@pytest.mark.parametrize(
    "spelled",
    ["2026年12月1日 下午3:05", "2026年12月1日15时05分", "2026/12/1 3:05 PM", "2026-12-01 15:05:09"],
)
def test_spellings_of_one_time(spelled):
    assert read(spelled) == ["2026-12-01 15:05"]


def test_parts_of_the_day():
    spelled = ["中午11:30", "中午1:00", "凌晨12:30", "下午15:05", "下午3点半", "晚上8点"]
    expected = ["11:30", "13:00", "00:30", "15:05", "15:30", "20:00"]
    assert [own[11:] for own in read(*(f"2026年12月1日 {time}" for time in spelled))] == expected
    assert read("2026120110") == ["2026-12-01 10:00"]


def test_the_column_settles_the_order_of_day_and_month():
    assert read("01/02/2026", "13/02/2026")[0] == "2026-02-01 00:00"
    assert read("01/02/2026", "02/13/2026")[0] == "2026-01-02 00:00"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2026", "03/04/2026"], "row 2.*ambiguous"),
        (["13/02/2026", "02/13/2026"], "not a date like the others"),
        (["2026-12-01", "soon"], "row 3.*soon"),
        (["9999-12-31 23:59:59-05:00"], "not a date"),
        (["12月1日"], "not a date"),
        (["7"], "not a date"),
    ],
)
def test_unclear_dates_are_refused(values, message):
    with pytest.raises(DataError, match=message):
        read(*values)


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("晚上12点", "2027-01-01 00:00"),
        ("晚上12点半", "2027-01-01 00:30"),
        ("半夜1:05", "2027-01-01 01:05"),
        ("夜里11点", "2026-12-31 23:00"),
        ("上午 12:05:00", "2026-12-31 00:05"),
        ("上午12点", "2026-12-31 12:00"),
        ("下午 12:05:00", "2026-12-31 12:05"),
        ("中午12点", "2026-12-31 12:00"),
    ],
)
def test_hours_around_midnight_and_noon(spoken, expected):
    assert read(f"2026年12月31日{spoken}", f"2026/12/31 {spoken}") == [expected] * 2
