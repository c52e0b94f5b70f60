"""Larger corpora made from VirtualHome's, and a step timer that runs in a process of its own."""

import json
import random
import shutil
import sys
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.steps import time_steps
from datamodules.module import TaskDataModule
from envs.commands import Command
from envs.example import Example


def write_corpus(data: TaskDataModule, folder: Path, copies: int, inventory_factor: int) -> int:
    """Write `copies` of the training split as JSON Lines, and return the number of examples.

    Each copy has descriptions and worlds of its own, so no cache can merge them. The inventory is brought to its
    size by commands in `test.jsonl`, which `paper_irl` counts and never trains on.
    """
    for name in ("resources", "example_graphs"):
        shutil.copytree(data.corpus.root / name, folder / name, copy_function=shutil.copyfile)
    write = data.environment.info.grammar.write

    def line(example: Example, copy: int) -> str:
        assert example.world and example.program
        preconditions = [*example.world.value["preconditions"], {"clean": ["wall", copy + 1]}]
        row = {"description": f"{example.description} {copy}", "program": list(map(write, example.program))}
        return json.dumps(row | {"world": example.world.value | {"preconditions": preconditions}}) + "\n"

    commands, chance = set(data.inventory), random.Random(0)
    while len(commands) < inventory_factor * len(data.inventory):
        commands.add(Command("putback", tuple(chance.choices(data.environment.info.catalogue, k=2))))
    listed = sorted(commands)
    holders = [replace(data.labelled[0], program=tuple(listed[at : at + 500])) for at in range(0, len(listed), 500)]
    splits = {
        "train": [line(example, copy) for copy in range(copies) for example in data.labelled],
        "val": [line(example, 0) for example in data.scored.examples],
        "test": [line(example, 0) for example in holders],
    }
    for split, lines in splits.items():
        (folder / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")
    return len(splits["train"])


if __name__ == "__main__":
    print(json.dumps([asdict(time_steps(sys.argv[1:], stage, epochs=6)) for stage in ("supervised", "irl")]))
