"""Reading model format 1, which textcnn 0.1.0 wrote. This format is frozen.

Its checksum is of the parsed header and the arrays, not of the file's bytes.
"""

import hashlib
import json
from typing import Any

import numpy as np

from textcnn.artifact import container
from textcnn.artifact.encoding import Arrays, decode
from textcnn.artifact.sections import Model

_NO_POLICY: dict[str, Any] = {"claim": {}, "accept": {}, "least_familiarity": None, "targets": {}}
# How the name of an array starts there, and in the sections. The first that fits counts.
_RENAMED = {
    "weights.ngram_": "ngrams.",
    "weights.": "network.",
    "probe_probabilities": "probes.probabilities",
    "held_out.": "record.held_out.",
    "reference.": "record.drift_reference.held_out.",
    "population.": "record.drift_reference.population.",
    "seen_ngrams": "record.drift_reference.seen_ngrams",
    "row_hashes": "record.row_hashes",
}


def read(content: bytes, header: dict[str, Any]) -> tuple[Model, str]:
    """The model and its base version."""
    arrays = container.read_arrays(content)
    stored = {key: header[key] for key in header.keys() - {"checksum", "format_version"}}
    if _checksum(stored, arrays) != header["checksum"]:
        raise ValueError("its checksum does not match")
    try:
        model = decode(Model, _as_sections(stored), _renamed(arrays, stored["vocabulary"]))
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise ValueError(f"its header is incomplete: {error}") from error
    return model, _checksum(stored | {"policy": _NO_POLICY}, arrays)[:16]


def _checksum(header: dict[str, Any], arrays: Arrays) -> str:
    document = json.dumps(header, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    digest = hashlib.sha256(document.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _as_sections(stored: dict[str, Any]) -> dict[str, Any]:
    policy, provenance, probes = stored["policy"], stored["provenance"], stored["probe_tokens"]
    validation = provenance["validation"]
    return {
        "text": {
            "traditional": stored["script_table"][0],
            "simplified": stored["script_table"][1],
            "rules": {"version": 1, "codes": []},
            "unicode_version": "14.0",
            "fields": [],
        },
        "labels": {
            "names": stored["labels"],
            "task_name": "single",
            "may_be_empty": False,
            "cutoffs": [],
            "is_flat": True,
        },
        "network": {"widths": stored["widths"]},
        "ngrams": {"counts": False},
        "calibration": {"temperature": stored["temperature"]},
        "rules": [],
        "policy": policy
        | {"doubts_rules": False, "targets": {"recall": {}, "threshold": {}, **policy["targets"]}},
        "probes": {"texts": sorted(probes), "tokens": [probes[text] for text in sorted(probes)]},
        "record": {
            "held_out": {},
            "drift_reference": {},
            "provenance": {
                "origin": provenance,
                "outcome": provenance,
                "validation": validation
                | {
                    "folds": 1,
                    "fitted_rows": provenance["rows"] - validation["rows"],
                    "macro_f1_interval": [],
                },
            },
        },
    }


def _renamed(arrays: Arrays, vocabulary: str) -> Arrays:
    renamed: Arrays = {"text.vocabulary": np.frombuffer(vocabulary.encode(), np.uint8)}
    for name, element in (("sizes", np.uint8), ("listed", np.uint16), ("rest", np.int8)):
        renamed[f"ngrams.{name}"] = np.zeros(0, element)
    for name, array in arrays.items():
        start = next((start for start in _RENAMED if name.startswith(start)), "")
        renamed[_RENAMED.get(start, "") + name.removeprefix(start)] = array
    return renamed
