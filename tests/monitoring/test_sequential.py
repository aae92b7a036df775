"""The test of a target may be run every day."""

import numpy as np

from textcnn_monitoring.sequential import missed_runs


def runs(random, *shares):
    counts = [(random.binomial(120, share), 120) for share in shares]
    return missed_runs(counts, 0.95, 0.95, 0.05)


def test_a_small_miss_is_found_within_2000_labels():
    random = np.random.default_rng(0)
    assert np.mean([bool(runs(random, *[0.925] * 16)) for _ in range(500)]) >= 0.9


def test_a_model_that_just_meets_its_target_seldom_alarms_in_ninety_days():
    random = np.random.default_rng(0)
    assert np.mean([bool(runs(random, *[0.95] * 90)) for _ in range(500)]) <= 0.05


def test_good_months_do_not_hide_a_fall_and_only_good_days_end_it():
    fallen = [(119, 120)] * 60 + [(96, 120)] * 2
    assert missed_runs([*fallen, (0, 0), (10, 10)], 0.95, 0.95, 0.05) == [(60, None)]
    assert missed_runs(fallen + [(119, 120)] * 3, 0.95, 0.95, 0.05) == [(60, 62)]
