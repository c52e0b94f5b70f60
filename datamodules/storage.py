"""Where Errands keeps what it downloads and computes, and how it writes files."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    """`ERRANDS_CACHE`, or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("ERRANDS_CACHE") or platformdirs.user_cache_path("errands")).expanduser()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a name at which to create a file or folder. It becomes `path` if the block succeeds, or else is removed.

    The name is a hidden sibling with the same suffix, for writers that choose a format by it. Missing parents are made.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield temporary
        for written in temporary.rglob("*") if temporary.is_dir() else [temporary]:
            if written.is_file():
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        else:
            temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file whole or not at all."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
