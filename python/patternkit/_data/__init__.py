"""The only code that looks at users' containers: it checks and converts data and arguments."""

from .alignment import (
    has_own_integer_labels,
    looks_like_bounds,
    plain_labels,
    require_aligned,
    require_label_order,
    require_same_column_order,
)
from .arguments import as_flag, as_integer, as_jobs, as_radius
from .building import build_frame, in_library, take_or_null
from .collections import as_items, as_objects, is_one_item
from .columns import Column, read_column
from .containers import (
    column_names,
    feature_names,
    header_of,
    is_column,
    is_frame,
    is_sparse,
    library_of,
    names_in_rows,
    row_labels,
    shape_of,
)
from .copies import number_copies
from .errors import ROW, RowError, RowTypeError, RowValueError, renumbered, rows_from
from .floats import Floats
from .frames import frame_columns
from .geometries import Geometries, as_geometries, as_lat_lon, import_shapely
from .ids import Filter, Ids, as_filter, as_ids, look_up
from .keys import BlockNumbers
from .labels import as_counts, as_groups, as_label_array, as_targets, as_weights, encode_labels
from .numbers import as_array, as_floats, as_matrix, non_finite_error
from .parts import as_sliceable, may_be_made_text, unless_made_text
from .plain_keys import Keyed, number_blocks
from .rows import (
    as_indexable,
    concatenate_rows,
    count_columns,
    count_rows,
    has_rows,
    slice_rows,
    take_block,
    take_columns,
    take_rows,
)
from .series import (
    Layout,
    SeriesSet,
    as_layout,
    as_long_series,
    as_one_series,
    as_piece,
    as_series_set,
    channel_names,
    is_one_series,
    laid_out,
    require_many_series,
)
from .sparse import as_csr, as_matrix_or_csr
from .strings import is_one_string, plain_string, string_column, string_items, string_source
from .substitutions import as_pair_scores
from .tables import Table, as_table, is_one_row, require_known_keys
from .values import ColumnType, is_missing

__all__ = [
    "ROW",
    "BlockNumbers",
    "Column",
    "ColumnType",
    "Filter",
    "Floats",
    "Geometries",
    "Ids",
    "Keyed",
    "Layout",
    "RowError",
    "RowTypeError",
    "RowValueError",
    "SeriesSet",
    "Table",
    "as_array",
    "as_counts",
    "as_csr",
    "as_filter",
    "as_flag",
    "as_floats",
    "as_geometries",
    "as_groups",
    "as_ids",
    "as_indexable",
    "as_integer",
    "as_items",
    "as_jobs",
    "as_label_array",
    "as_lat_lon",
    "as_layout",
    "as_long_series",
    "as_matrix",
    "as_matrix_or_csr",
    "as_objects",
    "as_one_series",
    "as_pair_scores",
    "as_piece",
    "as_radius",
    "as_series_set",
    "as_sliceable",
    "as_table",
    "as_targets",
    "as_weights",
    "build_frame",
    "channel_names",
    "column_names",
    "concatenate_rows",
    "count_columns",
    "count_rows",
    "encode_labels",
    "feature_names",
    "frame_columns",
    "has_own_integer_labels",
    "has_rows",
    "header_of",
    "import_shapely",
    "in_library",
    "is_column",
    "is_frame",
    "is_missing",
    "is_one_item",
    "is_one_row",
    "is_one_series",
    "is_one_string",
    "is_sparse",
    "laid_out",
    "library_of",
    "look_up",
    "looks_like_bounds",
    "may_be_made_text",
    "names_in_rows",
    "non_finite_error",
    "number_blocks",
    "number_copies",
    "plain_labels",
    "plain_string",
    "read_column",
    "renumbered",
    "require_aligned",
    "require_known_keys",
    "require_label_order",
    "require_many_series",
    "require_same_column_order",
    "row_labels",
    "rows_from",
    "shape_of",
    "slice_rows",
    "string_column",
    "string_items",
    "string_source",
    "take_block",
    "take_columns",
    "take_or_null",
    "take_rows",
    "unless_made_text",
]
