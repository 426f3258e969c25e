"""Results that print as tables in a terminal and in a notebook, and whose pickles last."""

import html
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from ..strings._align import _width as width

#: A paragraph, or a table whose first row and first column are headings.
Block: TypeAlias = str | list[list[str]]

_FORMAT = 1


class Result:
    """A subclass is a frozen dataclass. The names of its fields are a stored format."""

    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self._blocks()))

    def _repr_html_(self) -> str:
        # These classes keep MathJax from reading a label's dollar signs.
        body = "".join(map(_as_html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def __getstate__(self) -> dict[str, Any]:
        return {"format": _FORMAT, "fields": dict(vars(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _FORMAT:
            raise ValueError(
                f"this {type(self).__name__} was stored by a later patternkit; upgrade patternkit"
            )
        vars(self).update(state["fields"])


def inert(label: Any) -> str:
    """A label on one line, without control characters that a terminal would obey."""
    return "".join(
        c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(label)
    )


def percent(share: float) -> str:
    """Only a perfect score prints as 100%, and only none as 0%."""
    if math.isnan(share):
        return "NaN"
    digits = next((d for d in range(1, 9) if 0 < round(100 * share, d) < 100), 1)
    return f"{share:.{digits}%}"


def span(ends: Sequence[float]) -> str:
    return " to ".join(map(percent, ends))


def amount(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0")


def frame(columns: dict[str, Any], index: str) -> Any:
    import pandas

    return pandas.DataFrame(columns).set_index(index)


def _as_text(block: Block) -> str:
    if isinstance(block, str):
        return block
    widths = [max(map(width, column)) for column in zip(*block, strict=True)]

    def line(cells: list[str]) -> str:
        gaps = [" " * (room - width(cell)) for cell, room in zip(cells, widths, strict=True)]
        rest = (gap + cell for gap, cell in zip(gaps[1:], cells[1:], strict=True))
        return "  ".join([cells[0] + gaps[0], *rest]).rstrip()

    return "\n".join(map(line, block))


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return "<p>" + html.escape(block).replace("\n", "<br>") + "</p>"

    def line(cells: list[str], tag: str) -> str:
        first, *rest = map(html.escape, cells)
        return f"<tr><th>{first}</th>" + "".join(f"<{tag}>{c}</{tag}>" for c in rest) + "</tr>"

    body = "".join(line(cells, "td") for cells in block[1:])
    return f"<table><thead>{line(block[0], 'th')}</thead><tbody>{body}</tbody></table>"
