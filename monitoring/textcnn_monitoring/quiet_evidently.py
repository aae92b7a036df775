"""Importing Evidently with its telemetry off."""

import importlib
import os
import warnings


def load_evidently() -> None:
    """Call this before any import from `evidently`: the setting is read on import."""
    os.environ["DO_NOT_TRACK"] = "1"
    with warnings.catch_warnings(action="ignore"):
        importlib.import_module("evidently")
