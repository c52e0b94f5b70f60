"""Print the cache's table. Use an idle machine."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.cache.savings import savings
from benchmarks.cache.size import size
from benchmarks.cache.speed import crowd, hits, scaling
from errands.tables import markdown_text

GROUPS = {group.__name__: group for group in (hits, crowd, scaling, size, savings)}


def main(groups: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(GROUPS)}.")] = None) -> None:
    """Measure, print a Markdown table, and exit with 1 if a target is missed."""
    if unknown := set(groups or ()) - GROUPS.keys():
        raise typer.BadParameter(f"there is no group {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in groups or GROUPS for row in GROUPS[name](Path(tempfile.mkdtemp(dir=folder)))]
    cells = [[row.work, row.measured, row.target + (": MISSED" if row.met is False else "")] for row in rows]
    typer.echo(markdown_text([["work", "measured", "target"], *cells]))
    raise typer.Exit(any(row.met is False for row in rows))


if __name__ == "__main__":
    typer.run(main)
