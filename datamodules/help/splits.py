"""The train, validation and test lists, and the rule that made them."""

import hashlib
from collections.abc import Sequence
from functools import cache

import msgspec

from datamodules.help.annotations import FOLDER, Annotation

SHARES = {"train": 0.55, "val": 0.15, "test": 0.30}
SEED = 0


@cache
def load_splits() -> dict[str, tuple[str, ...]]:
    return msgspec.json.decode((FOLDER / "splits.json").read_bytes(), type=dict[str, tuple[str, ...]])


def draw_splits(annotations: Sequence[Annotation], seed: int = SEED) -> dict[str, tuple[str, ...]]:
    """Deal groups of documents, in a seeded order, each to the split that is furthest from full."""
    splits: dict[str, list[str]] = {name: [] for name in SHARES}
    for group in sorted(_groups(annotations), key=lambda ids: hashlib.sha256(f"{seed} {min(ids)}".encode()).digest()):
        splits[min(SHARES, key=lambda name: (len(splits[name]) + len(group) / 2) / SHARES[name])] += group
    return {name: tuple(sorted(ids)) for name, ids in splits.items()}


def _groups(annotations: Sequence[Annotation]) -> list[list[str]]:
    """Documents belong together if they share a page or a gold sequence, directly or through others."""
    groups: list[list[Annotation]] = []
    for new in annotations:
        linked = [group for group in groups if any(old.page == new.page or old.lines == new.lines for old in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([new, *(old for group in linked for old in group)])
    return [[annotation.id for annotation in group] for group in groups]
