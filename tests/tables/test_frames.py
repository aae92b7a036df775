import copy
import dataclasses
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import textcnn
from tests.support import planted
from textcnn import Prediction
from textcnn.errors import DataError

TEXTS = ["快递还没到", None, "杯子开裂", ""]
COLUMNS = {"id": [7, 8, 9, 10], "反馈内容": TEXTS, "confidence": ["a", "b", "c", "d"]}
KINDS = {
    "pandas": lambda columns: pd.DataFrame(columns, index=[3, 3, 1, 0]),
    "pandas on Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "table": pa.table,
    "batch": pa.record_batch,
}


def records(frame):
    as_arrow = (
        pa.Table.from_pandas(frame, preserve_index=False) if hasattr(frame, "iloc") else frame
    )
    return pa.table(as_arrow).to_pylist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("top", [None, 2])
def test_a_table_comes_back_as_its_kind_with_the_columns_of_a_file(
    classifier, model_path, cli, tmp_path, kind, top
):
    frame = KINDS[kind](COLUMNS)
    scored = classifier.predict_table(frame, top=top)
    pl.DataFrame(COLUMNS).write_parquet(tmp_path / "in.parquet")
    cli(
        "predict",
        model_path,
        "--file",
        "in.parquet",
        "-o",
        "out.parquet",
        *["--top", top] * bool(top),
    )
    assert type(scored) is type(frame)
    assert records(scored) == pl.read_parquet(tmp_path / "out.parquet").to_dicts()
    assert [row["predicted_label"] for row in records(scored)] == ["物流", None, "质量", None]
    assert [row["confidence_2"] is None for row in records(scored)] == [False, True, False, True]
    assert records(frame) == records(KINDS[kind](COLUMNS))
    assert records(classifier.predict_table(frame[:0], "反馈内容")) == []


def test_top_gives_the_likeliest_classes_in_order(classifier):
    texts = planted(50, noise=0.5).texts
    scored = classifier.predict_table(pl.DataFrame({"text": texts}), top=9)
    for row, answer in zip(scored.to_dicts(), classifier.predict(texts), strict=True):
        ranked = sorted(answer.probabilities, key=answer.probabilities.get, reverse=True)
        assert [row[f"top_{rank}"] for rank in range(1, 5)] == ranked
        assert row["top_2_p"] == pytest.approx(answer.probabilities[ranked[1]], abs=1e-6)
    assert scored.columns[-1] == "top_4_p"


def test_what_is_no_table_or_no_text_is_named(classifier):
    with pytest.raises(TypeError, match="lazy"):
        classifier.predict_table(pl.LazyFrame(COLUMNS))
    with pytest.raises(DataError, match="反馈内容"):
        classifier.predict_table(pl.DataFrame(COLUMNS), "正文")
    with pytest.raises(DataError, match="lists"):
        classifier.predict_table(pl.DataFrame({"text": [["快", "递"]]}))


@pytest.mark.parametrize(
    "column", [list, pd.Series, pl.Series, pa.array, lambda x: pd.array(x, "string")]
)
def test_a_null_is_an_empty_text(classifier, column):
    many = TEXTS[:1] * 3_000 + TEXTS
    expected = [text or "" for text in many]
    assert classifier.predict(column(many)) == classifier.predict(expected)
    assert (classifier.predict_proba(column(many)) == classifier.predict_proba(expected)).all()
    assert classifier.predict([np.nan])[0].reason == "empty"


def test_a_prediction_is_a_plain_value_though_it_is_read_late(classifier):
    answers = classifier.predict(planted(500).texts)
    plain = Prediction(**answers[3].as_dict())
    assert plain == answers[3] == copy.deepcopy(answers[3]) != answers[4]
    assert repr(plain) == repr(answers[3])
    assert dataclasses.asdict(answers[3]) == plain.as_dict()
    assert len(pickle.dumps(answers[3])) < 1_000
    assert pd.DataFrame(answers)["label"].tolist() == [x.label for x in answers]


@pytest.mark.parametrize(
    ("text", "label"), [(0, "物流"), (1, "质量"), ([1], "质量"), (np.int64(0), "物流")]
)
def test_a_number_names_a_column_whose_name_it_is(classifier, text, label):
    scored = classifier.predict_table(pd.DataFrame([["快递还没到", "杯子开裂"]]), text=text)
    assert list(scored.columns[:3]) == [0, 1, "predicted_label"]
    assert scored["predicted_label"].tolist() == [label]


def test_any_other_number_counts_from_one(classifier):
    frame = pl.DataFrame({"text": ["快递还没到"], "b": ["杯子开裂"]})
    assert classifier.predict_table(frame, text=2)["predicted_label"].to_list() == ["质量"]
    with pytest.raises(DataError, match="no column '0'"):
        classifier.predict_table(frame, text=0)


@pytest.mark.parametrize("kind", [pa.table, pl.DataFrame])
def test_a_date_that_python_cannot_hold_stops_nothing(classifier, kind):
    frame = kind({"text": ["快递"], "label": ["a"], "until": pa.array([3_000_000], pa.date32())})
    assert pa.table(classifier.predict_table(frame))["predicted_label"].to_pylist() == ["物流"]
    assert textcnn.audit(frame).labels == {"a": 1}
