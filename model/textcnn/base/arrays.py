"""Array types. Each name gives the element type and the rank: `Floats2d` is a matrix of floats.

Where the exact element type matters, as in the model file, it is spelled out: `Array2d[np.int8]`.
"""

from typing import Any, TypeVar

import numpy as np

Element = TypeVar("Element", bound=np.generic)
Shape = TypeVar("Shape", bound=tuple[int, ...])  # for a function that keeps its input's rank

Array1d = np.ndarray[tuple[int], np.dtype[Element]]
Array2d = np.ndarray[tuple[int, int], np.dtype[Element]]
Array3d = np.ndarray[tuple[int, int, int], np.dtype[Element]]

Floats1d = Array1d[np.floating[Any]]
Floats2d = Array2d[np.floating[Any]]
Floats3d = Array3d[np.floating[Any]]
Ints1d = Array1d[np.integer[Any]]
Ints2d = Array2d[np.integer[Any]]
Ints3d = Array3d[np.integer[Any]]
Bools1d = Array1d[np.bool_]
Bools2d = Array2d[np.bool_]
Numbers1d = Array1d[Any]  # floats, or Booleans whose mean is a share
Bytes1d = Array1d[np.uint8]
Keys1d = Array1d[np.uint32]  # 32-bit hashes
Hashes1d = Array1d[np.uint64]
Records1d = Array1d[np.void]  # rows with named fields

# For the few functions that really take any rank or element type.
AnyArray = np.ndarray[tuple[Any, ...], np.dtype[Any]]
