"""`errands evaluate predictions=FILE`: score programs from any source as a run's are scored."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from configs.schema import Config
from datamodules.corpus.answers import Answer, Answers, read_answers
from envs.commands import Grammar
from envs.errors import InputError
from envs.example import Example
from envs.household.reading import read_bytes, read_json
from errands import assembly
from errands.display import print_figures
from errands.scores import FORMAT, METRICS, PREDICTIONS, write_scores
from errands.tables import console
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.metrics import mean_scores, score_records

MISSING = "missing"
"""The `ending` of a task that the file has no program for."""

_ZERO_IF_MISSING = ("mean_lcs", "action_lcs", "object_lcs", "command_lcs", "executability", "task_completion")


def score_predictions(config: Config) -> dict[str, Any]:
    """Write `predictions.jsonl` and `metrics.json`, print the scores and return the metrics."""
    path = Path(str(config.predictions))
    folder = Path(config.out or Path("scores", f"{path.stem}-{config.split}").absolute())
    _require_free(folder, path)
    data, client = assembly.open_data(config)
    with closing(client):
        tasks, grammar = data.with_experts(config.split), client.info.grammar
        answers = read_answers(path, tasks, grammar)
        given = {name: answer for name, answer in answers.by_task.items() if answer.ending != MISSING}
        if not given:
            raise InputError(_nothing_to_score(path, answers, tasks, config.split))
        records = score_records(client, tasks, [_prediction(given.get(task.id)) for task in tasks])
    records = [record if record["id"] in given else _as_missing(record) for record in records]
    means = mean_scores(records)
    missing = [task.id for task in tasks if task.id not in given]
    origin = {
        "missing_ids": missing,
        "unknown_ids": [row.id or row.description for row in answers.unmatched],
        "split": config.split,
        "data": asdict(config.data),
        "env": config.env,
        "predictions": str(path),
        "predictions_hash": None if path.is_dir() else hashlib.sha256(read_bytes(path)).hexdigest(),
        "format": FORMAT,
    }
    metrics = write_scores(folder, means, records, origin)
    print_figures(f"{len(tasks)} {config.split} tasks ({path.name})", means)
    for warning in _warnings(answers, missing, grammar, config.split):
        console(stderr=True).print(f"\n{warning}", soft_wrap=True)
    console().print(f"\nPredictions and metrics: {folder}", soft_wrap=True)
    return metrics


def _require_free(folder: Path, source: Path) -> None:
    """Only what an earlier scoring of a file wrote may be replaced."""
    written = [file for file in (folder / PREDICTIONS, folder / METRICS) if file.exists()]
    if source.exists() and any(map(source.samefile, written)):
        raise InputError(f"The scores would overwrite {source}. Choose another out.")
    if written and not (folder / METRICS in written and "predictions_hash" in read_json(folder / METRICS, dict)):
        raise InputError(f"{folder} holds a {written[0].name} of a run, or of another program. Choose another out.")


def _prediction(answer: Answer | None) -> Prediction:
    if answer is None:
        return Prediction((), Ending.END)
    return Prediction(answer.program, Ending(answer.ending) if answer.ending in tuple(Ending) else Ending.END)


def _as_missing(record: dict[str, Any]) -> dict[str, Any]:
    """It was scored as the empty program, which executes."""
    zeros = {name: 0.0 for name in _ZERO_IF_MISSING if record[name] is not None}
    return record | zeros | {"ending": MISSING, "fail_index": 0, "reason": "no program was given"}


def _nothing_to_score(path: Path, answers: Answers, tasks: Sequence[Example], split: str) -> str:
    if not answers.unmatched:
        return f"{path} has no programs. Each row needs an 'id' and a 'program'."
    found = _some([row.id or row.description for row in answers.unmatched])
    return (
        f"{path} has no program for any {split} task. It names {found}, and the tasks are "
        f"{_some([task.id for task in tasks])}. Check data and split."
    )


def _warnings(answers: Answers, missing: list[str], grammar: Grammar, split: str) -> Iterator[str]:
    if missing:
        yield f"Tasks with no program, scored as failures: {len(missing):,} ({_some(missing)})."
    if rows := answers.unmatched:
        names = _some([row.id or row.description for row in rows])
        yield f"Rows for no {split} task, not scored: {len(rows):,} ({names}). The first is at {rows[0].place}."
    problem_of = cache(grammar.problem)
    invalid = [
        f"{answer.place}: {problem:.500}"
        for answer in answers.by_task.values()
        for command in answer.program
        if (problem := problem_of(command))
    ]
    if invalid:
        yield f"Lines that are not valid commands, scored as failed: {len(invalid):,}. The first is at {invalid[0]}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.80}" for name in names[:5]) + (", ..." if len(names) > 5 else "")
