"""A file with a good checksum and any content is refused or usable. `make fuzz` goes further."""

import json
import math
import struct

import pytest

from tests.support.tampering import INDEXES, body_of, joined, parts_of, try_loading

NUMBERS = [-1, 0, 1, 3, 2**31, 2**63, 10**30, 0.5, 1e308, math.inf, math.nan]
STRANGERS = [None, True, "", "cosine", "<f4", "<i8", [], ["list", []], ["array", 0], *NUMBERS]

each_index = pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)


def variants(value):
    """Copies of a JSON value in which one part is replaced."""
    yield from STRANGERS
    if isinstance(value, list):
        for at, part in enumerate(value):
            yield from ([*value[:at], new, *value[at + 1 :]] for new in variants(part))


@each_index
def test_any_part_of_the_header_may_be_replaced(index):
    body = body_of(index)
    assert try_loading(body)
    start, header, arrays = parts_of(body)
    headers = (json.dumps(each).encode() for each in variants(json.loads(header)))
    loaded = [try_loading(joined(start, new, arrays)) for new in headers]
    assert not all(loaded)


@each_index
def test_any_word_of_the_arrays_may_be_replaced(index):
    body = body_of(index)
    words = [struct.pack("<d", number) for number in (-math.nan, 1e308, -1e-320)]
    words += [struct.pack("<q", number) for number in (0, -2, 2**63 - 1)]
    # The long table of a whitened tree's errors is all of one kind.
    first = len(body) - len(parts_of(body)[2])
    for at in range(first, min(len(body) - 7, first + 3000), 8):
        for word in words:
            try_loading(body[:at] + word + body[at + 8 :])
