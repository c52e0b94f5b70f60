"""The scores of predicted programs, for one task and as a mean over devices."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from envs.commands import Program
from envs.protocol import Verdict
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


def score(
    prediction: Prediction, verdict: Verdict, expert: Program, expert_verdict: Verdict, unnumbered_verdict: Verdict
) -> dict[str, float | None]:
    """Each of `SCORES` for one task. Names are compared as written, without instance numbers.

    The expert has two verdicts: as written, which defines the task, and without instance numbers, which is the most
    that a policy could do by copying it.
    """
    done = completion(verdict, expert_verdict)
    program, expert = similarity.bare(prediction.program), similarity.bare(expert)
    actions, objects, commands = map(similarity.lcs, similarity.lcs_views(program), similarity.lcs_views(expert))
    return {
        "mean_lcs": (actions + objects + commands) / 3,
        "action_lcs": actions,
        "object_lcs": objects,
        "command_lcs": commands,
        "edit_distance": similarity.edit_distance(program, expert),
        "program_recall": similarity.recall(program, expert),
        "executability": float(verdict.executable),
        "task_completion": done,
        "completion_left_out": float(done is None),
        "length": len(program),
        "empty": float(not program),
        "cut_short": float(prediction.ending is not Ending.END),
        "expert_executability": float(unnumbered_verdict.executable),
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
