"""Metrics, the linear baseline, comparing two models, decision policies, and the report."""
