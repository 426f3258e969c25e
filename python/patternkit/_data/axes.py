"""Columns that are named as coordinates, or as the corners of boxes."""

from typing import Any

from .containers import column_names

#: The names of the two ends of x, and then of y.
_BOUNDS = [
    ("minx", "maxx", "miny", "maxy"),
    ("xmin", "xmax", "ymin", "ymax"),
    ("minlon", "maxlon", "minlat", "maxlat"),
    ("lonmin", "lonmax", "latmin", "latmax"),
    ("left", "right", "bottom", "top"),
    ("west", "east", "south", "north"),
]
_AXES = {
    **dict.fromkeys(["x", "lon", "lng", "long", "longitude", "easting"], "x"),
    **dict.fromkeys(["y", "lat", "latitude", "northing"], "y"),
    **{name: axis for names in _BOUNDS for name, axis in zip(names, "xxyy", strict=True)},
}


def looks_like_bounds(X: Any) -> bool:
    """Whether the columns of a dataframe are named as the corners of boxes."""
    names = set(map(_plain, column_names(X) or ()))
    return any(names.issuperset(corners) for corners in _BOUNDS)


def are_axes_exchanged(first: list[Any], second: list[Any]) -> bool:
    """Whether one side has x before y and the other y before x, in points or in boxes."""
    return {_axes_of(first)[:2], _axes_of(second)[:2]} == {"xy", "yx"}


def require_corner_order(names: list[Any] | None, name: str) -> None:
    """Refuse boxes that give both ends of one axis first, as an extent does."""
    if names and (axes := _axes_of(names)) and len(axes) == 4 and axes[:2] != axes[2:]:
        raise ValueError(
            f"{name} has the columns {names}, but a box is its lower corner and then its upper "
            "one; select them in an order such as minx, miny, maxx, maxy"
        )


def _axes_of(names: list[Any]) -> str:
    """A letter for each column of a point or box in the plane, or "" if any is named otherwise."""
    axes = "".join(_AXES.get(_plain(name), "?") for name in names) if len(names) in (2, 4) else ""
    return axes if axes.count("x") == axes.count("y") and "?" not in axes else ""


def _plain(name: Any) -> str:
    return str(name).lower().replace("_", "")
