"""The data behind the page's list of predictions, which the browser searches and draws."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from envs.commands import Grammar
from errands.report import breakdown
from errands.report.results import Result
from errands.report.tasks import Task
from rewards.similarity import bare, lcs_pairs

Step = tuple[int | None, int | None, bool]


def align(program: Sequence[str], expert: Sequence[str]) -> list[Step]:
    """Rows of a position in each program, or None, and whether the two are a pair of their `command_lcs`."""
    read = Grammar().read
    pairs = lcs_pairs(*(bare(tuple(map(read, lines))) for lines in (program, expert)))
    steps: list[Step] = []
    after = 0, 0
    for ours, theirs in [*pairs, (len(program), len(expert))]:
        steps += [(*unpaired, False) for unpaired in zip_longest(range(after[0], ours), range(after[1], theirs))]
        steps.append((ours, theirs, True))
        after = ours + 1, theirs + 1
    return steps[:-1]


def listing(results: Sequence[Result]) -> dict[str, Any]:
    """Each task once, with every run's attempt at it. Commands repeat a lot, so they are numbers into `lines`."""
    lines: dict[str, int] = {}
    tasks: dict[tuple[str, str], dict[str, Any]] = {}
    for number, result in enumerate(results):
        for task in result.tasks:
            activity = task.activity or breakdown.NO_ACTIVITY
            entry = {"id": task.id, "description": task.description, "activity": activity, "attempts": []}
            tasks.setdefault(task.key, entry)["attempts"].append({"run": number, **_attempt(task, lines)})
    return {"lines": list(lines), "tasks": list(tasks.values()), "noActivity": breakdown.NO_ACTIVITY}


def _attempt(task: Task, lines: dict[str, int]) -> dict[str, Any]:
    """`steps` holds a row of the alignment after another: the predicted line or -1, the expert's, and 1 for a pair."""
    program, expert = ([lines.setdefault(line, len(lines)) for line in side] for side in (task.program, task.expert))
    steps: list[int] = []
    for ours, theirs, paired in align(task.program, task.expert):
        steps += -1 if ours is None else program[ours], -1 if theirs is None else expert[theirs], int(paired)
    attempt: dict[str, Any] = {"steps": steps, "lcs": task.mean_lcs and round(task.mean_lcs, 4)}
    if task.fail_index is not None:
        attempt |= {"failsAt": task.fail_index, "reason": task.reason, "failure": breakdown.failure(task)}
    flags = {"runs": task.executability == 1, "cutShort": task.cut_short, "expertFails": task.expert_executability == 0}
    return attempt | {name: 1 for name, raised in flags.items() if raised}
