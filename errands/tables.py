"""One table as terminal text, Markdown or CSV. Cells stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def markdown_text(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    header, *body = ([re.sub(r"[\\|<>\[\]*`]", r"\\\g<0>", " ".join(cell.split())) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Outside a terminal, nothing is wrapped."""
    table, output = Table(box=None), console()
    for name in rows[0]:
        table.add_column(Text(name), overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    if not output.is_terminal:
        output.width = 10_000
    output.print(table)
