"""Our figures beside the published ones, and a plot of the reward weights."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from configs.schema import PAPER_COMPONENTS
from datamodules.storage import atomic_path, write_text
from errands.comparison import METRICS, Method
from errands.reproduction.plan import ABLATIONS, METHODS, Job
from errands.runs import RunFolder
from errands.settings import evaluation_settings
from errands.tables import csv_text, markdown_text

_PUBLISHED_METRICS = ("mean_lcs", "edit_distance", "program_recall", "executability")
_BASELINES = ("mle", "rl_lcs")


class Row(NamedTuple):
    method: str
    size: int
    split: str
    constraint: str


def write_report(jobs: Sequence[Job], out: Path) -> str:
    """Write `tables.md`, `tables.csv` and `weights.png`, and return the Markdown."""
    runs: dict[Row, list[Any]] = {}
    for job in jobs:
        for split, constraint in job.evaluations:
            config = evaluation_settings(job.evaluation(split, constraint))
            runs.setdefault(Row(job.method, job.size, split, constraint), []).append(config)
    order = sorted(runs, key=lambda row: (-row.size, METHODS.index(row.method), row.constraint))
    results = {row: Method.of(row.method, runs[row]) for row in order}
    smallest = min(job.size for job in jobs)
    main = [row for row in order if row.method not in ABLATIONS]
    compared = ("rl_lcs", "irl_no_exec", "irl", *ABLATIONS)
    tables = {
        "Table 4: validation": [row for row in main if row.split == "val"],
        "Table 1: test": [row for row in main if row.split == "test"],
        "Table 2: ablations, validation": [
            row for row in order if row[1:] == (smallest, "val", "none") and row.method in compared
        ],
    }
    text = "\n".join(f"### {title}\n\n{_table(rows, results)}" for title, rows in tables.items() if rows)
    write_text(out / "tables.md", text)
    header = [*Row._fields, "seeds", *(f"{name}{part}" for name in METRICS for part in ("", "_std"))]
    numbers = [
        [*row, len(method.scores), *(part for name in METRICS for part in method.summary(name))]
        for row, method in results.items()
    ]
    write_text(out / "tables.csv", csv_text([header, *numbers]))
    if learned := [job for job in jobs if job.method == "irl"]:
        _plot_weights(learned, out / "weights.png")
    return text


def published() -> dict[Row, dict[str, str]]:
    """The means of the paper's Tables 1, 2 and 4."""
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        return {Row(r["method"], int(r["size"]), r["split"], r["constraint"]): r for r in csv.DictReader(file)}


def _table(rows: Sequence[Row], results: dict[Row, Method]) -> str:
    paper = published()
    names = [f"{name} (paper)" for name in _PUBLISHED_METRICS]
    extra = ("length", "empty", "cut_short")
    lines = [["size", "method", "constraint", *names, *extra, *(f"p, {name}" for name in _BASELINES)]]
    for row in rows:
        method, theirs = results[row], paper.get(row, {})
        cells = [method.cell(name) + (f" ({theirs[name]})" if theirs else "") for name in _PUBLISHED_METRICS]
        means = [f"{method.summary(name)[0]:.{1 if name == 'length' else 2}f}" for name in extra]
        baselines = [results.get(row._replace(method=name), method) for name in _BASELINES]
        tests = ["" if other is method else f"{method.p_value(other):.1g}" for other in baselines]
        lines.append([str(row.size), row.method, row.constraint, *cells, *means, *tests])
    return markdown_text(lines)


def _plot_weights(jobs: Sequence[Job], path: Path) -> None:
    from matplotlib.figure import Figure

    sizes = sorted({job.size for job in jobs})
    figure = Figure(figsize=(1.8 + 3 * len(sizes), 3), layout="constrained")
    panels = figure.subplots(1, len(sizes), sharey=True, squeeze=False)[0]
    for panel, size in zip(panels, sizes, strict=True):
        weights = np.array([_weights(job) for job in jobs if job.size == size])
        epochs = np.arange(1, weights.shape[1] + 1)
        for name, curves in zip(PAPER_COMPONENTS, weights.transpose(2, 0, 1), strict=True):
            panel.plot(epochs, curves.mean(0), label=name)
            panel.fill_between(epochs, curves.min(0), curves.max(0), alpha=0.15)
        panel.set(title=f"{size} examples", xlabel="IRL epoch")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("weight (mean and range over seeds)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=110)


def _weights(job: Job) -> list[list[float]]:
    with RunFolder(job.folder).metrics.open(encoding="utf-8", newline="") as file:
        return [[float(row.get(f"weight/{name}") or 0) for name in PAPER_COMPONENTS] for row in csv.DictReader(file)]
