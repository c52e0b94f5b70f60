"""Builds a VirtualHome folder in the cache from two pinned commits."""

import hashlib
import re
import shutil
import sys
import tarfile
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from datamodules.storage import atomic_path, cache_dir
from envs.errors import InputError


class Archive(NamedTuple):
    """The files of a commit that match `members` below its folder `source` go below the root's folder `target`."""

    commit: str
    source: str
    members: str
    target: str


ARCHIVE_URL = "https://github.com/xavierpuigf/virtualhome/archive/{commit}.tar.gz"
ARCHIVES = (
    Archive(
        commit="fc8b7a5062afa981b832bf228027b8d9ffd90a42",
        source="dataset_augmentation/programs_processed_precond_nograb_morepreconds/",
        members=r"withoutconds/[\w-]+/[\w-]+\.txt|initstate/[\w-]+/[\w-]+\.json",
        target="programs",
    ),
    Archive(
        commit="5b8a652d7e11af97bf4f50c355af85ca664cae85",
        source="",
        members=r"(example_graphs/TrimmedTestScene[1-7]_graph|resources/(properties_data|class_name_equivalence))\.json",
        target=".",
    ),
)
CONTENT_HASH = "adc229edf533a6052ed9cf942aeee85a46a41464b38a68279dc072f9980e5c2e"
"""Of the extracted files, since GitHub does not promise that an archive's bytes stay the same."""


def downloaded_root() -> Path:
    """The folder in the cache. It exists only once it is complete and verified."""
    root = cache_dir() / "virtualhome" / CONTENT_HASH[:16]
    if root.is_dir():
        return root
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(root.parent / "download.lock"):
            if not root.is_dir():
                _build(root)
    except KeyboardInterrupt:
        print(_failure("it was interrupted"), file=sys.stderr)
        raise
    except (EOFError, OSError, ValueError, tarfile.TarError, zlib.error) as error:
        raise InputError(_failure(str(error))) from error
    return root


def content_hash(root: Path) -> str:
    """A hash of the names and bytes of the files that a download supplies."""
    digest = hashlib.sha256()
    for archive in ARCHIVES:
        folder = root / archive.target
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
            if re.fullmatch(archive.members, name):
                digest.update(name.encode() + b"\0" + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()


def _build(root: Path) -> None:
    for abandoned in root.parent.glob(".*.partial"):  # by a process that was killed
        shutil.rmtree(abandoned)
    print(f"Downloading VirtualHome (CC BY-NC-SA 4.0: non-commercial use only) to {root}", file=sys.stderr)
    with atomic_path(root) as folder:
        for archive in ARCHIVES:
            _fetch(archive, folder / archive.target)
        if content_hash(folder) != CONTENT_HASH:
            raise ValueError("the files do not have the pinned content hash")


def _fetch(archive: Archive, folder: Path) -> None:
    """Only regular files are copied, and the patterns admit no name that leads out of the folder."""
    import pooch

    wanted = re.compile(f"[^/]+/{re.escape(archive.source)}({archive.members})")
    with tempfile.TemporaryFile() as file:
        pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16)(
            ARCHIVE_URL.format(commit=archive.commit), file, None
        )
        file.seek(0)
        with tarfile.open(fileobj=file, mode="r:gz") as tar:
            for member in tar:
                if member.isfile() and (match := wanted.fullmatch(member.name)) and (data := tar.extractfile(member)):
                    path = folder / match[1]
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data.read())


def _failure(reason: str) -> str:
    sources = " and ".join(ARCHIVE_URL.format(commit=archive.commit) for archive in ARCHIVES)
    return (
        f"Could not download VirtualHome: {reason}.\n"
        "Try again, or give a copy as data.root=FOLDER. The folder needs programs/withoutconds, programs/initstate, "
        f"example_graphs and resources, from {sources}."
    )
