"""The counts, means and scatter of classes: one summary that batches and machines can merge.

Idea: each class is measured from a typical value of its own, so an offset costs no accuracy and a
constant feature has a scatter of exactly zero. Two summaries merge by adding the scatter between
their means. Source: Chan, Golub and LeVeque (1983).
Cost: one pass, of n·d for variances alone and n·d² for matrices.

A *scatter* of d features is a square matrix, or else fewer than d rows R that stand for RᵀR. Wide
data therefore never builds a matrix of d² values.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .._data import Columns, as_floats, as_matrix
from .._native import class_moments, require_memory
from .arrays import Array, blocks, or_one, rows_by_class

#: Which scatters to keep: none, the sum over the classes, or one for each class.
Detail: TypeAlias = Literal["diagonal", "pooled", "full"]

# Sums of squares outside this range have lost digits, or soon will.
_LEAST_SQUARES, _MOST_SQUARES = 1e-280, 1e300
# This share of the total variance is no more than the rounding of the values.
_NEGLIGIBLE = 1e-30
# Measured from an outlier, a class loses no more than a factor of its size in accuracy.
_FEW_ROWS = 32
# Below this many rows for each class, picking samples from columns costs more than one whole copy.
_LEAST_ROWS_IN_COLUMNS = 1024


class ClassStatistics(NamedTuple):
    """Each array but `counts` and `rows` has a row for each class and a column for each feature."""

    #: The total weight of each class. Without weights, its number of rows.
    counts: Array
    #: The weight of the values that are not missing. Only the "diagonal" detail allows missing
    #: values.
    present: Array
    #: A mean is its origin plus its offset, which together hold more digits than one float.
    origins: Array
    offsets: Array
    #: The sums of squared deviations from the means.
    squares: Array
    scatters: list[Array]
    #: The number of rows of each class whose weight is not 0.
    rows: Array | None = None

    @property
    def samples(self) -> int:
        """How many patterns there are. A weight above 1 stands for copies."""
        total = round(float(self.counts.sum()))
        return total if self.rows is None else max(total, int(self.rows.sum()))

    @property
    def means(self) -> Array:
        means: Array = self.origins + self.offsets
        return means

    def of_classes(self, chosen: Sequence[int]) -> "ClassStatistics":
        """The summary of some of the classes, in the "diagonal" detail."""
        counts, present, origins, offsets, squares = (field[list(chosen)] for field in self[:5])
        return ClassStatistics(counts, present, origins, offsets, squares, [])

    def of_features(self, chosen: Array | slice) -> "ClassStatistics":
        """The summary of some of the features, in the "diagonal" detail."""
        present, origins, offsets, squares = (field[:, chosen] for field in self[1:5])
        return ClassStatistics(self.counts, present, origins, offsets, squares, [])

    def overall(self) -> tuple[Array, Array, Array]:
        """The mean of all classes, the class means less that, and the total variances."""
        anchor = np.take_along_axis(self.origins, self.present.argmax(axis=0)[None], axis=0)[0]
        totals = or_one(self.present.sum(axis=0))
        gaps = self.origins - anchor + self.offsets
        shift = (self.present * gaps).sum(axis=0) / totals
        gaps = np.where(self.present > 0, gaps - shift, 0)
        return anchor + shift, gaps, (self.squares + self.present * gaps**2).sum(axis=0) / totals

    def scales(self, total: Array | None = None) -> Array:
        """The unit of each feature, by which floors and ranks are judged; 0 if it is constant.

        It is the deviation within classes or, if no class varies, the least step between them.
        `total` is the variances of `overall`, if they are at hand.
        """
        within = self.squares.sum(axis=0) / or_one(self.present.sum(axis=0))
        total = self.overall()[2] if total is None else total
        if (within > _NEGLIGIBLE * total).all():
            return np.asarray(np.sqrt(within))
        steps = np.minimum(self.steps(), np.sqrt(total))
        return np.where(within > _NEGLIGIBLE * total, np.sqrt(within), steps)

    def steps(self) -> Array:
        """For each feature, the least gap between classes that are constant in it, or infinity."""
        _, gaps, total = self.overall()
        is_flat = (self.present > 0) & (self.squares <= _NEGLIGIBLE * total * self.present)
        steps = np.diff(np.sort(np.where(is_flat, gaps, np.nan), axis=0), axis=0)
        least: Array = steps.min(axis=0, initial=np.inf, where=steps > 1e-12 * np.sqrt(total))
        return least

    def merge(self, other: "ClassStatistics") -> "ClassStatistics":
        """The summary of both samples, which must have the same classes and detail."""
        present = self.present + other.present
        origins = np.where(self.present > 0, self.origins, other.origins)
        with np.errstate(over="ignore", invalid="ignore"):
            steps = (other.origins - origins) + (other.offsets - self.offsets)
            share = other.present / or_one(present)
            links = steps * np.sqrt(self.present * share)
            squares = self.squares + other.squares + links**2
            scatters = add_rows(self.scatters, links, other.scatters)
        offsets, counts = self.offsets + steps * share, self.counts + other.counts
        rows = None if self.rows is None or other.rows is None else self.rows + other.rows
        return checked(ClassStatistics(counts, present, origins, offsets, squares, scatters, rows))[
            0
        ]


def summarise(
    X: Array | Columns,
    labels: Array | None,
    classes: int,
    detail: Detail,
    weights: Array | None = None,
    *,
    is_rough: bool = False,
    n_jobs: int | None = None,
) -> ClassStatistics:
    """Summarise the rows of `X`, which are all of one class if there are no `labels`.

    Infinity is refused in any row that has weight, and so is NaN unless the detail is "diagonal".
    If `is_rough`, float32 patterns are multiplied in float32.
    """
    if not isinstance(X, Columns):
        X = as_floats(X, "X")
    elif len(X) < _LEAST_ROWS_IN_COLUMNS * classes:
        X = X[:]
    features = X.shape[1]
    if labels is None:
        members = [np.arange(len(X)) if weights is None else np.flatnonzero(weights)]
    else:
        members = rows_by_class(labels, classes, weights)
    sizes = np.array([len(rows) for rows in members])
    counts = sizes if weights is None else np.array([weights[rows].sum() for rows in members])
    heights = {"diagonal": sizes[:0], "pooled": sizes.sum(keepdims=True), "full": sizes}[detail]
    require_memory(8 * features * int(5 * classes + np.minimum(heights, features).sum()))
    origins = np.zeros((classes, features))
    with np.errstate(over="ignore", invalid="ignore"):
        if detail == "pooled" and heights[0] < features:
            # Wide data is pooled by centring each class in its own share of one root.
            scatters = [np.empty((heights[0], features))]
            roots = dict(enumerate(np.split(scatters[0], sizes.cumsum()[:-1])))
        else:
            small = np.flatnonzero(heights < features).tolist()
            roots = {c: np.empty((sizes[c], features)) for c in small}
        fields, squared = np.zeros((4, classes, features)), []
        for c in np.flatnonzero(sizes).tolist():
            rows, is_root = members[c], c in roots
            # A root is centred before it is squared, so any of its rows will do as the origin.
            if is_any := weights is None and (is_root or len(rows) <= _FEW_ROWS):
                origins[c] = X[rows[:1]][0]
            if not is_any or np.isnan(origins[c]).any():
                origins[c] = _typical(X, rows)
            if is_root:
                own = None if weights is None else weights[rows]
                fields[1:, c] = _centre(X, rows, own, origins[c], roots[c])
            else:
                squared.append(c)
    count = len(squared) if detail == "full" else 0 if roots else len(heights)
    found, dense = np.empty((len(squared), 4, features)), np.empty((count, features, features))
    if found.size:
        table = X.arrays if isinstance(X, Columns) else X
        chosen = [members[c].view(np.uintp) for c in squared]
        own = None if weights is None else np.ascontiguousarray(weights, np.float64)
        class_moments(table, chosen, own, origins[squared], is_rough, n_jobs, (found, dense))
        fields[:, squared] = found.swapaxes(0, 1)
    if detail == "full":
        each = dict(zip(squared, dense, strict=True)) | roots
        scatters = [each[c] for c in range(classes)]
    elif not roots:
        scatters = list(dense)
    present, offsets, squares, reaches = fields
    if detail != "diagonal":
        present[:] = counts[:, None]
        if not np.isfinite(squares).all():
            as_matrix(X[:], "X")
    statistics, flat, _ = checked(
        ClassStatistics(counts, present, origins, offsets, squares, scatters, sizes)
    )
    if len(flat):
        values = np.where(present[:, flat] > 0, origins[:, flat], np.nan)
        varies = reaches[:, flat].any(axis=0) | (np.fmin.reduce(values) < np.fmax.reduce(values))
        if varies.any():
            raise underflow_error(flat[varies.argmax()])
    return statistics


def _typical(X: Array | Columns, rows: Array) -> Array:
    """For each feature, a value that it takes near its median; 0 if it is always missing."""
    sample = np.sort(X[rows[:: len(rows) // 9 + 1]], axis=0)
    middle = (np.count_nonzero(sample == sample, axis=0) - 1) // 2
    typical: Array = np.take_along_axis(sample, middle[None], axis=0)[0]
    for feature in np.flatnonzero(middle < 0):
        values = X.arrays[feature][rows] if isinstance(X, Columns) else X[rows, feature]
        typical[feature] = np.nan_to_num(values[np.isnan(values).argmin()])
    return typical


def _centre(
    X: Array | Columns, rows: Array, weights: Array | None, origin: Array, root: Array
) -> tuple[Array, Array, Array]:
    """Fill `root` with one class's centred rows. Returns its offsets, its squares, and which of its
    features vary.
    """
    for block in blocks(len(rows), X.shape[1], 1):
        np.subtract(X[rows[block]], origin, out=root[block])
    varies = np.asarray(root.any(axis=0))
    offset = root.mean(axis=0) if weights is None else weights @ root / weights.sum()
    root -= offset
    if weights is not None:
        root *= np.sqrt(weights)[:, None]
    return offset, np.einsum("ij,ij->j", root, root), varies


def centred_blocks(
    X: Array, statistics: ClassStatistics, weights: Array | None = None
) -> Iterator[Array]:
    """The rows less the mean of the first class, in blocks that are tall enough to repay a QR."""
    origin, offset, features = statistics.origins[0], statistics.offsets[0], X.shape[1]
    for rows in blocks(X.shape[0], features, 4 * features):
        centred = X[rows] - origin - offset
        yield centred if weights is None else centred * np.sqrt(weights[rows, None])


def as_dense(scatter: Array) -> Array:
    return scatter if len(scatter) == scatter.shape[1] else scatter.T @ scatter


def add_scatters(scatters: Sequence[Array], rows: Array | None = None) -> Array:
    """The sum of some scatters and of the outer products of any number of `rows`."""
    features = scatters[0].shape[1]
    roots = [part for part in scatters if len(part) < features]
    dense = [part for part in scatters if len(part) == features]
    if len(scatters) == 1 and rows is None:
        return scatters[0]
    root = np.vstack([*roots, np.empty((0, features)) if rows is None else rows])
    return sum(dense, root.T @ root) if dense or len(root) >= features else root


def add_rows(scatters: list[Array], rows: Array, *more: list[Array]) -> list[Array]:
    """Add a row for each class, and more scatters, to a pooled scatter or to those of classes."""
    shares = np.split(rows, len(scatters)) if scatters else []
    groups = zip(shares, scatters, *more, strict=True)
    return [add_scatters(parts, own[own.any(axis=1)]) for own, *parts in groups]


def checked(statistics: ClassStatistics) -> tuple[ClassStatistics, Array, Array]:
    """Refuse squares that overflow. Also gives the columns whose squares are too small to tell
    whether they vary, and the mean of every column.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        mean, _, variances = statistics.overall()
        is_safe = variances * statistics.counts.sum() < _MOST_SQUARES
    if not is_safe.all():
        raise ValueError(
            f"column {is_safe.argmin()} of X varies too widely: its squares overflow float64; "
            "scale it down"
        )
    return statistics, np.flatnonzero(variances < _LEAST_SQUARES), mean


def underflow_error(column: int) -> ValueError:
    return ValueError(
        f"column {column} of X varies too little: its squares underflow float64; scale it up"
    )
