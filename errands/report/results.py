"""Runs with their scored predictions: the stored ones where they will do, and otherwise a fresh evaluation's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from configs.schema import Config
from envs.errors import InputError
from errands.report.tasks import Task, as_tasks, read_validation
from errands.runs import RunFolder

_AS_STORED = ("split=val", "trust_code=")
"""Settings that would not change the stored predictions."""


@dataclass(frozen=True)
class Result:
    label: str
    folder: RunFolder
    config: Config
    tasks: list[Task]
    """Empty if the run has no checkpoint yet."""
    best_epoch: int | None = None


def open_results(folders: Sequence[Path], overrides: Sequence[str]) -> list[Result]:
    """One result for each distinct folder, labelled by as much of the end of its path as tells them all apart."""
    paths = list(dict.fromkeys(folder.resolve() for folder in folders))
    configs = [RunFolder(path).config() for path in paths]  # a mistake in the last should not wait for the others
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return [
        _open(Path(*path.parts[-depth:]).as_posix(), RunFolder(path), config, overrides)
        for path, config in zip(paths, configs, strict=True)
    ]


def _open(label: str, folder: RunFolder, config: Config, overrides: Sequence[str]) -> Result:
    stored = read_validation(folder)
    best_epoch = stored.epoch if stored else None
    if all(override.startswith(_AS_STORED) for override in overrides) and (stored or not folder.best.exists()):
        return Result(label, folder, config, stored.predictions if stored else [], best_epoch)
    from errands.comparison import run_settings, scored

    config = run_settings(folder.path, overrides)
    try:
        scores = scored(config)
    except InputError as error:
        raise InputError(f"Cannot evaluate {label}: {error}") from error
    return Result(label, folder, config, as_tasks(scores.predictions(), scores.folder), best_epoch)
