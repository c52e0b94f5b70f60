"""Whether a run may go on from where it stopped, or start from another run's weights."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from configs.schema import Config
from configs.validation import plugins, settings
from datamodules.module import TaskDataModule
from envs.errors import InputError
from envs.plugins import Plugin
from errands.assembly import saved_policy
from errands.runs import RunFolder
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.policies.base import Policy

_FREE = (
    "data.root",
    "data.splits",
    "data.test",
    "data.train",
    "data.val",
    "decoding.batch_size",
    "init_from",
    "logger.wandb.mode",
    "logger.wandb.name",
    "logger.wandb.tags",
    "logger.wandb.upload_checkpoint",
    "logger.wandb.upload_text",
    "resume",
    "rewards_from",
    "run_dir",
    "stages.irl.epochs",
    "stages.supervised.epochs",
    "text.model",
    "trainer.accelerator",
    "trainer.detect_anomaly",
    "trainer.deterministic",
    "trainer.devices",
    "trainer.enable_progress_bar",
    "trainer.max_steps",
    "trainer.max_time",
    "trainer.num_nodes",
    "trainer.profiler",
    "trainer.strategy",
    "trust_code",
)
"""What may change on resuming, besides the backend. Files may move, since their content is compared."""

_SHAPE = (
    *("policy", "text.name", "text.layers"),
    *(f"model.{name}" for name in ("hidden_size", "members", "action_hints", "language_model")),
)


def require_same_settings(saved: Config, config: Config, epochs_done: int) -> None:
    before, now = settings(saved), settings(config)
    changed = [key for key in now if before.get(key) != now[key] and not (key in _FREE or key.startswith("backend."))]
    changed = [key for key in changed if not _moved(before.get(key), now[key])]
    lengths = saved.stages.supervised.epochs, config.stages.supervised.epochs
    if lengths[0] != lengths[1] and epochs_done > min(lengths):
        changed.append("stages.supervised.epochs")
    if changed:
        raise InputError(f"Cannot resume with other settings: {_differences(changed, before, now)}.")
    if epochs_done > config.stages.epochs:
        raise InputError(f"Cannot resume: the run has done {epochs_done} epochs, more than the stages' epochs allow.")


def code_digests(config: Config) -> dict[str, str]:
    """A hash of each plug-in's file, by a name that can be shown to a person."""
    files = {f"the code of {key.removesuffix('.source')}": plugin for key, plugin in plugins(config).items()}
    return {name: hashlib.sha256(plugin.source()).hexdigest() for name, plugin in files.items()}


def require_same_data(saved: Mapping[str, str], digests: Mapping[str, str]) -> None:
    if changed := [name for name, digest in digests.items() if saved.get(name, digest) != digest]:
        raise InputError(f"Cannot resume with other data or code. Changed since the run began: {', '.join(changed)}.")


def starting_policy(config: Config, data: TaskDataModule) -> Policy:
    """What `init_from` names: a run folder's best checkpoint, or any checkpoint within a run folder."""
    assert config.init_from
    path = Path(config.init_from)
    folder = RunFolder(path.parents[1] if path.suffix == ".ckpt" else path)
    before, now = settings(folder.config()), settings(config)
    if changed := [key for key in _SHAPE if before[key] != now[key] and not _moved(before[key], now[key])]:
        raise InputError(f"init_from needs the same model: {_differences(changed, before, now)}.")
    folder.require_text_model(data.text.probe())
    policy = saved_policy(config, read_checkpoint(path if path.suffix == ".ckpt" else folder.best))
    for example in data.labelled:
        for command in example.program or ():
            try:
                policy.code(command)
            except KeyError:
                line = data.environment.info.grammar.write(command)
                raise InputError(f"The example '{example.id}' uses {line}, which init_from's model lacks.") from None
    return policy


def _moved(before: Any, now: Any) -> bool:
    """Whether both name one plug-in, wherever its file is."""
    first, second = Plugin.named(str(before)), Plugin.named(str(now))
    return first is not None and second is not None and first.name == second.name


def _differences(keys: list[str], before: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    return "; ".join(f"{key} was {before.get(key)} and is now {now[key]}" for key in keys)
