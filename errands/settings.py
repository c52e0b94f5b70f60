"""The settings of a command: its overrides, on top of a saved run's where it names one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from configs.compose import compose
from configs.schema import BackendConfig, Config, LoggerConfig, TrainerConfig
from envs.errors import InputError
from errands.runs import RunFolder

_FOR_EVALUATION = ("run_dir", "split", "out", "decoding.", "data", "text.model", "trainer.", "backend", "logger.")


def training_settings(overrides: Sequence[str]) -> Config:
    for key in ("split", "out"):
        if key in _keys(overrides):
            raise InputError(
                f"{key} is a setting of evaluation. Training always selects on val, and writes to run_dir."
            )
    asked = _run_settings(overrides)
    if not asked.resume:
        return compose(overrides)
    if not asked.run_dir:
        raise InputError("resume=true needs the run_dir of the run to continue.")
    folder = RunFolder(Path(asked.run_dir))
    if folder.started:
        saved = _trusted(folder.config())
        return compose(overrides, replace(saved, trainer=replace(saved.trainer, max_steps=-1, max_time=None)))
    if set(_keys(overrides)) == {"run_dir", "resume"}:
        raise InputError(f"There is no run to resume in {folder.path}.")
    return compose(overrides)


def evaluation_settings(overrides: Sequence[str]) -> Config:
    asked = _run_settings(overrides)
    if not asked.run_dir:
        raise InputError("Evaluation needs a run: run_dir=FOLDER.")
    saved = replace(_trusted(RunFolder(Path(asked.run_dir)).config()), trainer=TrainerConfig())
    config = compose(overrides, saved)
    for key in _keys(overrides):
        if not key.startswith(_FOR_EVALUATION):
            raise InputError(f"{key} was fixed when the run was trained, and evaluation cannot change it.")
    if config.data.name != saved.data.name:  # the saved paths belong to the other corpus
        config = compose(overrides, replace(saved, data=replace(saved.data, root=None, splits=None)))
    return config


def prediction_settings(run: str | Path, overrides: Sequence[str]) -> Config:
    """Prediction builds its own world, open unless the user gives one, and a constraint then holds in that world."""
    config = evaluation_settings([*overrides, f"run_dir={Path(run).expanduser().absolute()}"])
    for key in _keys(overrides):
        if not key.startswith(("decoding.", "text.model")):
            raise InputError(f"{key} has no effect on prediction, which takes decoding.* and text.model.")
    if config.decoding.constraint == "open":
        config.decoding.constraint = "task"
    return config


def _keys(overrides: Sequence[str]) -> list[str]:
    return [override.lstrip("+").partition("=")[0] for override in overrides]


def _run_settings(overrides: Sequence[str]) -> Config:
    """Only `run_dir` and `resume`, which decide what the other overrides apply to."""
    keys = zip(overrides, _keys(overrides), strict=True)
    return compose([override for override, key in keys if key in ("run_dir", "resume")])


def _trusted(saved: Config) -> Config:
    """Where a command connects to, reports to and writes is never up to a folder."""
    return replace(saved, backend=BackendConfig(), logger=LoggerConfig(), split="val", out=None)
