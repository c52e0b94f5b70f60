"""Arrays kept on disk under a hash of everything that they were computed from."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from filelock import FileLock

from datamodules.storage import atomic_path, cache_dir
from envs.errors import InputError

FORMAT = 1
"""Raise this whenever the same input would give another entry."""
_SMALL_FILE_BYTES = 1 << 20

Arrays = dict[str, np.ndarray]


def cached(key: object, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays stored for a JSON value. If they are missing or damaged, one process computes them and others wait."""
    path = cache_dir() / f"text-v{FORMAT}" / f"{hashlib.sha256(msgspec.json.encode(key)).hexdigest()}.npz"
    if arrays := _read(path):
        return arrays
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not (arrays := _read(path)):
                arrays = compute()
                with atomic_path(path) as temporary:
                    np.savez(temporary, **dict[str, Any](arrays, count=len(arrays)))
    except OSError as error:
        raise InputError(f"Cannot cache text features: {error}. Set ERRANDS_CACHE to a writable folder.") from error
    return arrays


def _read(path: Path) -> Arrays | None:
    """The entry, or None. The archive's checksums cover each array, and the count shows that none has gone missing."""
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
        return arrays if arrays.pop("count") == len(arrays) else None
    except Exception:  # zipfile raises half a dozen unrelated types, depending on which byte is wrong
        return None


def pack(value: object) -> np.ndarray:
    """A JSON value as an array of bytes."""
    return np.frombuffer(msgspec.json.encode(value), dtype=np.uint8)


def unpack(array: np.ndarray) -> Any:
    return msgspec.json.decode(array.tobytes())


def file_digest(path: Path) -> str:
    """A hash of the file's content. A large file is read again only when the file system says that it has changed."""

    def digest() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read.")
    status = path.stat()
    if status.st_size <= _SMALL_FILE_BYTES:
        return digest()
    key = ["digest", str(path.resolve()), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return unpack(cached(key, lambda: {"digest": pack(digest())})["digest"])
