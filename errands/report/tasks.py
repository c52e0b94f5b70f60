"""Scored predictions, and the file in which a run keeps those of its best checkpoint."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from datamodules.storage import write_text
from envs.errors import InputError
from envs.household.reading import read_json
from errands.runs import RunFolder

FORMAT = 1
"""The version of `validation.json`."""

T = TypeVar("T")


class Task(msgspec.Struct, frozen=True):
    """One line of `predictions.jsonl`. A score is None where it is undefined, as when nothing ran the program."""

    id: str
    description: str
    program: tuple[str, ...]
    expert: tuple[str, ...]
    activity: str | None = None
    fail_index: int | None = None
    reason: str | None = None
    mean_lcs: float | None = None
    edit_distance: float | None = None
    program_recall: float | None = None
    executability: float | None = None
    task_completion: float | None = None
    length: float | None = None
    cut_short: float | None = None
    expert_executability: float | None = None

    @property
    def key(self) -> tuple[str, str]:
        """What makes it the same task in another run. Two corpora may well use the same ids."""
        return self.id, self.description


class _Versioned(msgspec.Struct):
    format: int


class Validation(_Versioned):
    epoch: int
    checkpoint: str
    """The SHA-256 of the checkpoint that made the predictions."""
    predictions: list[Task]


def as_tasks(records: Sequence[Mapping[str, Any]], source: object) -> list[Task]:
    try:
        return msgspec.convert(records, list[Task])
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}") from error


def write_validation(folder: RunFolder, epoch: int, records: Sequence[Mapping[str, Any]]) -> None:
    """Keep the predictions of the best checkpoint, which has just been saved."""
    content = {"format": FORMAT, "epoch": epoch, "checkpoint": _digest(folder.best), "predictions": records}
    write_text(_path(folder), msgspec.json.encode(content).decode() + "\n")


def read_validation(folder: RunFolder) -> Validation | None:
    """None if the folder has no such file, or if its best checkpoint is now another."""
    path = _path(folder)
    if not path.exists():
        return None
    validation = read_versioned(path, Validation, FORMAT)
    return validation if not folder.best.exists() or validation.checkpoint == _digest(folder.best) else None


def read_versioned(path: Path, shape: type[T], version: int) -> T:
    """A JSON file with a `format`. Another format is named as such, before its shape can be found wrong."""
    if (found := read_json(path, _Versioned).format) != version:
        raise InputError(f"{path} has format {found}, and this Errands reads {version}. Upgrade it.")
    return read_json(path, shape)


def _path(folder: RunFolder) -> Path:
    return folder.path / "validation.json"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
