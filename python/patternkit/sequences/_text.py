"""Python strings, from native lines of text and from users' sequences."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import plain_string
from .._native import require_memory

# About what Python needs for a string, beside its letters.
_BYTES_PER_STRING = 64
# Text is split this much at a time, so that Ctrl-C is heard.
_STEP_BYTES = 1 << 22


def strings_of(lines: NDArray[np.uint8], count: int) -> list[str]:
    """The first `count` lines of UTF-8 text."""
    require_memory(2 * len(lines) + _BYTES_PER_STRING * count)
    text, start = str(lines.data, "utf-8", "replace"), 0
    strings: list[str] = []
    while (end := text.find("\n", start + _STEP_BYTES)) >= 0:
        strings += text[start:end].split("\n")
        start = end + 1
    strings += text[start:].split("\n")
    del strings[count:]
    return strings


def spelt(sequence: Any) -> str:
    """A sequence that is known to hold only ASCII letters, as text."""
    if isinstance(sequence, bytes | bytearray):
        return sequence.decode()
    return str(sequence) if isinstance(sequence, str) else "".join(plain_string(sequence))
