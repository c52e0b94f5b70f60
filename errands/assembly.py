"""Building the parts of a job from its settings."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import SLURMEnvironment

from configs.schema import Config
from datamodules.corpus import open_corpus
from datamodules.module import TaskDataModule
from envs.client import Client
from envs.commands import Command
from envs.errors import InputError
from envs.household import Household
from envs.protocol import Capability
from lightning_modules.checkpoints import AtomicCheckpoints
from lightning_modules.policies.base import Policy
from lightning_modules.policies.lstm import LstmPolicy
from lightning_modules.policies.random import RandomPolicy


def open_data(config: Config) -> tuple[TaskDataModule, Household, Client]:
    root, splits = (Path(path) if path else None for path in (config.data.root, config.data.splits))
    corpus = open_corpus(config.data.name, root, splits)
    household = Household(corpus.root)
    client = Client(household, config.backend.cache_size)
    if config.decoding.constraint == "open":
        client.require(Capability.OPEN_WORLD)
    return TaskDataModule(config, corpus, household), household, client


def prepare_data(config: Config) -> Path:
    """Fill the caches for training and for scoring every split, and return the environment's folder."""
    data, household, _ = open_data(config)
    new_policy(config, data)
    for split in data.corpus.splits:
        data.to_score(split)
    return household.root


def new_policy(config: Config, data: TaskDataModule) -> Policy:
    """An untrained policy. Its parameters follow from the seed and the data."""
    dimension = data.train.vectors.shape[1]
    actions, objects = name_vectors(data)
    torch.manual_seed(config.seed)
    policy = _build(config, data.inventory, dimension)
    if isinstance(policy, LstmPolicy):
        policy.ground(torch.from_numpy(data.train.vectors), actions, objects)
    return policy


def name_vectors(data: TaskDataModule) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The pretrained vector of each action and of each object in the inventory."""
    printed = {action.lower(): action for action in data.environment.info.grammar.arities or ()}
    actions = sorted({command.action for command in data.inventory})
    objects = sorted({name for command in data.inventory for name in command.arguments})
    vectors = data.text.embed([*(printed.get(action, action) for action in actions), *objects])
    return dict(zip(actions, vectors, strict=False)), dict(zip(objects, vectors[len(actions) :], strict=True))


def saved_policy(config: Config, checkpoint: dict[str, Any]) -> Policy:
    inventory = [Command(action, tuple(arguments)) for action, *arguments in checkpoint["policy"]["inventory"]]
    policy = _build(config, inventory, checkpoint["policy"].get("dimension", 0))
    weights = checkpoint["state_dict"].items()
    try:
        policy.load_state_dict(
            {key.removeprefix("policy."): value for key, value in weights if key.startswith("policy.")}
        )
    except RuntimeError as error:
        raise InputError(f"The checkpoint does not fit the settings: {str(error).splitlines()[1].strip()}") from error
    return policy


def _build(config: Config, inventory: Sequence[Command], dimension: int) -> Policy:
    return RandomPolicy(inventory) if config.policy == "random" else LstmPolicy(config.model, inventory, dimension)


def build_trainer(config: Config, callbacks: Sequence[Callback], folder: Path) -> Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for advice in (
        "Be aware that when using `ckpt_path`",
        "The `srun` command",
        "GPU available but not used",
        ".*LeafSpec",
    ):
        warnings.filterwarnings("ignore", advice)
    arguments: dict[str, Any] = asdict(config.trainer) | {"enable_progress_bar": False, "max_steps": -1}
    if arguments["accelerator"] == "auto":  # Apple's GPUs lack the float64 that sums and importance weights use.
        arguments["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    # Lightning's requeueing saves in mid-epoch. A requeued job continues exactly with resume=true.
    cluster = [SLURMEnvironment(auto_requeue=False)] if SLURMEnvironment.detect() else []
    try:
        return Trainer(
            **arguments,
            callbacks=list(callbacks),
            plugins=[AtomicCheckpoints(), *cluster],
            default_root_dir=folder,
            max_epochs=config.stages.epochs,
            logger=False,
            enable_checkpointing=any(isinstance(callback, Checkpoint) for callback in callbacks),
            enable_model_summary=False,
            num_sanity_val_steps=0,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            inference_mode=False,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(f"trainer: {error}") from error
