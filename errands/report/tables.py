"""One run's report as plain tables, for W&B and `samples.csv`. The first row of each is its header."""

from collections.abc import Sequence
from typing import Any

from errands.report import breakdown
from errands.report.tasks import Task

Rows = list[list[Any]]


def run_tables(tasks: Sequence[Task], with_text: bool) -> dict[str, Rows]:
    """The tables that have rows. Without `with_text`, only those that hold no word of the data."""
    metrics = breakdown.measured(tasks)
    tables = {"scores_by_length": _scores("expert_length", breakdown.by_length(tasks), metrics)}
    if with_text:
        failures = breakdown.by_failure(tasks).items()
        tables["scores_by_activity"] = _scores("activity", breakdown.by_activity(tasks), metrics)
        tables["failures"] = [
            ["reason", "tasks", "share"],
            *([reason, len(group), len(group) / len(tasks)] for reason, group in failures),
        ]
        columns = ("id", "description", "activity", "program", "expert", "fail_index", "reason", *metrics)
        tables["predictions"] = task_rows(tasks, columns)
    return {name: rows for name, rows in tables.items() if rows[1:]}


def task_rows(tasks: Sequence[Task], columns: Sequence[str]) -> Rows:
    """A program is one cell, with a line for each command."""
    cells = ([getattr(task, column) for column in columns] for task in tasks)
    return [list(columns), *(["\n".join(cell) if isinstance(cell, tuple) else cell for cell in row] for row in cells)]


def _scores(name: str, groups: breakdown.Groups, metrics: Sequence[str]) -> Rows:
    rows = (
        [label, len(group), *(breakdown.mean(group, metric) for metric in metrics)] for label, group in groups.items()
    )
    return [[name, "tasks", *metrics], *rows]
