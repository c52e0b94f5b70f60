"""The settings of a command: its overrides, on top of a saved run's where it names one."""

import filecmp
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from configs.compose import compose
from configs.schema import BackendConfig, Config, LoggerConfig, TrainerConfig
from configs.validation import assign, plugins
from envs.errors import InputError
from errands.runs import RunFolder, plugin_copy

_FOR_PREDICTION = ("decoding.", "text.model", "backend", "trust_code")
_FOR_EVALUATION = (*_FOR_PREDICTION, "run_dir", "split", "out", "predictions", "data", "env", "trainer.", "logger.")


def training_settings(overrides: Sequence[str]) -> Config:
    for key in ("split", "out", "predictions"):
        if key in _keys(overrides):
            raise InputError(
                f"{key} is a setting of evaluation. Training always selects on val, and writes to run_dir."
            )
    asked = _run_settings(overrides)
    if asked.rewards_from:
        overrides = [*_learned_rewards(RunFolder(Path(asked.rewards_from)), overrides), *overrides]
    if not asked.resume:
        return _composed(overrides)
    if not asked.run_dir:
        raise InputError("resume=true needs the run_dir of the run to continue.")
    folder = RunFolder(Path(asked.run_dir))
    if folder.started:
        saved = _saved(folder)
        return _composed(overrides, replace(saved, trainer=replace(saved.trainer, max_steps=-1, max_time=None)))
    if set(_keys(overrides)) <= {"run_dir", "resume", "trust_code"}:
        raise InputError(f"There is no run to resume in {folder.path}.")
    return _composed(overrides)


def evaluation_settings(overrides: Sequence[str]) -> Config:
    asked = _run_settings(overrides)
    if asked.predictions and not asked.run_dir:
        return _composed(overrides)
    if not asked.run_dir:
        raise InputError("Evaluation needs a run, as run_dir=FOLDER, or programs to score, as predictions=FILE.")
    saved = replace(_saved(RunFolder(Path(asked.run_dir))), trainer=TrainerConfig())
    config = _composed(overrides, saved)
    for key in _keys(overrides):
        if not key.startswith(_FOR_EVALUATION):
            raise InputError(f"{key} was fixed when the run was trained, and evaluation cannot change it.")
    if config.data.name != saved.data.name:  # the saved paths belong to the other corpus
        data = replace(saved.data, root=None, splits=None, train=None, val=None, test=None, scene=None)
        config = _composed(overrides, replace(saved, data=data))
    return config


def prediction_settings(run: str | Path, overrides: Sequence[str]) -> Config:
    """Prediction builds its own world, open unless the user gives one, and a constraint then holds in that world."""
    config = evaluation_settings([*overrides, f"run_dir={Path(run).expanduser().absolute()}"])
    for key in _keys(overrides):
        if not key.startswith(_FOR_PREDICTION):
            raise InputError(
                f"{key} has no effect on prediction, which takes decoding.*, backend.*, text.model and trust_code."
            )
    if config.decoding.constraint == "open":
        config.decoding.constraint = "task"
    return config


def _composed(overrides: Sequence[str], saved: Config | None = None) -> Config:
    """Code is trusted if the command says so, or itself names every plug-in."""
    config = compose(overrides, saved)
    named = {key.removesuffix(".source") for key in _keys(overrides)}
    config.trust_code |= all(key.removesuffix(".source") in named for key in plugins(config))
    return config


def _learned_rewards(folder: RunFolder, overrides: Sequence[str]) -> Iterator[str]:
    """Settings that give the reward which a run ended with. A weight means nothing without its scale."""
    from lightning_modules.checkpoints import read_checkpoint

    rewards = folder.config().rewards
    state = read_checkpoint(folder.last)["state_dict"]
    if not state["reward.calibrated"]:
        raise InputError(f"rewards_from: {folder.path} has learned no reward, as it made no IRL step.")
    learned = zip(state["reward.weights"].tolist(), state["reward.scales"].tolist(), strict=True)
    for name, reward in rewards.items():
        key = f"rewards.{name}"
        if reward.mode == "off":
            yield from () if reward.source else [f"{key}.mode=off"]
            continue
        weight, scale = next(learned)
        if reward.source and not {key, f"{key}.source"} & set(_keys(overrides)):
            raise InputError(f"rewards_from: that run has a component of its own. Name its code: {key}=file.py:name.")
        yield from (f"{key}.mode={reward.mode}", f"{key}.weight={weight!r}", f"{key}.scale={scale!r}")


def _keys(overrides: Sequence[str]) -> list[str]:
    return [override.lstrip("+").partition("=")[0] for override in overrides]


def _run_settings(overrides: Sequence[str]) -> Config:
    """Only those that decide what the other overrides apply to."""
    keys = zip(overrides, _keys(overrides), strict=True)
    return compose([override for override, key in keys if key in ("run_dir", "resume", "rewards_from", "predictions")])


def _saved(folder: RunFolder) -> Config:
    """Where a command connects to, reports to and writes, and what code it trusts, is never up to a folder.

    A plug-in that has since changed or moved is read from the folder's copy.
    """
    saved = folder.config()
    for key, plugin in plugins(saved).items():
        copy = plugin._replace(path=folder.path / plugin_copy(key, plugin))
        if copy.path.is_file() and not (plugin.path.is_file() and filecmp.cmp(plugin.path, copy.path, shallow=False)):
            assign(saved, key, str(copy))
    return replace(
        saved, backend=BackendConfig(), logger=LoggerConfig(), trust_code=False, split="val", out=None, predictions=None
    )
