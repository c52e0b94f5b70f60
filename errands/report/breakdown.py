"""Scores by activity and by length, and the reasons for failure. The page and W&B show the same figures."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from envs.commands import Grammar
from errands.report.tasks import Task

METRICS = ("mean_lcs", "edit_distance", "program_recall", "executability", "task_completion", "length")
NO_ACTIVITY = "(none)"
_LENGTH_GROUPS = 7

Groups = dict[str, list[Task]]


def mean(tasks: Iterable[Task], metric: str) -> float | None:
    """Over the tasks for which the metric is defined; None if there are none."""
    values = [value for task in tasks if (value := getattr(task, metric)) is not None]
    return fmean(values) if values else None


def measured(tasks: Sequence[Task], metrics: Iterable[str] = METRICS) -> list[str]:
    return [metric for metric in metrics if any(getattr(task, metric) is not None for task in tasks)]


def by_activity(tasks: Sequence[Task]) -> Groups:
    """The largest first. Empty if no task has an activity."""
    if not any(task.activity for task in tasks):
        return {}
    return _largest_first(_grouped(tasks, lambda task: task.activity or NO_ACTIVITY))


def by_length(tasks: Sequence[Task], among: Sequence[Task] = ()) -> Groups:
    """By the expert's length, shortest first. The ranges hold similar shares of `among`, by default these tasks."""
    lengths = sorted(len(task.expert) for task in among or tasks)
    ends = sorted(set(lengths))
    if len(ends) > _LENGTH_GROUPS:
        ends = sorted({lengths[(part + 1) * len(lengths) // _LENGTH_GROUPS - 1] for part in range(_LENGTH_GROUPS)})
    starts = [lengths[bisect_left(lengths, end + 1)] for end in [-1, *ends][:-1]]
    labels = [str(end) if start == end else f"{start} to {end}" for start, end in zip(starts, ends, strict=True)]
    groups = _grouped(tasks, lambda task: labels[bisect_left(ends, len(task.expert))])
    return {label: groups[label] for label in labels if label in groups}


def by_failure(tasks: Sequence[Task]) -> Groups:
    """The tasks whose programs fail, by `failure`, the most common first."""
    return _largest_first(_grouped([task for task in tasks if task.fail_index is not None], failure))


def failure(task: Task) -> str:
    """The reason with the failing command's arguments blanked, so that one mistake with two objects is one reason."""
    reason = task.reason or "no reason given"
    lines = task.program[task.fail_index or 0 :][:1]
    arguments = [argument for line in lines for argument in Grammar().read(line).arguments if argument.strip()]
    names = {name for argument in arguments for name in (argument, argument.replace("_", " ")) if name in reason}
    for name in sorted(names, key=lambda name: (-len(name), name)):
        reason = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", reason)
    return reason


def _grouped(tasks: Sequence[Task], label: Callable[[Task], str]) -> Groups:
    groups = defaultdict(list)
    for task in tasks:
        groups[label(task)].append(task)
    return dict(groups)


def _largest_first(groups: Groups) -> Groups:
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))
