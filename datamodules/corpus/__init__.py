"""Corpora: where examples come from."""

from pathlib import Path

from datamodules.corpus.json_lines import JsonLinesCorpus
from datamodules.corpus.protocol import Corpus
from datamodules.corpus.virtualhome import VirtualHomeCorpus
from envs.errors import InputError, suggest

__all__ = ["Corpus", "open_corpus"]


def open_corpus(name: str, root: Path | None = None, splits: Path | None = None) -> Corpus:
    """`starter` or `virtualhome`. With no root, the first comes from the package and the second is downloaded once."""
    if root is not None:
        root = root.expanduser()
        if not root.is_dir():
            raise InputError(f"data.root: there is no folder {root}")
    if name == "virtualhome":
        return VirtualHomeCorpus(root, splits and splits.expanduser())
    if name != "starter":
        raise InputError(f"There is no corpus '{name}'. {suggest(name, ('starter', 'virtualhome'))}")
    if splits is not None:
        raise InputError("data.splits applies to data=virtualhome. JSON Lines data has one file for each split.")
    return JsonLinesCorpus(root)
