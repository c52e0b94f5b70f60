"""Building the parts of a job from its settings."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import SLURMEnvironment

from configs.schema import Config
from datamodules.corpus import configured_corpus
from datamodules.corpus.virtualhome import VirtualHomeCorpus
from datamodules.module import TaskDataModule
from envs.client import Client
from envs.errors import InputError
from envs.household import Household
from errands.environments import environment_of
from errands.extensions import components_of, policy_of
from lightning_modules.checkpoints import AtomicCheckpoints
from lightning_modules.policies.base import Policy
from rewards.reward import Reward


def open_data(config: Config) -> tuple[TaskDataModule, Client]:
    corpus = configured_corpus(config.data, config.split)
    environment = environment_of(config, lambda: corpus.root)
    if config.data.train_size == "all" and isinstance(corpus, VirtualHomeCorpus):
        corpus.add_spare_tasks(Household(corpus.root))
    data = TaskDataModule(config, corpus, environment, lambda: policy_of(config).needs_context)
    return data, Client(environment, config.backend.cache_size)


def prepare_data(config: Config) -> Path:
    """Fill the caches for training and for scoring every split, and return the data's folder."""
    data, _ = open_data(config)
    new_policy(config, data)
    data.text.probe()
    for split in data.corpus.splits:
        data.to_score(split)
    return data.corpus.root


def new_policy(config: Config, data: TaskDataModule) -> Policy:
    """An untrained policy. Its parameters follow from the seed and the data."""
    torch.manual_seed(config.seed)
    return policy_of(config).create(config, data)


def saved_policy(config: Config, checkpoint: dict[str, Any]) -> Policy:
    policy = policy_of(config).restore(config, checkpoint["policy"])
    restore_weights(policy, checkpoint, "policy.")
    return policy


def saved_reward(config: Config, checkpoint: dict[str, Any]) -> Reward | None:
    """None unless decoding uses it, so that a run's own components are loaded only then."""
    if not config.decoding.rerank:
        return None
    reward = Reward(components_of(config), config.rewards)
    restore_weights(reward, checkpoint, "reward.")
    return reward


def restore_weights(module: torch.nn.Module, checkpoint: dict[str, Any], prefix: str) -> None:
    weights = checkpoint["state_dict"].items()
    try:
        module.load_state_dict({key.removeprefix(prefix): value for key, value in weights if key.startswith(prefix)})
    except RuntimeError as error:
        raise InputError(f"The checkpoint does not fit the settings: {str(error).splitlines()[1].strip()}") from error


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
        arguments["accelerator"] = "cuda" if torch.cuda.is_available() and config.data.name != "help" else "cpu"
    # Lightning's requeueing saves in mid-epoch. A requeued job continues exactly with resume=true.
    cluster = [SLURMEnvironment(auto_requeue=False)] if SLURMEnvironment.detect() else []
    with trainer_mistakes(ValueError, TypeError):
        return Trainer(
            **arguments,
            callbacks=list(callbacks),
            plugins=[AtomicCheckpoints(), *cluster],
            default_root_dir=folder,
            max_epochs=config.stages.epochs,
            logger=False,
            enable_checkpointing=any(isinstance(callback, Checkpoint) for callback in callbacks),
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            inference_mode=False,
        )


@contextmanager
def trainer_mistakes(*others: type[Exception]) -> Iterator[None]:
    """Turn Lightning's complaints about its arguments into one message."""
    mistakes: tuple[type[Exception], ...] = (MisconfigurationException, *others)
    try:
        yield
    except mistakes as error:
        raise InputError(f"trainer: {error}") from error
