"""Calling the C core, which `core/build.py` compiles into the folder `built`.

ctypes releases the GIL for each call, and needs no Python headers to build.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from textcnn.base.arrays import AnyArray, Array1d

# Not pathlib, which would add milliseconds to the first answer.
BUILT = os.path.join(os.path.dirname(__file__), "built")  # noqa: PTH118, PTH120
_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
_NO_MEMORY = -1

try:
    core: Any = ctypes.CDLL(f"{BUILT}/libtextcnn{_SUFFIX}")
except OSError as error:
    raise ImportError(
        "The core is not compiled. Install textcnn again, or run: python core/build.py python"
    ) from error
core.tools_load.restype = core.textcnn_name.restype = ctypes.c_void_p
core.textcnn_close.restype = None

# A pointer to a writable, contiguous array. This is several times as fast as `array.ctypes`.
pointer: Any = (ctypes.c_char * 0).from_buffer


def check(result: int) -> int:
    if result == _NO_MEMORY:
        raise MemoryError("There is not enough memory for a text this long.")
    if result < 0:
        raise ValueError("textcnn's core was given a wrong argument.")
    return result


def call(function: Any, *arguments: Any) -> int:
    """Arrays are passed as pointers, so each must be contiguous and of the type that C expects."""
    return check(function(*(_passed(x) if isinstance(x, np.ndarray) else x for x in arguments)))


def _passed(array: AnyArray) -> Any:
    return pointer(array) if array.flags.writeable else pointer(array.copy())


def utf32(text: str) -> bytes:
    # Plain "utf-32" skips the codec look-up. It begins with a byte order mark.
    return text.encode("utf-32", "surrogatepass")[4:]


def end_to_end(texts: Sequence[str]) -> tuple[bytes, Array1d[np.int32], int]:
    """The code points of all texts, the length of each, and their number."""
    return utf32("".join(texts)), np.fromiter(map(len, texts), np.int32, len(texts)), len(texts)
