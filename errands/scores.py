"""The files that evaluation writes. Reading them needs no torch."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from configs.schema import Config
from datamodules.storage import write_text
from envs.household.reading import decode_json, read_bytes, read_json
from errands.runs import RunFolder, write_json

FORMAT = 1
"""The version of `metrics.json` and `predictions.jsonl`."""
METRICS = "metrics.json"
PREDICTIONS = "predictions.jsonl"


class Scores:
    """The evaluation that some settings ask for."""

    def __init__(self, config: Config) -> None:
        assert config.run_dir
        self.run = RunFolder(Path(config.run_dir))
        decoding = config.decoding
        default = self.run.path / "scores" / f"{config.split}-{decoding.strategy}-{decoding.constraint}"
        self.folder = Path(config.out) if config.out else default
        self._origin = {
            "split": config.split,
            "data": asdict(config.data),
            "text": asdict(config.text),
            "decoding": asdict(decoding),
            "checkpoint": hashlib.sha256(read_bytes(self.run.best)).hexdigest(),
            "format": FORMAT,
        }

    @property
    def current(self) -> bool:
        """Whether the files exist, and come from this checkpoint and these settings."""
        path = self.folder / METRICS
        return path.exists() and self._origin.items() <= read_json(path, dict).items()

    def predictions(self) -> list[dict[str, Any]]:
        path = self.folder / PREDICTIONS
        lines = enumerate(read_bytes(path).splitlines(), 1)
        return [decode_json(line.decode(), f"{path}:{number}", dict) for number, line in lines]

    def write(self, means: Mapping[str, float], predictions: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return write_scores(self.folder, means, predictions, self._origin)


def write_scores(
    folder: Path, means: Mapping[str, float], predictions: Sequence[Mapping[str, Any]], origin: Mapping[str, Any]
) -> dict[str, Any]:
    """`metrics.json` goes first and comes back last, so it never stands beside other predictions than its own."""
    metrics = {**means, "tasks": len(predictions), **origin}
    (folder / METRICS).unlink(missing_ok=True)
    write_text(folder / PREDICTIONS, "".join(json.dumps(row) + "\n" for row in predictions))
    write_json(folder / METRICS, metrics)
    return metrics
