import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from textcnn.data.dataset import Dataset
from textcnn.errors import DataError
from textcnn.evaluation.evaluate import evaluate
from textcnn.evaluation.reliability import calibration_error
from textcnn.labels.metrics import wilson_interval
from textcnn.labels.single_label import SingleLabel


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 5), st.integers(1, 3)), min_size=1))
def test_macro_f1_is_scikit_learns_over_the_classes_with_rows(rows):
    truth, predicted, weights = np.array(rows).T
    expected = f1_score(
        truth, predicted, labels=np.unique(truth), average="macro", sample_weight=weights
    )
    assert SingleLabel().macro_f1(truth, predicted, weights) == pytest.approx(expected)


def test_intervals_and_calibration_error():
    assert wilson_interval(8, 10) == pytest.approx((0.490, 0.943), abs=1e-3)
    assert calibration_error(
        np.array([0.95, 0.95, 0.6, 0.6]), np.array([1, 1, 0, 1])
    ) == pytest.approx(0.075)


def test_missing_classes_unknown_labels_and_no_label_are_all_accounted_for(classifier):
    result = evaluate(
        classifier, Dataset.of(["快递", "zzz", "掉色", "发货"], ["物流", "物流", "质量", "新类"])
    )
    assert (result.accuracy, result.macro_f1) == (
        0.5,
        pytest.approx((0.5 + 1 + 0) / 3),
    )
    assert result.metrics.per_class["投诉"].f1 is None
    assert np.sum(result.metrics.confusion) == 4
    assert all(
        a in b for a, b in zip(("only 4", "新类", "1 text got", "投诉"), result.notes, strict=True)
    )
    with pytest.raises(DataError, match="--label"):
        evaluate(classifier, Dataset.of(["快递"], ["x"]))
