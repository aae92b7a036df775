"""Measuring a model: the linear baseline, thresholds, the promotion gate and the report."""
