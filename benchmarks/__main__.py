"""Print the speed table: `python -m benchmarks --root VIRTUALHOME --peer WHEEL_FOLDER`. Use an idle machine."""

import platform
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.rows import GROUPS, Bench
from errands.tables import markdown_text


def main(
    root: Annotated[Path | None, typer.Option(help="VirtualHome data.", show_default="downloaded")] = None,
    peer: Annotated[Path | None, typer.Option(help="pip install --no-deps --target PEER virtualhome==2.3.0")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(GROUPS)}.")] = None,
) -> None:
    """Measure, print a Markdown table, and exit with 1 if a target is missed."""
    if unknown := set(only or ()) - GROUPS.keys():
        raise typer.BadParameter(f"there is no group {unknown.pop()}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(root, peer, Path(folder))
        for name in only or GROUPS:
            for row in GROUPS[name](bench):
                typer.echo(f"{row.work}: {row.measured}", err=True)
                rows.append(row)
    cells = [[row.work, row.measured, row.target, {True: "met", False: "MISSED", None: ""}[row.met]] for row in rows]
    typer.echo(markdown_text([["work", "measured", "target", ""], *cells]))
    typer.echo(f"{platform.machine()}, Python {platform.python_version()}")
    raise typer.Exit(any(row.met is False for row in rows))


if __name__ == "__main__":
    typer.run(main)
