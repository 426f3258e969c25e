"""Geometries of shapely and GeoPandas, and their coordinate reference systems."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .errors import ROW, RowTypeError, RowValueError
from .values import is_missing


class Geometries(NamedTuple):
    #: None where one is missing.
    shapes: NDArray[np.object_]
    #: A pyproj CRS, or None if the container has none.
    crs: Any
    is_single: bool


def import_shapely() -> Any:
    try:
        return import_module("shapely")
    except ImportError as error:
        raise ImportError(
            'geometries need shapely; in a clone of patternkit, run pip install ".[geometry]"'
        ) from error


def as_geometries(X: Any, name: str) -> Geometries:
    """One geometry, a collection of them, or the active column of a GeoDataFrame."""
    shapely = import_shapely()
    if isinstance(X, shapely.Geometry):
        return Geometries(np.array([X], dtype=object), None, True)
    crs = None
    if hasattr(type(X), "crs"):
        X = X.geometry if hasattr(type(X), "geometry") else X
        crs, X = X.crs, np.asarray(X, dtype=object)
    if isinstance(X, np.ndarray) and X.ndim == 1:
        shapes = X.astype(object)
    else:
        shapes = np.fromiter(as_items(X, name), dtype=object)
    for row in np.flatnonzero(~shapely.is_valid_input(shapes)).tolist():
        if np.ndim(shapes[row]) or not is_missing(shapes[row]):
            raise RowTypeError(
                f"{name}[{ROW}] is a {type(shapes[row]).__name__}, not a shapely geometry; convert "
                "with shapely.points, shapely.from_wkt or shapely.from_wkb",
                name,
                row,
            )
        shapes[row] = None
    return Geometries(shapes, crs, False)


def as_lat_lon(points: Any, name: str = "points") -> tuple[Any, Any]:
    """The coordinates of shapely points, whose x is the longitude."""
    first = points if not np.iterable(points) else next(iter(points), None)
    is_geometry = hasattr(type(points), "crs") or type(first).__module__.startswith("shapely")
    if not is_geometry and first is not None:
        raise TypeError(
            f"{name} must be shapely points or a GeoSeries; for numbers, write lat= and lon=, "
            "so that the two cannot be exchanged"
        )
    shapes, crs, is_single = as_geometries(points, name)
    if crs is not None and not (crs.is_geographic and crs.axis_info[0].unit_name == "degree"):
        raise ValueError(
            f"{name} is in {crs.name}, not degrees; use {name}.to_crs(4326), or GeometryIndex"
        )
    shapely = import_shapely()
    if not (is_point := (shapely.get_type_id(shapes) == 0) & ~shapely.is_empty(shapes)).all():
        raise RowValueError(
            f"{name}[{ROW}] is missing, empty or not a point; drop it, or use GeometryIndex",
            name,
            int(is_point.argmin()),
        )
    lon, lat = shapely.get_coordinates(shapes).T
    return (lat[0], lon[0]) if is_single else (lat, lon)
