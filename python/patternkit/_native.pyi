from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, Self, SupportsFloat, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.floating[Any]]
_Series: TypeAlias = tuple[_Floats, NDArray[np.uintp]]
_Warping: TypeAlias = tuple[int | None, float | None, bool]
_Settings: TypeAlias = tuple[float, int | None, Callable[[float], object] | None]
_Items: TypeAlias = tuple[int, Callable[[int, int], list[Any]]]
_Found: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]
_String: TypeAlias = str | bytes | bytearray | Sequence[Hashable] | NDArray[Any]
_Substitutions: TypeAlias = Mapping[tuple[str, str], float] | Mapping[tuple[bytes, bytes], float]

NO_MATCH: int
SUMMARY_FEATURES: int
VERSION: str

def note_fork() -> None: ...
def require_memory(size: float) -> None: ...
def cap_default_threads(cap: int) -> None: ...
def default_threads() -> int: ...
def simd_level() -> str: ...
def simd_levels() -> list[str]: ...
def set_simd_level(level: str) -> None: ...
def as_cutoff(value: SupportsFloat | None, name: str) -> float: ...
def interleave_columns(columns: list[_Floats], out: _Floats, n_jobs: int | None) -> None: ...
def first_non_finite(
    array: _Floats, copy: _Floats | None, n_jobs: int | None
) -> tuple[int, int] | None: ...
def levenshtein(
    a: _String,
    b: _String,
    *,
    max_distance: float | None = None,
    weights: Sequence[float] | None = None,
    substitutions: _Substitutions | None = None,
    transpose: bool | float | None = None,
    normalize: bool = False,
    **folding: bool,
) -> float | None: ...
def similarity(a: _String, b: _String, *, metric: str = "levenshtein", **params: Any) -> float: ...
def edit_script(
    a: _String, b: _String, weights: Any, substitutions: Any, transpose: Any, folding: Any
) -> tuple[float, str]: ...
def fold_text(item: Any, name: str, options: Mapping[str, Any]) -> Any: ...
def fold_strings(metric: Metric, given: Strings, name: str, n_jobs: int | None) -> Strings: ...
def small_matrix(
    a: object, b: object, name: object, params: dict[str, Any], max_distance: object
) -> NDArray[Any] | None: ...
def find_hits(
    pattern: Strings, text: str | NDArray[Any], strands: int, settings: _Settings
) -> list[NDArray[np.int64]]: ...
def call_barcodes(
    barcodes: Strings,
    reads: Strings | str,
    place: str | tuple[int, int],
    both_strands: bool,
    settings: _Settings,
) -> list[NDArray[np.int64]]: ...
def search_sites(
    patterns: Strings,
    source: Strings | str,
    options: tuple[bool, bool, bool, int | None],
    settings: _Settings,
) -> tuple[list[NDArray[np.int64]], NDArray[np.uint8], NDArray[np.uint8]]: ...
def site_cigars(
    patterns: Strings,
    rows: NDArray[np.int64],
    clips: NDArray[np.int64],
    texts: NDArray[np.uint8],
    is_protein: bool,
    indels: bool,
) -> NDArray[np.uint8]: ...

@final
class SequenceReader:
    def __new__(cls, path: str) -> Self: ...
    def read(self, count: int) -> list[NDArray[np.uint8]]: ...

@final
class Strings:
    def __new__(
        cls,
        items: Any,
        name: str,
        vocabulary: dict[Hashable, int],
        can_grow: bool,
        n_jobs: int | None = ...,
    ) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def are_bytes(self) -> bool | None: ...
    def first_missing(self) -> int | None: ...
    def symbols(self) -> NDArray[np.uint32]: ...
    def lengths(self) -> NDArray[np.int64]: ...
    @staticmethod
    def from_arrays(
        symbols: NDArray[np.uint32], lens: NDArray[np.int64], are_bytes: bool | None
    ) -> Strings: ...

@final
class EditCosts:
    def __new__(cls, metric: Metric) -> Self: ...
    @property
    def substitutions(self) -> list[tuple[int, int, float]]: ...

@final
class IndexedStrings:
    def __new__(cls, costs: EditCosts) -> Self: ...
    def __len__(self) -> int: ...
    def first(self, ids: NDArray[np.uintp], is_present: bool) -> int | None: ...
    def changed(
        self,
        removed: NDArray[np.uintp],
        strings: Strings,
        ids: NDArray[np.uintp],
        n_jobs: int | None,
    ) -> IndexedStrings: ...
    def content(self, are_bytes: bool | None) -> tuple[Strings, NDArray[np.uintp]]: ...
    def pairs(self, settings: _Settings) -> _Found: ...

