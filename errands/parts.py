"""What a training job is made of, and how one is put together for examples with programs."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pytorch_lightning import LightningDataModule

from configs.schema import Config
from configs.validation import plugins
from datamodules.batch import Batches
from datamodules.module import TaskDataModule
from envs.client import Client
from envs.household import Household
from errands import assembly, resuming
from errands.environments import require_capabilities
from errands.extensions import components_of
from errands.runs import ENVIRONMENT, NAMES, plugin_copy
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.rollouts import measure
from lightning_modules.staged import StagedModule
from lightning_modules.training import TrainingModule
from rewards.reward import Reward
from rewards.similarity import bare


class Parts(NamedTuple):
    module: StagedModule
    data: LightningDataModule
    digests: dict[str, str]
    """Of all that must stay the same for the run to resume."""
    text_probe: list[float]
    files: dict[Path, bytes]
    """What prediction needs besides the checkpoint, by its place in the run folder."""


def training_parts(config: Config, checkpoint: dict[str, Any] | None) -> Parts:
    reward = Reward(components_of(config), config.rewards)
    data, client = assembly.open_data(config)
    require_capabilities(config, client.info, reward.components if config.stages.irl.epochs else {})
    digests, probe = data.digests() | resuming.code_digests(config), data.text.probe()
    _try_own_components(config, reward, data, client)
    if checkpoint:
        policy = assembly.saved_policy(config, checkpoint)
    elif config.init_from:
        policy = resuming.starting_policy(config, data)
    else:
        policy = assembly.new_policy(config, data)
    data.text.unload()
    module = TrainingModule(config, policy, reward, EnvironmentCallback(client), len(data.labelled))
    return Parts(module, data, digests, probe, _kept_files(config, data))


def _try_own_components(config: Config, reward: Reward, data: TaskDataModule, client: Client) -> None:
    """A mistake in one should not wait for the end of the supervised stage."""
    if config.stages.irl.epochs and any(config.rewards[name].source for name in reward.components):
        (batch,) = Batches(data.train, np.arange(min(len(data.labelled), 4)), 4)
        measure(reward, client, batch, [bare(example.program or ()) for example in batch.examples])


def _kept_files(config: Config, data: TaskDataModule) -> dict[Path, bytes]:
    files = {plugin_copy(key, plugin): plugin.source() for key, plugin in plugins(config).items()}
    if config.env == "household":
        root = data.corpus.root
        return files | {ENVIRONMENT / file.relative_to(root): file.read_bytes() for file in Household(root).files}
    return files | {NAMES: json.dumps(data.describe.catalogue).encode()}
