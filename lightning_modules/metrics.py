"""The scores of predicted programs, for one task and as a mean over devices."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from envs.commands import Grammar, Program
from envs.example import Example
from envs.protocol import Capability, Verdict, World
from lightning_modules.decoding.constrained import Checker
from lightning_modules.decoding.prediction import Ending, Prediction
from rewards import similarity
from rewards.completion import completion

SCORES = (
    "mean_lcs",
    "action_lcs",
    "object_lcs",
    "command_lcs",
    "edit_distance",
    "program_recall",
    "executability",
    "task_completion",
    "completion_left_out",
    "length",
    "empty",
    "cut_short",
    "expert_executability",
    "expert_length",
)


def score_records(
    checker: Checker, examples: Sequence[Example], predictions: Sequence[Prediction]
) -> list[dict[str, Any]]:
    """The lines of `predictions.jsonl`. A score is None where the environment, or the lack of one, cannot give it."""
    info, worlds = checker.info, [example.world or World.of(None) for example in examples]
    changes = Capability.CHANGES in info.capabilities

    def judged(programs: Sequence[Program], wanted: bool, changes: bool = False) -> Sequence[Verdict | None]:
        return checker.run(worlds, programs, changes) if wanted else [None] * len(programs)

    experts = [example.program or () for example in examples]
    verdicts = judged([prediction.program for prediction in predictions], info.judges, changes)
    as_written, unnumbered = judged(experts, changes, changes), judged(list(map(similarity.bare, experts)), info.judges)
    scores = map(score, predictions, verdicts, experts, as_written, unnumbered)
    return [
        record(example, prediction, verdict, info.grammar) | numbers
        for example, prediction, verdict, numbers in zip(examples, predictions, verdicts, scores, strict=True)
    ]


def record(example: Example, prediction: Prediction, verdict: Verdict | None, grammar: Grammar) -> dict[str, Any]:
    """All of a line of `predictions.jsonl` but its scores."""
    return {
        "id": example.id,
        "description": example.description,
        "activity": example.activity,
        "program": list(map(grammar.write, prediction.program)),
        "expert": list(map(grammar.write, example.program or ())),
        "ending": str(prediction.ending),
        "fail_index": verdict and verdict.fail_index,
        "reason": verdict and verdict.reason,
    }


def score_columns(records: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
    """Each score's values, without the tasks that have none."""
    columns = {name: [value for record in records if (value := record[name]) is not None] for name in SCORES}
    return {name: torch.tensor(column, dtype=torch.float64) for name, column in columns.items()}


def mean_scores(records: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    means = Means(SCORES)
    means.update(score_columns(records))
    return means.drain()


def score(
    prediction: Prediction,
    verdict: Verdict | None,
    expert: Program,
    expert_verdict: Verdict | None,
    unnumbered_verdict: Verdict | None,
) -> dict[str, float | None]:
    """Each of `SCORES` for one task. Names are compared as written, without instance numbers.

    The expert has two verdicts: as written, with its changes, which defines the task, and without instance numbers,
    which is the most that a policy could do by copying it.
    """
    done = completion(verdict, expert_verdict) if verdict and expert_verdict else None
    program, expert = similarity.bare(prediction.program), similarity.bare(expert)
    actions, objects, commands = map(similarity.lcs, similarity.lcs_views(program), similarity.lcs_views(expert))
    return {
        "mean_lcs": (actions + objects + commands) / 3,
        "action_lcs": actions,
        "object_lcs": objects,
        "command_lcs": commands,
        "edit_distance": similarity.edit_distance(program, expert),
        "program_recall": similarity.recall(program, expert),
        "executability": float(verdict.executable) if verdict else None,
        "task_completion": done,
        "completion_left_out": float(done is None) if expert_verdict else None,
        "length": len(program),
        "empty": float(not program),
        "cut_short": float(prediction.ending is not Ending.END),
        "expert_executability": float(unnumbered_verdict.executable) if unnumbered_verdict else None,
        "expert_length": len(expert),
    }


class Means(Metric):
    """The mean of each of some named values. Its states are sums, so devices may update it unequally often."""

    full_state_update = False
    totals: Tensor
    counts: Tensor

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.columns = {name: column for column, name in enumerate(names)}
        for state in ("totals", "counts"):
            self.add_state(state, torch.zeros(len(names), dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, values: Mapping[str, Tensor]) -> None:
        """Add any number of values, even none, under each name."""
        for name, tensor in values.items():
            self.totals[self.columns[name]] += tensor.detach().sum(dtype=torch.float64)
            self.counts[self.columns[name]] += tensor.numel()

    def compute(self) -> dict[str, float]:
        """The means of the names that were given any values."""
        rows = zip(self.columns, self.totals.tolist(), self.counts.tolist(), strict=True)
        return {name: total / count for name, total, count in rows if count}

    def drain(self) -> dict[str, float]:
        """Compute and start afresh. Every device must call it."""
        self.update({})
        means = self.compute()
        self.reset()
        return means
