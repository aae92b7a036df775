import io

import openpyxl
import pandas
import pytest

from tests.data.samples import ROWS, delimited, pairs, saved, workbook

NAMES = "StartDate", "ResponseId", "Q1", "Q2"
QUESTIONS = "Start Date", "Response ID", "What went wrong?", "Which area?"
IMPORT_IDS = [f'{{"ImportId":"{name}"}}' for name in NAMES]
ANSWERS = [("2026-03-01 09:00:00", f"R_{at}", *row) for at, row in enumerate(ROWS)]


@pytest.mark.parametrize(
    "further",
    [
        [QUESTIONS],
        [QUESTIONS, IMPORT_IDS],
        [("开始日期", "编号", "出了什么问题？", "哪方面？"), IMPORT_IDS],
        [("", "", "Open-Ended Response", "Response")],
    ],
)
@pytest.mark.parametrize("columns", [("Q1", "Q2"), ("3", "4")])
def test_further_header_rows_are_no_answers(read, further, columns):
    data = read(delimited([NAMES, *further, *ANSWERS]), text=columns[0], label=columns[1])
    assert (pairs(data), data.rows[0]) == (ROWS, len(further) + 2)


def test_new_columns_of_a_workbook_are_named_in_the_first_header_row(cli, model_path, tmp_path):
    (tmp_path / "in.xlsx").write_bytes(saved(workbook(one=[NAMES, QUESTIONS, *ANSWERS])))
    cli("predict", model_path, "--file", "in.xlsx", "--text", "Q1", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO((tmp_path / "out.xlsx").read_bytes())).active
    assert [cell.value for cell in sheet["E"][:3]] == ["predicted_label", None, "物流"]


def test_a_question_that_was_left_blank_has_no_text_or_label(read):
    data = read(delimited([("text", "label"), *ROWS, ("(空)", "其他"), ("还行", "(跳过)")]))
    assert (pairs(data), data.without_text, data.without_label) == (ROWS, [8], [9])


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_blank_answer_gets_no_prediction_and_stays_in_its_cell(
    cli, classifier, model_path, tmp_path, ending
):
    frame = pandas.DataFrame({"text": ["(空)", "快递没到"]})
    frame.to_csv(tmp_path / "in.csv", index=False)
    cli("predict", model_path, "--file", "in.csv", "-o", f"out.{ending}")
    written = getattr(pandas, f"read_{ending}")(tmp_path / f"out.{ending}")
    for scored in written, classifier.predict_table(frame):
        assert list(scored.loc[0, ["text", "reason"]]) == ["(空)", "empty"]
