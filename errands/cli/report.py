"""`errands report`."""

from pathlib import Path
from typing import Annotated

import typer

from envs.errors import InputError
from errands.cli.results import RunsAndSettings, runs_and_settings


def report(
    arguments: RunsAndSettings,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
) -> None:
    """Write one HTML page with the curves, scores, failures and predictions of some runs."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"--out names the page, as in --out {out / 'report.html' if out.is_dir() else 'report.html'}.")
    from datamodules.storage import write_text
    from errands.report.results import open_results

    results = open_results(*runs_and_settings(arguments))
    from errands.report.page import render

    write_text(out, render(results))
    typer.echo(f"Report: {out.absolute()}")
