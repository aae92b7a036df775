"""Which numbers and addresses a tokeniser hides. A model keeps the rules of its training."""

import re
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Ints1d

LATEST_VERSION = 4
# Longer numbers may be mobile numbers or ID numbers somewhere, so they are never codes.
FEWEST_CODE_DIGITS = 7
MOST_CODE_DIGITS = 8
EVERY_CODE = -1
CODE = re.compile(rf"[0-9]{{{FEWEST_CODE_DIGITS},{MOST_CODE_DIGITS}}}")


@dataclass(frozen=True)
class ShapeRules:
    version: int = LATEST_VERSION  # core/src/shapes.h says what each one finds
    # Numbers such as 80070005 that stay tokens. None spares every number of their length, which
    # tells rows apart but must not be used for anything that is stored or shown.
    codes: tuple[str, ...] | None = ()

    def __post_init__(self) -> None:
        if not 1 <= self.version <= LATEST_VERSION or not all(
            map(CODE.fullmatch, self.codes or ())
        ):
            raise ValueError("the tokeniser's rules are unknown")

    @property
    def allowed_codes(self) -> tuple[str, ...]:
        """Those that a user listed. Before version 3, they were guessed."""
        return self.codes if self.codes and self.version >= 3 else ()

    @property
    def hides_all_known_shapes(self) -> bool:
        """Version 4 only spares more than 3 does."""
        return self.version >= 3

    def packed(self) -> Ints1d:
        """For the scanner: the version, then the sorted codes, each after a 1 to keep its zeros."""
        codes = [EVERY_CODE] if self.codes is None else sorted(int(f"1{x}") for x in self.codes)
        return np.array([self.version, *codes], np.int32)