@final
class Metric:
    def __new__(cls, kind: str, name: str, params: dict[str, Any], are_stored: bool) -> Self: ...
    @property
    def asymmetry(self) -> str | None: ...
    def params(self) -> dict[str, Any]: ...
    def capabilities(self) -> dict[str, Any]: ...
    def fits_int32(self, longest_query: int, longest_target: int, cutoff: float) -> bool: ...
    def mirrored(self) -> Metric | None: ...
    def check(self, patterns: Any, name: str) -> None: ...
    def summarise(
        self, patterns: Any, start: int, stop: int, n_jobs: int | None
    ) -> dict[str, Any]: ...
    def merge(self, first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]: ...
    def learn(self, summary: dict[str, Any], name: str) -> Metric: ...
    def bind(self, patterns: Any, purpose: str, n_jobs: int | None) -> Targets: ...

@final
class Targets: ...

def list_metrics() -> list[tuple[str, list[str]]]: ...
def longest_pattern(patterns: Any) -> int: ...
def summarize_series(series: _Series, out: _Doubles, n_jobs: int | None) -> None: ...
def quick_dtw(
    a: object,
    b: object,
    band: object,
    band_fraction: object,
    is_absolute: bool,
    max_distance: object,
) -> float | None: ...
def warp_distance(
    a: _Floats, b: _Floats, warping: _Warping, cutoff: float, n_jobs: int | None
) -> float: ...
def warp_path(
    a: _Floats, b: _Floats, warping: _Warping, n_jobs: int | None
) -> tuple[_Ids, float]: ...
def band_mistakes(
    series: _Series,
    summaries: _Doubles,
    labels: _Ids,
    warping: _Warping,
    widest: int,
    settings: _Settings,
) -> _Ids: ...
def aligned_means(
    series: _Series, center: _Doubles, warping: _Warping, n_jobs: int | None
) -> tuple[_Doubles, _Doubles]: ...

@final
class WindowFinder:
    def __new__(
        cls, query: _Floats, warping: _Warping, normalize: bool, k: int | None, radius: float
    ) -> Self: ...
    def feed(self, piece: _Floats, n_jobs: int | None) -> None: ...
    def finish(self) -> tuple[_Ids, _Doubles]: ...

@final
class Scan:
    @staticmethod
    def bound(queries: Any, targets: Targets) -> Scan: ...
    @staticmethod
    def indexed(queries: Strings, index: IndexedStrings) -> Scan: ...
    @staticmethod
    def callable(
        function: Callable[[Any, Any], float], queries: _Items, targets: _Items
    ) -> Scan: ...
    @staticmethod
    def precomputed(distances: _Floats) -> Scan: ...
    def fill(
        self,
        layout: Literal["rows", "transposed", "condensed", "paired"],
        out: NDArray[Any],
        settings: _Settings,
    ) -> None: ...
    def nearest(
        self, k: int, distances: NDArray[np.float64], ids: NDArray[np.int64], settings: _Settings
    ) -> None: ...
    def within(self, settings: _Settings) -> _Found: ...
    def pairs(self, settings: _Settings) -> _Found: ...

@final
class SvmKernel:
    def __new__(
        cls, name: str, gamma: float, coef0: float, degree: int, origin: NDArray[np.float64] | None
    ) -> Self: ...
    def train(
        self,
        data: _Floats,
        classes: list[NDArray[np.uintp]],
        penalties: NDArray[np.float64],
        settings: tuple[float, int, int, bool],
        n_jobs: int | None,
    ) -> list[tuple[NDArray[np.uintp], NDArray[np.float64], float, float, int, bool]]: ...
    def decide(
        self,
        support: tuple[_Floats, NDArray[np.uintp], NDArray[np.float64]],
        queries: _Floats,
        out: NDArray[np.float64],
        n_jobs: int | None,
    ) -> None: ...

def perceptron(
    rows: NDArray[np.float64],
    weights: NDArray[np.float64],
    settings: tuple[bool, float, float, bool, int | None, int],
) -> tuple[int, int, bool]: ...
def widrow_hoff(
    rows: NDArray[np.float64],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    settings: tuple[float, float, float, int],
) -> tuple[int, int, bool]: ...
def swap_medoids(
    medoids: NDArray[np.uintp],
    to_medoids: NDArray[np.float64],
    start: int,
    candidates: NDArray[np.float64],
) -> int | None: ...
def squares_to_means(
    patterns: _Floats, means: NDArray[np.float64], factors: _Floats, out: NDArray[np.float64]
) -> None: ...

_Ids: TypeAlias = NDArray[np.int64]
_Doubles: TypeAlias = NDArray[np.float64]

