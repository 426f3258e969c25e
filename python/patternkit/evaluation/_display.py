"""Results that print as tables in a terminal and in a notebook, and whose pickles last."""

import html
import math
from typing import Any, TypeAlias

import numpy as np

from .._text import width
from .._versions import Format, State

#: A paragraph, or a table whose first row and first column are headings.
Block: TypeAlias = str | list[list[str]]


def _with_scoring(state: State) -> State:
    """Format 1 measured only accuracy, and did not look for copies or for unseen classes."""
    old, new = state["fields"], dict[str, Any]()
    if "accuracy" in old:
        new = {"scoring": "accuracy", "score": old["accuracy"], "greater_is_better": True}
        new["score_name"] = "Accuracy"
    if "fold_scores" in old:
        truth, _, counts = old["_cells"]
        new["baseline_score"] = float(np.bincount(truth, counts).max() / counts.sum())
        new |= {"score_interval": old["interval"], "unseen_classes": old["classes"][:0]}
        new |= dict.fromkeys(["copied_share", "unseen_share"], math.nan)
        new |= dict.fromkeys(["score_without_copies", "_held_out", "pos_label"])
    elif "training_accuracy" in old:
        new |= {"training_score": old["training_accuracy"], "baseline_score": math.nan}
    else:
        new = {}
    return {"fields": old | new}


_FORMAT = Format(_with_scoring)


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
        return _FORMAT.stamped({"fields": dict(vars(self))})

    def __setstate__(self, state: State) -> None:
        vars(self).update(_FORMAT.upgraded(state, f"this {type(self).__name__}")["fields"])


def in_sentence(title: str) -> str:
    """Without its capital, unless it starts with an abbreviation."""
    return title[0].lower() + title[1:] if title[1:2].islower() else title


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
