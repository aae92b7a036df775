"""Drift tests and their causes, the traffic collector, and the Evidently workspace."""