@final
class SpatialIndex:
    def __new__(
        cls,
        rows: _Floats,
        dim: int,
        metric: Metric | None,
        ids: _Ids | None,
        next_id: int,
        n_jobs: int | None,
    ) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def dim(self) -> int: ...
    def bytes(self) -> int: ...
    def fault(self) -> str | None: ...
    def items(self) -> tuple[_Ids, _Doubles, int]: ...
    def levels(self) -> list[_Doubles]: ...
    def nearest(
        self,
        queries: _Floats,
        filter: NDArray[np.uint8] | _Ids | None,
        k: int,
        distances: _Doubles,
        ids: _Ids,
        settings: _Settings,
    ) -> None: ...
    def nearest_one(
        self, query: object, takes_boxes: bool, k: object, max_distance: SupportsFloat | None
    ) -> tuple[_Doubles, _Ids] | None: ...
    def read_one(self, item: object, takes_boxes: bool) -> _Doubles | None: ...
    def select_one(
        self, query: object, takes_boxes: bool, predicate: str | None, radius: float
    ) -> _Found | None: ...
    def select(self, queries: _Floats, predicate: str | None, settings: _Settings) -> _Found: ...
    def count(self, queries: _Floats, predicate: str | None, settings: _Settings) -> _Ids: ...
    def pairs(self, other: SpatialIndex | None, settings: _Settings) -> _Found: ...
    def cursor(self, query: _Floats) -> SpatialCursor: ...
    def insert(self, rows: _Floats, ids: _Ids | None, n_jobs: int | None) -> int: ...
    def delete(self, ids: _Ids, n_jobs: int | None) -> None: ...
    def update(self, ids: _Ids, rows: _Floats, n_jobs: int | None) -> None: ...
    def insert_one(self, item: object, id: object) -> int | None: ...
    def delete_one(self, id: object) -> int | None: ...
    def update_one(self, id: object, item: object) -> int | None: ...

@final
class SpatialCursor:
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[float, int]: ...

_Scored: TypeAlias = tuple[list[int], float]
_Ties: TypeAlias = tuple[float, float]
_Term: TypeAlias = tuple[_Doubles, _Doubles, _Doubles, float]
_Rows: TypeAlias = NDArray[np.uintp]
_Sample: TypeAlias = tuple[_Doubles, _Rows, int, list[tuple[_Rows, _Rows]]]
_Means: TypeAlias = tuple[
    SeparabilityCriterion | Callable[[list[list[int]]], list[float]],
    int,
    int | None,
    Callable[[float], object],
]

@final
class SeparabilityCriterion:
    def __new__(
        cls,
        terms: Sequence[_Term],
        unridged: tuple[Sequence[_Term], _Term] | None,
        per_feature: float,
        least_eigenvalue: float,
        floor: float,
    ) -> Self: ...

@final
class SubsetSearch:
    def __new__(
        cls,
        forced: list[int],
        free: list[int],
        sizes: tuple[int, int],
        recorded: tuple[int, int],
        wanted: int,
        ties: _Ties,
    ) -> Self: ...
    def exhaustive(self, means: _Means, part: int, parts: int) -> None: ...
    def bound_by_all(self, means: _Means) -> None: ...
    def branch_and_bound(self, means: _Means) -> None: ...
    def sequential(self, means: _Means, forward: bool, floats: bool) -> None: ...
    def genetic(
        self, means: _Means, counts: tuple[int, int], rates: tuple[float, float], seed: int
    ) -> None: ...
    @property
    def done(self) -> float: ...
    @property
    def is_empty(self) -> bool: ...
    def findings(self) -> tuple[list[_Scored], list[_Scored], int, int, float]: ...

@final
class Validation:
    @staticmethod
    def neighbors(
        sample: _Sample, count: int, order: float, takes_root: bool, weighs_by_distance: bool
    ) -> Validation: ...
    @staticmethod
    def gaussians(
        sample: _Sample,
        structure: str,
        scales: _Doubles,
        means: _Doubles,
        covariances: _Doubles,
        log_priors: _Doubles,
    ) -> Validation: ...
    def score(
        self,
        subsets: list[list[int]],
        scoring: str,
        scores: _Doubles,
        n_jobs: int | None,
        watch: Callable[[float], object],
    ) -> None: ...

def assign_folds(
    order: NDArray[np.uintp],
    starts: NDArray[np.uintp],
    cells: tuple[NDArray[np.uintp], _Doubles],
    folds: int,
) -> NDArray[np.uintp]: ...
def rank_subsets(subsets: list[_Scored], wanted: int, ties: _Ties) -> list[_Scored]: ...
