"""`errands evaluate`: score a run's best checkpoint on a split."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from configs.schema import Config
from datamodules.storage import write_text
from envs.errors import InputError
from errands import assembly
from errands.display import console, print_figures
from errands.runs import RunFolder, write_json
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.scoring import ScoringModule

FORMAT = 1
"""The version of `metrics.json` and `predictions.jsonl`."""


def run_evaluation(config: Config) -> dict[str, Any]:
    """Write `predictions.jsonl` and `metrics.json`, print the scores and return the metrics."""
    assert config.run_dir
    folder = RunFolder(Path(config.run_dir))
    out = Path(config.out) if config.out else folder.scores(config.split, config.decoding)
    checkpoint = read_checkpoint(folder.best)
    data, _, client = assembly.open_data(config)
    dimension = data.scored.vectors.shape[1]
    if dimension != checkpoint["dimension"]:
        raise InputError(
            f"text.model has {dimension} dimensions, and the run was trained on {checkpoint['dimension']}."
        )
    environment = EnvironmentCallback(client)
    module = ScoringModule(assembly.saved_policy(config, checkpoint, client.info.grammar), config.decoding, environment)
    trainer = assembly.build_trainer(config, [environment], out)
    trainer.validate(module, datamodule=data, verbose=False)

    metrics = {**module.scores, "tasks": len(module.predictions), "split": config.split}
    metrics |= {"decoding": asdict(config.decoding), "run": folder.manifest().id, "format": FORMAT}
    if trainer.is_global_zero:
        lines = [json.dumps(prediction, ensure_ascii=False) + "\n" for prediction in module.predictions]
        write_text(out / "predictions.jsonl", "".join(lines))
        write_json(out / "metrics.json", metrics)
        decoding = f"{config.decoding.strategy}, constraint {config.decoding.constraint}"
        print_figures(f"{len(lines)} {config.split} tasks ({decoding})", module.scores)
        console().print(f"\nPredictions and metrics: {out}", soft_wrap=True)
    return metrics
