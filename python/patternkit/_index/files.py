"""The layout of a saved index. Nothing in it is code, and all numbers are little-endian.

======== ==========================================================================================
Part     Content
======== ==========================================================================================
preamble 8 magic bytes, the format's version (4 bytes), and the length of the header (8 bytes)
header   JSON: the kind of index, the dtype and shape of each array, and the state that names them
         In format 2, the CRC-32 of the file so far (4 bytes) follows.
arrays   The bytes of each. In format 2, zeros before each make it start at a multiple of 64.
checksum Of all the above: in format 2 its CRC-32, and in format 1 its SHA-256
======== ==========================================================================================
"""

import errno
import hashlib
import io
import json
import math
import mmap
import os
import re
import secrets
import stat
import struct
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._runtime import allocate
from .._versions import Format, LaterFormatError, State

_MAGIC = b"\x89PKINDEX"
_PREAMBLE = struct.Struct("<8sIQ")
_ALIGNMENT = 64
#: Ctrl-C is heard between pieces.
_PIECE_BYTES = 4 << 20
_BYTES_BETWEEN_SYNCS = 32 << 20
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "frozenset": frozenset}


class Refusal(ValueError):
    """A fault whose message is already complete."""


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Whatever a false state makes go wrong becomes a ValueError that names the file."""
    try:
        yield
    except (Refusal, LaterFormatError) as refusal:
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


class _Crc32:
    """With the methods of a `hashlib` hash. On any CPU it keeps up with a disk."""

    digest_size = 4

    def __init__(self, data: bytes = b"") -> None:
        self._value = zlib.crc32(data)

    def update(self, data: Any) -> None:
        self._value = zlib.crc32(data, self._value)

    def digest(self) -> bytes:
        return self._value.to_bytes(self.digest_size, "little")


def write(path: Path, version: int, kind: str, state: State) -> None:
    arrays: list[NDArray[Any]] = []
    encoded = _encode(state, arrays)
    layout = [[array.dtype.str, array.shape] for array in arrays]
    header = json.dumps([kind, layout, encoded], ensure_ascii=False).encode(
        "utf-8", "surrogatepass"
    )
    head = _PREAMBLE.pack(_MAGIC, version, len(header)) + header
    checksum, synced = _Crc32(), 0
    with replacing(path) as file:
        for part in [head + _Crc32(head).digest(), *map(_bytes_of, arrays)]:
            for piece in [bytes(-file.tell() % _ALIGNMENT), *_pieces(part)]:
                checksum.update(piece)
                file.write(piece)
                # One wait for the disk at the end could not be interrupted.
                if file.tell() > synced + _BYTES_BETWEEN_SYNCS:
                    os.fsync(file.fileno())
                    synced = file.tell()
        file.write(checksum.digest())


@contextmanager
def replacing(given: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `given` only once it is whole and on the disk."""
    path = given.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save to '{given}': its folder does not exist")
    old = path.stat() if path.exists() else None
    if old and path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "cannot save over a folder", str(given))
    if old and not stat.S_ISREG(old.st_mode):
        raise io.UnsupportedOperation(f"cannot save to '{given}': it is not a regular file")
    # Renaming would replace even a file that may not be written.
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "cannot save over a read-only file", str(given))
    draft = path.with_name(f".patternkit-{secrets.token_hex(8)}.tmp")
    reason = "cannot write in the file's folder, or cannot keep its owner"
    try:
        with draft.open("xb") as file:
            if old:
                new = draft.stat()
                if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    os.chown(draft, old.st_uid, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Windows refuses to replace a file that is open or mapped.
        reason = "cannot replace the file; another program or a mapped index may have it open"
        draft.replace(path)
    except PermissionError as error:
        raise PermissionError(error.errno, reason, str(given)) from None
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path, name: str, history: Format, maps: bool) -> tuple[str, State, bool]:
    """The kind of index, its state in today's format, and whether its arrays are mapped."""
    truncated = Refusal(f"{name} is truncated or damaged: its length is not what it says")
    mismatch = Refusal(f"{name} is damaged: its checksum does not match its content")
    with path.open("rb") as file:
        size, head = os.fstat(file.fileno()).st_size, file.read(_PREAMBLE.size)
        if not _MAGIC.startswith(head[: len(_MAGIC)]):
            raise Refusal(f"{name} is not a saved patternkit index")
        _, version, header_length = _PREAMBLE.unpack(head.ljust(_PREAMBLE.size, b"\0"))
        history.require_readable(version, name)
        # Lengths are checked against the file's size, so that a damaged one allocates nothing.
        if version < 1 or _PREAMBLE.size + header_length > size:
            raise truncated
        head += file.read(header_length)
        if version > 1 and file.read(_Crc32.digest_size) != _Crc32(head).digest():
            raise mismatch
        kind, layout, state = json.loads(head[_PREAMBLE.size :].decode("utf-8", "surrogatepass"))
        checksum, alignment = (_Crc32(), _ALIGNMENT) if version > 1 else (hashlib.sha256(), 1)
        spans, end = [], file.tell()
        for dtype, shape in layout:
            if not re.fullmatch("[<|][biuf][1248]", dtype) or min(shape, default=0) < 0:
                raise TypeError("it lists an array that is not numeric")
            start = end + -end % alignment
            end = start + math.prod(shape) * np.dtype(dtype).itemsize
            spans.append(slice(start, end))
        if end + checksum.digest_size != size:
            raise truncated
        if is_mapped := maps and version > 1:
            content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        else:
            content = _read_start(file, end, checksum)
            if file.read() != checksum.digest():
                raise mismatch
    arrays = [
        np.require(content[span].view(dtype).reshape(shape), np.dtype(dtype).newbyteorder("="), "A")
        for span, (dtype, shape) in zip(spans, layout, strict=True)
    ]
    return kind, history.upgraded(_decode(state, arrays) | {"format": version}, name), is_mapped


def _read_start(file: BinaryIO, length: int, checksum: Any) -> NDArray[np.uint8]:
    """The first bytes of a file, aligned. A second thread sums one piece while the next is read."""
    room = allocate((length + _ALIGNMENT,), np.uint8)
    content = room[-room.ctypes.data % _ALIGNMENT :][:length]
    file.seek(0)
    with ThreadPoolExecutor(1) as helper:
        summing = None
        for piece in _pieces(content.data):
            file.readinto(piece)  # type: ignore[attr-defined]
            if summing:
                summing.result()
            is_whole = len(piece) == _PIECE_BYTES
            summing = helper.submit(checksum.update, piece) if is_whole else checksum.update(piece)
    return content


def _pieces(data: Any) -> list[Any]:
    return [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]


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
