"""`errands compare`: means and spreads over seeds, and a paired test between methods."""

import contextlib
import hashlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from configs.compose import compose, options
from configs.schema import Config
from configs.validation import plugins, settings
from envs.errors import InputError
from errands.scores import Scores
from errands.settings import evaluation_settings

METRICS = (
    "mean_lcs",
    "edit_distance",
    "program_recall",
    "executability",
    "task_completion",
    "length",
    "empty",
    "cut_short",
)
_INCIDENTAL = (
    *("seed", "run_dir", "resume", "init_from", "trust_code", "out", "split"),
    *("data.root", "backend.", "logger.", "trainer."),
)


@dataclass(frozen=True)
class Method:
    """Runs that differ only in their seed, scored on the same tasks."""

    label: str
    tasks: tuple[str, ...]
    scores: np.ndarray
    """[seeds, tasks, metrics], with NaN where a metric leaves a task out."""

    @classmethod
    def of(cls, label: str, runs: Sequence[Config]) -> "Method":
        """Evaluates the runs that have no current scores."""
        tables = [sorted(scored(config).predictions(), key=lambda row: row["id"]) for config in runs]
        tasks = {tuple(row["id"] for row in table) for table in tables}
        if len(tasks) > 1:
            raise InputError(f"The runs of '{label}' were scored on different tasks.")
        scores = [[[row[name] for name in METRICS] for row in table] for table in tables]
        return cls(label, tasks.pop(), np.array(scores, dtype=float))

    def has(self, metric: str) -> bool:
        """Whether any task has it. None has `executability`, for one, if there is no environment."""
        return not np.isnan(self.scores[..., METRICS.index(metric)]).all()

    def summary(self, metric: str) -> tuple[float, float | None]:
        """The mean over seeds, and their sample standard deviation if there are several. NaN if no task has it."""
        each = np.ma.masked_invalid(self.scores[..., METRICS.index(metric)]).mean(1).filled(np.nan)
        return float(each.mean()), float(each.std(ddof=1)) if len(each) > 1 else None

    def cell(self, metric: str) -> str:
        if not self.has(metric):
            return "n/a"
        mean, spread = self.summary(metric)
        digits = 1 if metric == "length" else 3
        return f"{mean:.{digits}f}" + ("" if spread is None else f" ± {spread:.{digits}f}")

    def p_value(self, other: "Method", metric: str = "mean_lcs") -> float:
        """A two-sided Wilcoxon signed-rank test, paired by task, on scores averaged over seeds."""
        from scipy.stats import wilcoxon

        if self.tasks != other.tasks:
            raise InputError(
                f"'{self.label}' and '{other.label}' were scored on different tasks, so they have no pairs."
            )
        for method in (self, other):
            if not method.has(metric):
                raise InputError(f"'{method.label}' has no {metric} to test. Choose another --metric.")
        ours, theirs = (method.scores[..., METRICS.index(metric)].mean(0) for method in (self, other))
        differences = np.nan_to_num(ours - theirs).round(12)  # rounding errors would split ties and zeros
        return float(wilcoxon(differences).pvalue) if differences.any() else 1.0


def scored(config: Config) -> Scores:
    scores = Scores(config)
    if not scores.current:
        from errands.evaluation import run_evaluation

        with contextlib.redirect_stdout(sys.stderr):
            run_evaluation(config)
    return scores


def run_settings(folder: Path, overrides: Sequence[str]) -> Config:
    """The evaluation of one run among several."""
    for key in ("run_dir", "out", "predictions"):
        if any(override.lstrip("+").startswith(f"{key}=") for override in overrides):
            raise InputError(f"{key} does not apply here: each run is scored in its own folder.")
    return evaluation_settings([*overrides, f"run_dir={folder}"])


def method_settings(config: Config) -> dict[str, Any]:
    return {key: value for key, value in settings(config).items() if not key.startswith(_INCIDENTAL)}


def group_runs(folders: Sequence[Path], overrides: Sequence[str]) -> list[Method]:
    """One method for each distinct configuration, in order of first appearance."""
    groups: list[tuple[dict[str, Any], list[Config]]] = []
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        config = run_settings(folder, overrides)
        identity = method_settings(config)
        for key, plugin in plugins(config).items():  # by content, as each run may read a copy of its own
            identity[key] = f"{plugin.path.name}:{plugin.name}@{hashlib.sha256(plugin.source()).hexdigest()[:6]}"
        alike = (runs for other, runs in groups if other == identity and all(run.seed != config.seed for run in runs))
        if (runs := next(alike, None)) is None:
            groups.append((identity, [config]))
        else:
            runs.append(config)
    labels = _labels([identity for identity, _ in groups])
    return [
        Method.of(label if labels.count(label) == 1 else f"{label} ({Path(str(runs[0].run_dir)).name})", runs)
        for label, (_, runs) in zip(labels, groups, strict=True)
    ]


def _labels(identities: Sequence[dict[str, Any]]) -> list[str]:
    """Each experiment's name, with the overrides that set it apart from the others."""
    labels = []
    for identity in identities:
        name = identity["name"]
        stock = settings(compose([f"experiment={name}"])) if name in options("experiment") else identity
        own = [key for key, value in identity.items() if value != stock.get(key)]
        telling = [key for key in own if any(other.get(key) != identity[key] for other in identities)]
        labels.append(" ".join([name, *(f"{key}={identity[key]}" for key in telling)]))
    return labels


def text_rows(methods: Sequence[Method], metric: str) -> list[list[str]]:
    """Each method after the first is tested against the first. A metric that none of them has is left out."""
    tests = ["", *(f"{method.p_value(methods[0], metric):.2g}" for method in methods[1:])]
    names = [name for name in METRICS if any(method.has(name) for method in methods)]
    rows = [[m.label, str(len(m.scores)), *map(m.cell, names), p] for m, p in zip(methods, tests, strict=True)]
    return [["method", "seeds", *names, f"p ({metric})"], *rows]


def number_rows(methods: Sequence[Method], metric: str) -> list[list[Any]]:
    """As `text_rows`, with a column for each mean and each spread."""
    tests = [None, *(method.p_value(methods[0], metric) for method in methods[1:])]
    rows = [
        [method.label, len(method.scores), *(part for name in METRICS for part in method.summary(name)), p]
        for method, p in zip(methods, tests, strict=True)
    ]
    return [["method", "seeds", *(f"{name}{part}" for name in METRICS for part in ("", "_std")), f"p_{metric}"], *rows]
