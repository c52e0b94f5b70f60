"""`errands evaluate`: score a run's best checkpoint on a split."""

from typing import Any

from pytorch_lightning import LightningDataModule

from configs.schema import Config
from datamodules.module import TaskDataModule, examples_digest
from envs.errors import InputError
from errands import assembly
from errands.display import print_figures
from errands.environments import require_capabilities
from errands.memory import tuned_memory
from errands.outside import score_predictions
from errands.runs import RunFolder
from errands.scores import Scores
from errands.tables import console
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.scoring import ScoringModule


def run_evaluation(config: Config) -> dict[str, Any]:
    """Write `predictions.jsonl` and `metrics.json`, print the scores and return the metrics."""
    if config.predictions:
        return score_predictions(config)
    scores = Scores(config)
    checkpoint = read_checkpoint(scores.run.best)
    module, data = (_following if config.data.name == "help" else _decoding)(config, scores.run, checkpoint)
    trainer = assembly.build_trainer(config, [module.environment], scores.folder)
    with tuned_memory(), assembly.trainer_mistakes():
        trainer.validate(module, datamodule=data, verbose=False)
    if not trainer.is_global_zero:
        return module.scores
    metrics = scores.write(module.scores, module.predictions)
    decoding = f"{config.decoding.strategy}, constraint {config.decoding.constraint}"
    print_figures(f"{metrics['tasks']} {config.split} tasks ({decoding})", module.scores)
    console().print(f"\nPredictions and metrics: {scores.folder}", soft_wrap=True)
    return metrics


def _decoding(config: Config, run: RunFolder, checkpoint: dict[str, Any]) -> tuple[Any, LightningDataModule]:
    data, client = assembly.open_data(config)
    require_capabilities(config, client.info, {})
    run.require_text_model(data.text.probe())
    _require_same_draw(config, run, data)
    data.setup("validate")
    policy, reward = assembly.saved_policy(config, checkpoint), assembly.saved_reward(config, checkpoint)
    return ScoringModule(policy, reward, config.decoding, EnvironmentCallback(client)), data


def _following(config: Config, run: RunFolder, checkpoint: dict[str, Any]) -> tuple[Any, LightningDataModule]:
    from datamodules.documents import DocumentDataModule
    from errands.following import following_module

    return following_module(config, checkpoint), DocumentDataModule(config)


def _require_same_draw(config: Config, run: RunFolder, data: TaskDataModule) -> None:
    """Another draw of `val` from a run's training file would hold examples that it has learned."""
    drawn = config.split == "val" and config.data.train and not config.data.val and run.config().data.train
    if drawn and run.manifest().digests["validation examples"] != examples_digest(data.with_experts("val")):
        raise InputError(
            f"{config.data.train} and the data settings no longer give the val split of this run, so it could hold "
            "examples that were trained on. Restore them, or score a file of other examples with data.val=PATH."
        )
