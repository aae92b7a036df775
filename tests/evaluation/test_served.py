"""Labels are weighed, and the intervals cover the truth."""

import numpy as np
import pytest

from textcnn.evaluation.served import ServedFigures, Stratum


def test_each_decision_counts_as_it_does_in_the_traffic():
    accepted = Stratum("v", True, False, answers=8_000, labelled=5_200, right=4_940)
    reviewed = Stratum("v", False, False, answers=2_000, labelled=2_000, right=1_230)
    figures = ServedFigures.of([accepted, reviewed])
    assert (figures.accuracy, figures.precision) == pytest.approx((0.883, 0.95))
    assert figures.accuracy_interval == pytest.approx((0.8761, 0.8897), abs=0.0005)


def test_a_decision_without_labels_widens_the_interval_or_leaves_no_figure():
    accepted = Stratum("v", True, False, answers=950, labelled=900, right=900)
    few, many = (Stratum("v", False, False, answers=count) for count in (50, 500))
    assert ServedFigures.of([accepted, few]).accuracy_interval[0] < 0.95
    assert ServedFigures.of([accepted, many]).accuracy is None
    assert ServedFigures.of([accepted, Stratum("new", True, False, answers=999)]).accuracy == 1


@pytest.mark.parametrize("rates", [(0.01, 0.01), (0.02, 1), (0.65, 1), (0.3, 0.02)])
def test_the_interval_covers_the_truth(rates):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(1_000):
        strata = []
        accepted = random.binomial(10_000, 0.8)
        for is_accepted, answers, share, rate in zip(
            (True, False), (accepted, 10_000 - accepted), (0.95, 0.6), rates, strict=True
        ):
            labelled = random.binomial(answers, rate)
            strata.append(
                Stratum(
                    "v", is_accepted, False, answers, labelled, random.binomial(labelled, share)
                )
            )
        low, high = ServedFigures.of(strata).accuracy_interval
        covered.append(low <= 0.88 <= high)
    assert 0.935 < np.mean(covered) < 0.985
