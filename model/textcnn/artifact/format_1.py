"""Model format 1, which textcnn 0.1.0 wrote. Only core/src/format_1.c knows its layout."""

import ctypes

from textcnn.base.native import check, core


def upgraded(content: bytes) -> bytes:
    """The same model in today's format, with its old checksum, which this has verified."""
    error = ctypes.c_char_p()
    size = check(core.tools_from_format_1(content, len(content), b"", 0, ctypes.byref(error)))
    if error.value:
        raise ValueError(error.value.decode())
    room = ctypes.create_string_buffer(size)
    check(core.tools_from_format_1(content, len(content), room, size, ctypes.byref(error)))
    return room.raw
