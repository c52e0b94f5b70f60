"""The subcommands that put runs side by side."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from envs.errors import InputError, suggest
from errands.cli.jobs import Overrides


class Format(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    CSV = "csv"


RunsAndSettings = Annotated[
    list[str], typer.Argument(metavar="RUN... [KEY=VALUE]...", help="Run folders, and settings such as split=test.")
]


def runs_and_settings(arguments: list[str]) -> tuple[list[Path], list[str]]:
    """The folder of a sweep stands for the runs in it."""
    overrides = [argument for argument in arguments if "=" in argument and not Path(argument).exists()]
    folders = [Path(argument) for argument in arguments if argument not in overrides]
    if not folders:
        raise InputError("Name at least one run folder.")
    runs = [run for folder in folders for run in sorted(p.parent for p in folder.glob("*/run.json")) or [folder]]
    return runs, overrides


def print_rows(output: Format, text: Sequence[Sequence[str]], numbers: Sequence[Sequence[Any]]) -> None:
    """`numbers` is the table for CSV, and `text` the one for people."""
    from errands import tables

    if output is Format.CSV:
        typer.echo(tables.csv_text(numbers), nl=False)
    elif output is Format.MARKDOWN:
        typer.echo(tables.markdown_text(text), nl=False)
    else:
        tables.print_table(text)


def compare(
    arguments: RunsAndSettings,
    metric: Annotated[str, typer.Option(help="The metric to test.")] = "mean_lcs",
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
) -> None:
    """Give the mean and spread over seeds, and test each method against the first."""
    from errands import comparison

    _require_known("metric", [metric], comparison.METRICS)
    methods = comparison.group_runs(*runs_and_settings(arguments))
    print_rows(output, comparison.text_rows(methods, metric), comparison.number_rows(methods, metric))


def reproduce(
    overrides: Overrides = None,
    out: Annotated[Path, typer.Option(help="Where the runs and tables go.")] = Path("runs/paper"),
    seed: Annotated[list[int] | None, typer.Option(help="Repeat for several.", show_default="the paper's five")] = None,
    size: Annotated[list[int] | None, typer.Option(help="Repeat for several.", show_default="697, 221, 70")] = None,
    method: Annotated[list[str] | None, typer.Option(help="Repeat for several.", show_default="all")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Jobs at once.", show_default="one for each core")] = None,
) -> None:
    """Run Tables 1, 2 and 4 of Ghosh and Srivastava (2021). Run it again to go on after an interruption."""
    from errands.reproduction import plan, report, sweep

    _require_known("method", method or [], plan.METHODS)
    for key in ("experiment", "seed", "data.train_size", "run_dir", "init_from"):
        if any(override.startswith(f"{key}=") for override in overrides or []):
            raise InputError(f"The sweep sets {key} itself. See --method, --seed, --size and --out.")
    seeds, sizes = (list(dict.fromkeys(values)) for values in (seed or plan.SEEDS, size or plan.SIZES))
    jobs = plan.plan(out.absolute(), overrides or [], seeds, sizes, method or plan.METHODS)
    sweep.run_jobs(jobs, workers or sweep.usable_cores())
    typer.echo(report.write_report(jobs, out))
    typer.echo(f"Tables and plot: {out}")


def _require_known(kind: str, names: list[str], known: tuple[str, ...]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no {kind} '{name}'. {suggest(name, known)}")
