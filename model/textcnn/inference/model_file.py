"""Everything in a `.textcnn` file. docs/model.md describes the format."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.arrays import Array
from textcnn.errors import ModelFileError
from textcnn.file_kinds import FileKind
from textcnn.files import check_output, write_bytes
from textcnn.inference import container
from textcnn.inference.decision import Policy
from textcnn.text.shape_rules import ShapeRules

_KIND = "textcnn"
_FORMAT_1_RULES = ShapeRules(version=1)
_SECTIONS = ("weights", "held_out", "reference", "population")
_ARRAYS = ("seen_ngrams", "row_hashes", "probe_probabilities")


def _nothing() -> Array:
    return np.zeros(0, np.uint8)


@dataclass(frozen=True, eq=False)
class ModelFile:
    labels: list[str]
    vocabulary: list[str]
    script_table: list[str]  # two strings: characters, and what each folds to
    widths: list[int]
    weights: dict[str, Array]  # from `Weights.quantise`
    shape_rules: ShapeRules = _FORMAT_1_RULES
    temperature: float = 1.0
    policy: Policy = field(default_factory=Policy)
    provenance: dict[str, Any] = field(default_factory=dict)
    # Made-up texts with the tokens and probabilities that they had at export.
    probe_tokens: dict[str, list[str]] = field(default_factory=dict)
    probe_probabilities: Array = field(default_factory=_nothing)
    # For rows that the model had not seen when they were scored: `log_probabilities`, `labels`,
    # `familiarity`, and the linear baseline's answers as `baseline`.
    held_out: dict[str, Array] = field(default_factory=dict)
    reference: dict[str, Array] = field(default_factory=dict)  # the same rows' `TextFeatures`
    # The same for a uniform sample of all rows. Near-duplicates are held out together, so the
    # held-out rows alone can miss a template that is a large part of normal traffic.
    population: dict[str, Array] = field(default_factory=dict)
    seen_ngrams: Array = field(default_factory=_nothing)  # a Bloom filter's bytes
    row_hashes: Array = field(default_factory=_nothing)  # sorted uint32, of every training row

    @cached_property
    def version(self) -> str:
        """The start of the hash of the whole content."""
        return container.checksum(*self._parts())[:16]

    @cached_property
    def base_version(self) -> str:
        """The version without the policy. Models that share it give the same probabilities."""
        return dataclasses.replace(self, policy=Policy()).version

    def to_bytes(self) -> bytes:
        return container.pack(_KIND, *self._parts())

    def save(self, path: Path) -> None:
        check_output(path, FileKind.MODEL)
        write_bytes(path, self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        header, arrays = container.unpack(_KIND, path)
        try:
            header["policy"] = Policy(**header["policy"])
            if rules := header.get("shape_rules"):
                header["shape_rules"] = ShapeRules(rules["version"], tuple(rules["codes"]))
            header["vocabulary"] = header["vocabulary"].split(" ")
            header |= {name: container.section(name, arrays) for name in _SECTIONS}
            header |= {name: arrays[name] for name in _ARRAYS}
            model = cls(**header)
            model._check_shapes()
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ModelFileError(f"{path} is not a valid model ({error}). Train again.") from error
        return model

    def _parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header = {part.name: getattr(self, part.name) for part in dataclasses.fields(self)}
        arrays = {name: header.pop(name) for name in _ARRAYS}
        for name in _SECTIONS:
            arrays |= container.prefixed(name, header.pop(name))
        header["policy"] = dataclasses.asdict(self.policy)
        if header.pop("shape_rules") != _FORMAT_1_RULES:
            header["shape_rules"] = dataclasses.asdict(self.shape_rules)
        header["vocabulary"] = " ".join(self.vocabulary)
        return header, arrays

    def _check_shapes(self) -> None:
        """The kernels don't check bounds, so nothing inconsistent may reach them."""
        _, filters, dim = self.weights["filters"].shape
        classes, ngrams = len(self.labels), len(self.weights["ngram_keys"])
        expected = {
            "embedding": (len(set(self.vocabulary)), dim),
            "filters": (sum(self.widths), filters, dim),
            "filter_bias": (len(self.widths), filters),
            "output": (classes, len(self.widths) * filters),
            "bias": (classes,),
            "ngram_idf": (ngrams,),
            "ngram_weights": (ngrams, classes),
        }
        wrong = [name for name, shape in expected.items() if self.weights[name].shape != shape]
        if wrong or min(self.widths) < 1 or self.vocabulary[:2] != ["<pad>", "<unk>"]:
            raise ValueError(f"the shapes of {', '.join(wrong) or 'its parts'} disagree")
