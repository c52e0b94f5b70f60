"""The parts of a job with `data=help`."""

from pathlib import Path
from typing import Any

from configs.schema import Config
from datamodules.documents import DocumentDataModule
from envs.client import Client
from envs.desktop.view import GRAMMAR
from envs.errors import InputError
from envs.protocol import Capability
from errands import assembly
from errands.environments import environment_of
from errands.parts import Parts
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.following.module import FollowingModule


def training_parts(config: Config, checkpoint: dict[str, Any] | None) -> Parts:
    data = DocumentDataModule(config)
    digests, module = data.digests(), following_module(config, checkpoint)
    if config.policy in ("label_search", "reward_search") and checkpoint is None:
        module.map_menus(entry.document.world for entry in data.train)
    return Parts(module, data, digests, [], {})


def following_module(config: Config, checkpoint: dict[str, Any] | None) -> FollowingModule:
    client = Client(environment_of(config, Path), config.backend.cache_size)
    client.require(Capability.OBSERVATIONS)
    if client.info.grammar != GRAMMAR:
        raise InputError(f"data=help needs a desktop, and the environment is '{client.info.name}'.")
    module = FollowingModule(config, EnvironmentCallback(client))
    if checkpoint:
        assembly.restore_weights(module, checkpoint, "")
        module.on_load_checkpoint(checkpoint)
    return module
