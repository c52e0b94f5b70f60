"""The data module for help documents: each as it is written, and its high-level form if it has one."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from pytorch_lightning import LightningDataModule

from configs.schema import Config
from datamodules.help import documents
from datamodules.help.document import Document


class Entry(NamedTuple):
    place: int
    """In the epoch's order."""
    document: Document
    high_level: bool


class DocumentBatch:
    """One device's share of a step, which may be empty."""

    def __init__(self, share: Sequence[Entry], global_size: int) -> None:
        self.share, self.global_size = share, global_size


class DocumentBatches(list[DocumentBatch]):
    """Lightning would take a plain list for a list of loaders."""


class DocumentDataModule(LightningDataModule):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config

    @cached_property
    def train(self) -> list[Entry]:
        size = self.config.data.train_size
        return _entries("train", size if isinstance(size, int) else None)

    @cached_property
    def scored(self) -> list[Entry]:
        return self.train if self.config.split == "train" else _entries(self.config.split)

    def digests(self) -> dict[str, str]:
        parts = {"training documents": self.train, "validation documents": self.scored}
        return {name: hashlib.sha256(msgspec.json.encode(entries)).hexdigest() for name, entries in parts.items()}

    def train_dataloader(self) -> DocumentBatches:
        assert self.trainer is not None
        order = np.random.default_rng([self.config.seed, self.trainer.current_epoch]).permutation(len(self.train))
        entries = [self.train[index]._replace(place=place) for place, index in enumerate(order)]
        return self._batches(entries, self.config.stages.irl.batch_size)

    def val_dataloader(self) -> DocumentBatches:
        return self._batches(self.scored, self.config.decoding.batch_size)

    def _batches(self, entries: Sequence[Entry], size: int) -> DocumentBatches:
        assert self.trainer is not None
        rank, ranks = self.trainer.global_rank, self.trainer.world_size
        steps = (entries[start : start + size] for start in range(0, len(entries), size))
        return DocumentBatches(DocumentBatch(step[rank::ranks], len(step)) for step in steps)


def _entries(split: str, count: int | None = None) -> list[Entry]:
    written = documents(split, "steps")[:count]
    derived = {document.id: document for document in documents(split, "high_level")}
    forms = [(one, one is not document) for document in written for one in (document, derived.get(document.id)) if one]
    return [Entry(place, *form) for place, form in enumerate(forms)]
