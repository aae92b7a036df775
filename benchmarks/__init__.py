"""Measurements against peers in the same run. docs/benchmarks.md says how to run them."""
