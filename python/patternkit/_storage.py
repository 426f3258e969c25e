"""Pickling, `save` and `load`, written once for every index.

A file is, in order and little-endian: 8 magic bytes, the format version (4 bytes), the length of a
JSON header (8 bytes), the header, the bytes of each array that the header lists, and the SHA-256
of all that. Nothing in it is code.
"""

import hashlib
import json
import math
import os
import re
import secrets
import shutil
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

FORMAT = 1

_MAGIC = b"\x89PKINDEX"
_PREAMBLE = struct.Struct("<8sIQ")
_CHECKSUM_BYTES = 32
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "frozenset": frozenset}


class Stored(ABC):
    """An object whose whole state is plain data: numbers, text, containers and numeric arrays."""

    @abstractmethod
    def _export(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None:
        """Become what `_export` described. The state may come from anywhere, so check it."""

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, **self._export()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        _require_readable(state["format"], f"this {type(self).__name__}")
        self._restore(state)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index to a file. If that fails, a file already at `path` is left as it was."""
        arrays: list[NDArray[Any]] = []
        state = _encode(self._export(), arrays)
        layout = [[array.dtype.str, array.shape] for array in arrays]
        text = json.dumps([self._kind(), layout, state], ensure_ascii=False)
        header = text.encode("utf-8", "surrogatepass")
        preamble = _PREAMBLE.pack(_MAGIC, FORMAT, len(header))
        _write_atomically(Path(path), [preamble, header, *map(_bytes_of, arrays)])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read an index that `save` wrote. Unlike unpickling, this runs no code from the file."""
        name = f"'{os.fspath(path)}'"
        try:
            kind, state = _read(Path(path), name)
            if kind != cls._kind():
                raise _Refusal(f"{name} holds a {kind}, not a {cls._kind()}; use {kind}.load")
            index = cls.__new__(cls)
            index._restore(state)
        except _Refusal as refusal:
            raise ValueError(*refusal.args) from None
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise ValueError(f"{name} is damaged: {error}") from error
        return index

    @classmethod
    def _kind(cls) -> str:
        """The name of the library's own class, which a user's subclass shares."""
        return next(
            base for base in cls.__mro__ if base.__module__.startswith("patternkit.")
        ).__name__


class _Refusal(ValueError):
    """A fault whose message is already complete."""


def _require_readable(version: int, name: str) -> None:
    if version > FORMAT:
        raise _Refusal(
            f"{name} was stored in format {version}, which is newer than this patternkit reads "
            f"(up to {FORMAT}); upgrade patternkit"
        )


def _write_atomically(path: Path, parts: list[bytes | memoryview]) -> None:
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save to '{path}': its folder does not exist")
    draft = path.with_name(f".patternkit-{secrets.token_hex(8)}.tmp")
    checksum = hashlib.sha256()
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            for part in parts:
                checksum.update(part)
                file.write(part)
            file.write(checksum.digest())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path, name: str) -> tuple[str, dict[str, Any]]:
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if not _MAGIC.startswith(preamble[: len(_MAGIC)]):
            raise _Refusal(f"{name} is not a saved patternkit index")
        left = os.fstat(file.fileno()).st_size - len(preamble) - _CHECKSUM_BYTES
        checksum = hashlib.sha256(preamble)

        def read_array(dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any]:
            nonlocal left
            # Checked against the file's size first, so that a damaged length allocates nothing.
            left -= math.prod(shape) * dtype.itemsize
            if left < 0:
                raise _Refusal(f"{name} is truncated or damaged: it is shorter than it says")
            array = np.empty(shape, dtype)
            file.readinto(_bytes_of(array))
            checksum.update(_bytes_of(array))
            return array.astype(dtype.newbyteorder("="), copy=False)

        _, version, header_length = _PREAMBLE.unpack(preamble.ljust(_PREAMBLE.size, b"\0"))
        _require_readable(version, name)
        header = read_array(np.dtype(np.uint8), [header_length]).tobytes()
        kind, layout, state = json.loads(header.decode("utf-8", "surrogatepass"))
        if not all(re.fullmatch("[<|][biuf][1248]", dtype) for dtype, _ in layout):
            raise TypeError("it lists an array that is not numeric")
        arrays = [read_array(np.dtype(dtype), shape) for dtype, shape in layout]
        if file.read(_CHECKSUM_BYTES + 1) != checksum.digest():
            raise _Refusal(f"{name} is damaged: its checksum does not match its content")
    return kind, _decode(state, arrays)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """JSON's scalars stay themselves. Anything else becomes a list of its type and its content."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is bytes:
        return ["bytes", value.hex()]
    if type(value) is dict:
        return ["dict", [[_encode(part, arrays) for part in item] for item in value.items()]]
    if type(value) in _CONTAINERS.values():
        return [type(value).__name__, [_encode(item, arrays) for item in value]]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(np.asarray(value, value.dtype.newbyteorder("<"), order="C"))
        return ["array", len(arrays) - 1]
    raise TypeError(
        f"this index holds a {type(value).__name__}, which a saved file cannot hold without "
        "running code when it is loaded; use pickle instead"
    )


def _decode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](_decode(item, arrays) for item in content)
    readers: dict[str, Callable[[], Any]] = {
        "bytes": lambda: bytes.fromhex(content),
        "dict": lambda: {_decode(key, arrays): _decode(item, arrays) for key, item in content},
        "array": lambda: arrays[content],
    }
    return readers[kind]()
