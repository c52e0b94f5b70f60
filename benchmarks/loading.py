"""Time whole processes that read a large corpus in each format: `python -m benchmarks.loading`. Use an idle machine."""

import csv
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.processes import run_python
from datamodules.corpus import open_corpus
from errands.tables import markdown_text

_SECONDS, _GIGABYTES = 30, 2
_LOAD = """
import sys
from errands.assembly import open_data
from errands.settings import training_settings
data, _ = open_data(training_settings(sys.argv[1:]))
print(len(data.labelled) + len(data.unlabelled) + len(data.with_experts("val")), len(data.inventory))
"""
"""All that training reads before text features, including the imports, the split and the derived catalogue."""


def rows(count: int) -> Iterator[dict[str, Any]]:
    """The starter's tasks over and over. Each has its own description, last command and six preconditions."""
    tasks, chance = open_corpus("starter").rows("train"), random.Random(0)
    things = ("mug", "novel", "towel", "pillow", "apple")
    for number in range(count):
        task = tasks[number % len(tasks)]
        preconditions = [{"location": [[thing, 9], [chance.choice(("bedroom", "study")), 1]]} for thing in things]
        yield {
            "id": f"task-{number}",
            "description": f"{task.description} That is errand {number}.",
            "program": [*task.program, f"[Walk] <gadget_{number % 200}> ({number // 200 + 1})"],
            "scene": "apartment",
            "preconditions": [*preconditions, {"clean": ["towel", number + 10]}],
        }


def write_files(folder: Path, count: int) -> dict[str, Path]:
    paths = {name: folder / name for name in ("plain.csv", "worlds.csv", "worlds.jsonl", "texts")}
    paths["texts"].mkdir()
    with (
        paths["plain.csv"].open("w", encoding="utf-8", newline="") as plain,
        paths["worlds.csv"].open("w", encoding="utf-8", newline="") as worlds,
        paths["worlds.jsonl"].open("w", encoding="utf-8") as lines,
    ):
        for number, row in enumerate(rows(count)):
            program = "\n".join(row["program"])
            cells = [row["id"], row["description"], program, row["scene"], json.dumps(row["preconditions"])]
            for file, width in ((plain, 3), (worlds, 5)):
                csv.writer(file).writerows([cells[:width]] if number else [list(row)[:width], cells[:width]])
            print(json.dumps(row), file=lines)
            (paths["texts"] / f"{row['id']}.txt").write_text(f"Errand\n{row['description']}\n\n{program}\n", "utf-8")
    return paths


def main(count: Annotated[int, typer.Option(help="Examples in the corpus.")] = 100_000) -> None:
    """Print a Markdown table, and exit with 1 if loading takes 30 s or 2 GB."""
    table, missed = [["work", "seconds", "GB", "target"]], False
    with tempfile.TemporaryDirectory() as folder:
        paths, cache = write_files(Path(folder), count), {"ERRANDS_CACHE": f"{folder}/cache"}
        for name, path in paths.items():
            usage = run_python("-c", _LOAD, "data=files", f"data.train={path}", **cache)
            assert int(usage.output.split()[0]) == count
            met = usage.seconds < _SECONDS and usage.gigabytes < _GIGABYTES
            missed |= not met
            table.append([f"load {name}", f"{usage.seconds:.1f}", f"{usage.gigabytes:.2f}", "met" if met else "MISSED"])
        data = ("data=files", f"data.test={paths['plain.csv']}")
        scoring = (f"predictions={paths['plain.csv']}", "split=test", f"out={folder}/scores")
        for name, arguments in (("inspect", ("data", "inspect", *data)), ("score", ("evaluate", *data, *scoring))):
            usage = run_python("-m", "errands", *arguments, **cache)
            table.append([f"{name} plain.csv", f"{usage.seconds:.1f}", f"{usage.gigabytes:.2f}", ""])
    typer.echo(markdown_text(table))
    raise typer.Exit(missed)


if __name__ == "__main__":
    typer.run(main)
