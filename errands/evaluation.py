"""`errands evaluate`: score a run's best checkpoint on a split."""

from typing import Any

from configs.schema import Config
from errands import assembly
from errands.display import print_figures
from errands.environments import require_capabilities
from errands.memory import tuned_memory
from errands.outside import score_predictions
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
    data, client = assembly.open_data(config)
    require_capabilities(config, client.info, {})
    scores.run.require_text_model(data.text.probe())
    data.setup("validate")
    environment = EnvironmentCallback(client)
    policy, reward = assembly.saved_policy(config, checkpoint), assembly.saved_reward(config, checkpoint)
    module = ScoringModule(policy, reward, config.decoding, environment)
    trainer = assembly.build_trainer(config, [environment], scores.folder)
    with tuned_memory(), assembly.trainer_mistakes():
        trainer.validate(module, datamodule=data, verbose=False)
    if not trainer.is_global_zero:
        return module.scores
    metrics = scores.write(module.scores, module.predictions)
    decoding = f"{config.decoding.strategy}, constraint {config.decoding.constraint}"
    print_figures(f"{metrics['tasks']} {config.split} tasks ({decoding})", module.scores)
    console().print(f"\nPredictions and metrics: {scores.folder}", soft_wrap=True)
    return metrics
