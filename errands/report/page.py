"""`errands report`: one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from errands.comparison import method_settings
from errands.report import breakdown
from errands.report.charts import Line, chart, colour
from errands.report.history import History
from errands.report.listing import listing
from errands.report.results import Result

_SELECTING = {
    "val/overall_document_accuracy": "Validation document accuracy",
    "val/mean_lcs": "Validation mean LCS",
}
"""The scores that may have picked the best checkpoint."""
_CURVES = {
    **_SELECTING,
    "val/executability": "Validation executability",
    "val/task_completion": "Validation task completion",
    "val/length": "Validation program length",
    "train/supervised_loss": "Supervised loss",
    "train/reward": "Reward of the samples",
}
_TITLES = {
    "mean_lcs": "Mean LCS",
    "edit_distance": "Edit distance",
    "program_recall": "Program recall",
    "executability": "Executability",
    "task_completion": "Task completion",
    "length": "Length",
    "cut_short": "Cut short",
    "expert_executability": "Experts that run",
}
_BROKEN_DOWN = ("mean_lcs", "executability", "task_completion")


def render(results: Sequence[Result]) -> str:
    templates = Environment(
        loader=PackageLoader("errands.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = templates.get_template("page.js").render()
    tasks = [task for result in results for task in result.tasks]
    # A run with no epochs has one row in its log, which is no curve.
    histories = [History.of(each.folder) if each.config.stages.epochs else History({}, None) for each in results]
    return templates.get_template("page.html").render(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        colour=colour,
        mean=breakdown.mean,
        titles=_TITLES,
        results=results,
        same_tasks=len({frozenset(task.key for task in result.tasks) for result in results}) == 1,
        differences=_differences(results),
        metrics=breakdown.measured(tasks, _TITLES),
        broken_down=breakdown.measured(tasks, _BROKEN_DOWN),
        judged=[breakdown.mean(result.tasks, "executability") is not None for result in results],
        curves=_curves(results, histories),
        weights=_weights(histories),
        activities=_across(breakdown.by_activity(tasks), [breakdown.by_activity(each.tasks) for each in results]),
        lengths=_across(breakdown.by_length(tasks), [breakdown.by_length(each.tasks, tasks) for each in results]),
        failures=_across(breakdown.by_failure(tasks), [breakdown.by_failure(each.tasks) for each in results]),
        listing=listing(results),
    )


def _across(pooled: breakdown.Groups, each: Sequence[breakdown.Groups]) -> dict[str, list[Any]]:
    """Every run's tasks under each label, in the order of all runs together."""
    return {label: [groups.get(label, []) for groups in each] for label in pooled}


def _differences(results: Sequence[Result]) -> dict[str, list[Any]]:
    each = [method_settings(result.config) for result in results]
    rows = {key: [settings.get(key) for settings in each] for settings in each for key in settings}
    return {key: values for key, values in rows.items() if values.count(values[0]) < len(values)}


def _curves(results: Sequence[Result], histories: Sequence[History]) -> Mapping[str, str]:
    """Charts by title. The IRL stage is shaded only if it starts at the same epoch in all runs that have one."""
    starts = {history.irl_from for history in histories} - {None}
    shaded_from = starts.pop() if len(starts) == 1 else None
    charts = {}
    for column, title in _CURVES.items():
        lines = [
            Line(history.curves[column], colour(number), _best(results[number]) if column in _SELECTING else None)
            for number, history in enumerate(histories)
            if column in history.curves
        ]
        if lines:
            charts[title] = chart(lines, shaded_from)
    return charts


def _best(result: Result) -> int | None:
    return None if result.best_epoch is None else result.best_epoch + 1


def _weights(histories: Sequence[History]) -> dict[int, dict[str, Any]]:
    """A chart and its legend for each run that has weights. A component has one colour in all of them."""
    names = dict.fromkeys(name for history in histories for name in history.weights)
    colours = {name: colour(number) for number, name in enumerate(names)}
    return {
        number: {
            "image": chart([Line(curve, colours[name]) for name, curve in weights.items()]),
            "last": sorted(((curve[-1][1], name, colours[name]) for name, curve in weights.items()), reverse=True),
        }
        for number, history in enumerate(histories)
        if (weights := history.weights)
    }
