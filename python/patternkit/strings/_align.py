"""Which edits turn one string into another."""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from .._text import width as _width

Operation: TypeAlias = Literal["substitute", "insert", "delete", "transpose"]

_LINE_WIDTH = 80
_NAMES: dict[str, Operation] = {"S": "substitute", "I": "insert", "D": "delete", "T": "transpose"}
# SAM describes `a` against a reference `b`, so what we delete from `a` is its insertion.
_CIGAR_LETTERS = str.maketrans({"S": "X", "T": "XX", "D": "I", "I": "D"})


class Edit(NamedTuple):
    """One edit, and where it starts in the two original strings.

    Attributes
    ----------
    operation : {"substitute", "insert", "delete", "transpose"}
        What the edit does to `a`.
    a_position, b_position : int
        How many symbols of each string come before it.

    Examples
    --------
    >>> from patternkit.strings import align
    >>> align("cat", "cart").edits
    [Edit(operation='insert', a_position=2, b_position=2)]
    """

    operation: Operation
    a_position: int
    b_position: int


class Alignment(NamedTuple):
    """A cheapest way to turn `a` into `b`. Printing it shows one above the other.

    Attributes
    ----------
    a, b : str, bytes or tuple of tokens
        The two strings, after any folding.
    distance : int or float
        The total cost of the edits.
    script : str
        A letter for each step: ``=`` keep, ``S`` substitute, ``I`` insert, ``D`` delete, and
        ``T`` transpose, which covers two symbols.

    Examples
    --------
    >>> from patternkit.strings import align
    >>> alignment = align("kitten", "sitting")
    >>> alignment.distance, alignment.script
    (3, 'S===S=I')
    """

    a: Sequence[Hashable]
    b: Sequence[Hashable]
    distance: float
    script: str

    @property
    def edits(self) -> list[Edit]:
        """The edits in order, without the symbols that are kept."""
        return [Edit(_NAMES[step], i, j) for step, i, j in self._steps() if step != "="]

    @property
    def cigar(self) -> str:
        """The extended CIGAR of SAM, with `a` as the read and `b` as the reference.

        ``I`` is a symbol that only `a` has, and ``D`` one that only `b` has.
        """
        runs = re.finditer(r"=+|X+|I+|D+", self.script.translate(_CIGAR_LETTERS))
        return "".join(f"{len(run[0])}{run[0][0]}" for run in runs)

    def __repr__(self) -> str:
        return f"Alignment(distance={self.distance!r})"

    def __str__(self) -> str:
        is_spaced = not all(isinstance(side, str | bytes) for side in (self.a, self.b))
        blocks: list[tuple[list[str], list[str], list[str]]] = []
        used = _LINE_WIDTH
        for column in self._columns():
            width = max(map(_width, column)) + is_spaced
            if used + width > _LINE_WIDTH:
                blocks.append(([], [], []))
                used = 0
            used += width
            for line, cell in zip(blocks[-1], column, strict=True):
                line.append(cell + " " * (width - _width(cell)))
        return "\n\n".join("\n".join("".join(line).rstrip() for line in block) for block in blocks)

    def _steps(self) -> Iterator[tuple[str, int, int]]:
        i = j = 0
        for step in self.script:
            yield step, i, j
            i += (step != "I") + (step == "T")
            j += (step != "D") + (step == "T")

    def _columns(self) -> Iterator[tuple[str, str, str]]:
        for step, i, j in self._steps():
            for offset in range(2 if step == "T" else 1):
                above = "-" if step == "I" else _shown(self.a, i + offset)
                below = "-" if step == "D" else _shown(self.b, j + offset)
                yield above, {"=": "|", "S": ".", "T": "x"}.get(step, " "), below


def _shown(string: Sequence[Hashable], position: int) -> str:
    """A symbol as inert text: a control character or a lone accent would break the columns."""
    text = chr(string[position]) if isinstance(string, bytes) else str(string[position])
    is_plain = text.isascii() or not isinstance(string, bytes)
    if is_plain and text.isprintable() and not unicodedata.combining(text[:1] or " "):
        return text
    return text.encode("unicode_escape").decode()
