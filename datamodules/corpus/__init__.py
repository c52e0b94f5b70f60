"""Corpora: where examples come from."""

from pathlib import Path

from configs.schema import DataConfig
from datamodules.corpus.files import FilesCorpus
from datamodules.corpus.json_lines import JsonLinesCorpus
from datamodules.corpus.protocol import SPLITS, Corpus
from datamodules.corpus.virtualhome import VirtualHomeCorpus
from envs.errors import InputError, suggest

__all__ = ["Corpus", "configured_corpus", "open_corpus"]


def configured_corpus(data: DataConfig, *scored: str) -> Corpus:
    """The corpus that settings name, for a job that scores these splits."""
    root, splits = (Path(path) if path else None for path in (data.root, data.splits))
    if data.name != "files":
        if stray := [key for key in (*SPLITS, "scene") if getattr(data, key)]:
            raise InputError(f"data.{stray[0]} applies to your own files. Add data=files.")
        return open_corpus(data.name, root, splits)
    if splits:
        raise InputError("data.splits applies to data=virtualhome. Give data.train, data.val and data.test.")
    _existing(root)
    return FilesCorpus(data, scored)


def open_corpus(name: str, root: Path | None = None, splits: Path | None = None) -> Corpus:
    """`starter` or `virtualhome`. With no root, the first comes from the package and the second is downloaded once."""
    root = _existing(root)
    if name == "virtualhome":
        return VirtualHomeCorpus(root, splits and splits.expanduser())
    if name != "starter":
        raise InputError(f"There is no corpus '{name}'. {suggest(name, ('starter', 'virtualhome'))}")
    if splits is not None:
        raise InputError("data.splits applies to data=virtualhome. JSON Lines data has one file for each split.")
    return JsonLinesCorpus(root)


def _existing(root: Path | None) -> Path | None:
    if root and not root.expanduser().is_dir():
        raise InputError(f"data.root: there is no folder {root}")
    return root and root.expanduser()
