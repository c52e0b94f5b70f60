"""`errands train`: from settings to a finished run folder."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytorch_lightning import Callback, LightningDataModule, Trainer

from configs.schema import Config
from errands import assembly, resuming
from errands.display import ProgressDisplay, print_figures, print_samples
from errands.memory import tuned_memory
from errands.recorder import Recorder, resume_point
from errands.runs import RunFolder
from errands.tables import console
from lightning_modules.callbacks.stopping import StepLimit, StopOnSignal
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.staged import StagedModule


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

    if config.data.name == "help":
        from errands.following import training_parts
    else:
        from errands.parts import training_parts

    module, data, digests, probe, files = training_parts(config, checkpoint)
    if resumed:
        resuming.require_same_data(folder.manifest().digests, digests)
    recorder = Recorder(config, folder, lambda: folder.begin(config, digests, probe, files))
    progress = [ProgressDisplay(recorder)] if config.trainer.enable_progress_bar else []
    stops = StopOnSignal(), StepLimit(config.trainer.max_steps)
    callbacks = [module.environment, *stops, *callbacks, recorder, *progress]
    trainer = assembly.build_trainer(config, callbacks, folder.path)
    _fit(trainer, module, data, recorder, restart)
    if trainer.is_global_zero:
        _summarise(recorder, module)
    return folder.path


def _fit(
    trainer: Trainer, module: StagedModule, data: LightningDataModule, recorder: Recorder, restart: Path | None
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


def _summarise(recorder: Recorder, module: StagedModule) -> None:
    best = recorder.best
    if best["scores"]:
        print_samples(best["samples"][:3])
        print_figures(f"Validation scores of the best checkpoint (epoch {best['epoch'] + 1})", best["scores"])
    else:
        console().print("Training ended before the first validation, so the best checkpoint is the last one.")
    if module.config.stages.irl.epochs and module.reward_weights():
        print_figures("Reward weights", module.reward_weights())
    console().print(f"\nRun folder: {recorder.folder.path}", soft_wrap=True)
    if recorder.wandb and recorder.wandb.place:
        console().print(f"W&B: {recorder.wandb.place}", soft_wrap=True)
