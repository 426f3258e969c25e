"""Pickling, `save` and `load`, written once for every index."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Self

from .._data import as_flag
from .._versions import Format, State
from . import files
from .files import reporting_damage


def _from_format_1(state: State) -> State:
    # Trees held only their items, as they still may: see `TreeIndex._restore`.
    # Nothing says who chose the ids. Where some numbers are skipped, it may have been the caller.
    return state | {"has_own_ids": "ids" in state and len(state["ids"]) != state["next_id"]}


FORMAT = Format(_from_format_1)


class Stored(ABC):
    """An object whose whole state is plain data: numbers, text, containers and numeric arrays.

    Its own fields are slots, so that `vars` holds only what a user has set.
    """

    __slots__ = ("__dict__", "__weakref__")
    #: Whether it can search a file where it lies. If not, mapping would only skip the checksum.
    _can_map: ClassVar[bool] = True

    @abstractmethod
    def _export(self) -> State: ...

    @abstractmethod
    def _restore(self, state: State, is_mapped: bool) -> None:
        """Become what `_export` described. The state may come from anywhere, so check it."""

    def __getstate__(self) -> State:
        return FORMAT.stamped(self._export() | {"attributes": dict(vars(self))})

    def __setstate__(self, state: State) -> None:
        self._restore(FORMAT.upgraded(state, f"this {type(self).__name__}"), False)
        vars(self).update(state.get("attributes", {}))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index to a file. If that fails, a file already at `path` is left as it was.

        Parameters
        ----------
        path : str or path
            A file that is replaced keeps its owner and permissions.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from patternkit.spatial import KDTree
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     KDTree([[0, 0], [3, 4]]).save(pathlib.Path(folder, "tree"))
        """
        files.write(Path(path), FORMAT.version, self._kind(), self._export())

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, mmap: bool = False) -> Self:
        """Read an index that `save` wrote. Unlike unpickling, this runs no code from the file.

        Parameters
        ----------
        path : str or path
            The file to read.
        mmap : bool
            Map the file rather than read it. A tree, or a `ScanIndex` of vectors, then opens at
            once, and processes share its memory; a tree is copied when it is first changed. Only
            the header is checked against its checksum, so damage may give wrong answers, though
            never a crash. `save` may replace the file meanwhile, but nothing may write into it.

        Returns
        -------
        index
            One of this class, equal to the one that was saved.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from patternkit.spatial import KDTree
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     KDTree([[0, 0], [3, 4]]).save(path := pathlib.Path(folder, "tree"))
        ...     KDTree.load(path).query([3, 3]).indices
        array([1])
        """
        name, mmap = f"'{os.fspath(path)}'", as_flag(mmap, "mmap")
        with reporting_damage(name):
            kind, state, is_mapped = files.read(Path(path), name, FORMAT, mmap and cls._can_map)
            if kind != cls._kind():
                raise files.Refusal(f"{name} holds a {kind}, not a {cls._kind()}; use {kind}.load")
            index = cls.__new__(cls)
            index._restore(state, is_mapped)
        return index

    @classmethod
    def _kind(cls) -> str:
        """The name of the library's own class, which a user's subclass shares."""
        return next(
            base for base in cls.__mro__ if base.__module__.startswith("patternkit.")
        ).__name__
