"""`errands train`: from settings to a finished run folder."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pytorch_lightning import Callback, Trainer

from configs.schema import Config
from configs.validation import plugins
from datamodules.batch import Batches
from datamodules.module import TaskDataModule
from envs.client import Client
from envs.household import Household
from errands import assembly, resuming
from errands.display import ProgressDisplay, print_figures, print_samples
from errands.environments import require_capabilities
from errands.extensions import components_of
from errands.memory import tuned_memory
from errands.recorder import Recorder, resume_point
from errands.runs import ENVIRONMENT, NAMES, RunFolder, plugin_copy
from errands.tables import console
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.callbacks.stopping import StepLimit, StopOnSignal
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.rollouts import measure
from lightning_modules.training import TrainingModule
from rewards.reward import Reward
from rewards.similarity import bare


def run_training(config: Config, callbacks: Sequence[Callback] = ()) -> Path:
    """Train, print a summary and return the run folder."""
    folder = RunFolder(Path(config.run_dir)) if config.run_dir else RunFolder.fresh()
    config = replace(config, run_dir=str(folder.path))
    resumed = config.resume and folder.started
    restart = resume_point(folder) if resumed else None
    checkpoint = read_checkpoint(restart) if restart else None
    if resumed:
        resuming.require_same_settings(folder.config(), config, checkpoint["epochs_done"] if checkpoint else 0)
    else:
        folder.require_unused()
        if config.resume:
            console(stderr=True).print(f"There is no run in {folder.path} yet, so one starts there.", soft_wrap=True)

    reward = Reward(components_of(config), config.rewards)
    data, client = assembly.open_data(config)
    require_capabilities(config, client.info, reward.components if config.stages.irl.epochs else {})
    digests, probe = data.digests() | resuming.code_digests(config), data.text.probe()
    _try_own_components(config, reward, data, client)
    if resumed:
        resuming.require_same_data(folder.manifest().digests, digests)
    if checkpoint:
        policy = assembly.saved_policy(config, checkpoint)
    elif config.init_from:
        policy = resuming.starting_policy(config, data)
    else:
        policy = assembly.new_policy(config, data)
    data.text.unload()

    environment = EnvironmentCallback(client)
    module = TrainingModule(config, policy, reward, environment, len(data.labelled))
    recorder = Recorder(config, folder, lambda: folder.begin(config, digests, probe, _kept_files(config, data)))
    progress = [ProgressDisplay(recorder)] if config.trainer.enable_progress_bar else []
    stops = StopOnSignal(), StepLimit(config.trainer.max_steps)
    trainer = assembly.build_trainer(config, [environment, *stops, *callbacks, recorder, *progress], folder.path)
    _fit(trainer, module, data, recorder, restart)
    if trainer.is_global_zero:
        _summarise(recorder, module)
    return folder.path


def _try_own_components(config: Config, reward: Reward, data: TaskDataModule, client: Client) -> None:
    """A mistake in one should not wait for the end of the supervised stage."""
    if config.stages.irl.epochs and any(config.rewards[name].source for name in reward.components):
        (batch,) = Batches(data.train, np.arange(min(len(data.labelled), 4)), 4)
        measure(reward, client, batch, [bare(example.program or ()) for example in batch.examples])


def _kept_files(config: Config, data: TaskDataModule) -> dict[Path, bytes]:
    """What prediction needs besides the checkpoint, by its place in the run folder."""
    files = {plugin_copy(key, plugin): plugin.source() for key, plugin in plugins(config).items()}
    if config.env == "household":
        root = data.corpus.root
        return files | {ENVIRONMENT / file.relative_to(root): file.read_bytes() for file in Household(root).files}
    return files | {NAMES: json.dumps(data.describe.catalogue).encode()}


def _fit(
    trainer: Trainer, module: TrainingModule, data: TaskDataModule, recorder: Recorder, restart: Path | None
) -> None:
    try:
        with tuned_memory(), assembly.trainer_mistakes():
            if module.config.stages.epochs:
                trainer.fit(module, datamodule=data, ckpt_path=restart)
            else:
                trainer.validate(module, datamodule=data, verbose=False)
    except BaseException:
        recorder.close(succeeded=False)
        if recorder.wandb is not None:
            where = shlex.quote(str(recorder.folder.path))
            console(stderr=True).print(f"Stopped. Continue with: run_dir={where} resume=true", soft_wrap=True)
        raise
    recorder.close(succeeded=True)


def _summarise(recorder: Recorder, module: TrainingModule) -> None:
    best = recorder.best
    if best["scores"]:
        print_samples(best["samples"][:3])
        print_figures(f"Validation scores of the best checkpoint (epoch {best['epoch'] + 1})", best["scores"])
    else:
        console().print("Training ended before the first validation, so the best checkpoint is the last one.")
    if module.reward.calibrated:
        print_figures("Reward weights", module.reward.named_weights())
    console().print(f"\nRun folder: {recorder.folder.path}", soft_wrap=True)
    if recorder.wandb and recorder.wandb.place:
        console().print(f"W&B: {recorder.wandb.place}", soft_wrap=True)
