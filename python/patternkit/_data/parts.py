"""The parts of a Dask collection."""

import re
import sys
from typing import Any

from .collections import as_items
from .containers import eager, is_frame, is_sparse, origin, shape_of
from .numbers import as_floats

# A list, tuple or array that is empty or opens with a string or a number; or bytes.
_PRINTED_SEQUENCE = re.compile(
    r"""\[\]|\(\)|[\[(] *(b?['"]|-?\d+[-.,e \]]|np\.).*(?<=[\])])|b(['"]).*\2""", re.DOTALL
)


def as_sliceable(collection: Any, name: str) -> Any:
    """A part, or a whole local collection, that `slice_rows` can cut."""
    if is_sparse(collection):
        as_floats(collection, name)
    collection = eager(collection, name)
    is_array = shape_of(collection) and hasattr(collection, "__getitem__")
    return collection if is_array else as_items(collection, name)


def may_be_made_text(collection: Any) -> bool:
    """Whether this is a Dask series or dataframe, and Dask is set to turn objects into text."""
    frames = sys.modules.get("dask.dataframe")
    if frames is None or not isinstance(collection, frames.Series | frames.DataFrame):
        return False
    return sys.modules["dask"].config.get("dataframe.convert-string", None) is not False


def unless_made_text(part: Any, name: str) -> Any:
    """The part, unless it is one column in which every value is a printed list, tuple or bytes."""
    column = part.iloc[:, 0] if is_frame(part) and part.shape[1] == 1 else part
    if origin(column) != ("pandas", "column", "Series") or column.dtype != "string":
        return part
    present = column.dropna()
    if len(present) and all(map(_PRINTED_SEQUENCE.fullmatch, present)):
        raise TypeError(
            f"{name} holds text such as {present.iloc[0][:40]!r}: Dask turns lists and bytes into "
            'text. Call dask.config.set({"dataframe.convert-string": False}) before making the '
            "series, which also lets such text through if it is meant"
        )
    return part
