"""`formulas.py` for a whole column of strings. Few cells need it, so Arrow finds those first."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from textcnn.data.formulas import FORMULA_MARKS, with_guard, without_guard

# Wider than what Python takes for white space
_MAY_BE_FORMULA = rf"^['\pZ\pC]*[{FORMULA_MARKS}]"


def with_guards(column: pa.Array) -> pa.Array:
    return _changed(column, pc.match_substring_regex(column, _MAY_BE_FORMULA), with_guard)


def without_guards(column: pa.Array) -> pa.Array:
    return _changed(column, pc.starts_with(column, "'"), without_guard)


def _changed(column: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    if not chosen.true_count:
        return column
    changed = pa.array(map(change, column.filter(chosen).to_pylist()), pa.string())
    return pc.replace_with_mask(column, chosen.fill_null(False), changed)
