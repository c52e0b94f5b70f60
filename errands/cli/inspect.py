"""`errands data inspect`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from errands.cli.jobs import Overrides

if TYPE_CHECKING:
    from datamodules.inspection import Inspection, Lengths

_SHOWN = 10
_HEADINGS = {
    "malformed": "Malformed rows, which stop a run",
    "invalid_commands": "Unknown actions and other invalid commands, which stop a run",
    "overlap": "Descriptions in two splits",
    "duplicates": "Repeated descriptions within a split",
    "unknown_objects": "Unknown objects",
    "failing_experts": "Experts that do not execute",
}


def inspect(
    overrides: Overrides = None,
    everything: Annotated[bool, typer.Option("--all", help=f"List every finding, not {_SHOWN} of each kind.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every finding as one JSON object.")] = False,
) -> None:
    """Report what is in the data and what is wrong with it, for example: data=files data.train=my.csv

    The exit status is 1 if a row is malformed or has an invalid command.
    """
    from datamodules.corpus import configured_corpus
    from datamodules.inspection import inspect_corpus
    from errands.environments import environment_of
    from errands.settings import training_settings

    config = training_settings(overrides or [])
    corpus = configured_corpus(config.data, "val", "test")
    with closing(environment_of(config, lambda: corpus.root)) as environment:
        found = inspect_corpus(corpus, environment)
    if as_json:
        findings = {key: [finding._asdict() for finding in getattr(found, key)] for key in _HEADINGS}
        typer.echo(json.dumps(msgspec.to_builtins(found) | findings))
    else:
        _print(found, None if everything else _SHOWN)
    if found.malformed or found.invalid_commands:
        raise typer.Exit(1)


def _print(found: "Inspection", shown: int | None) -> None:
    from errands.tables import console, print_table

    splits = found.splits.values()
    counts = ("examples", "with_program", "with_world", "different_descriptions", "different_programs")
    print_table(
        [
            ["", *found.splits],
            *([name.replace("_", " "), *(f"{getattr(split, name):,}" for split in splits)] for name in counts),
            ["words: least, median, most", *(_spread(split.description_words) for split in splits)],
            ["commands: least, median, most", *(_spread(split.program_commands) for split in splits)],
            ["experts that execute", *("-" if (n := s.experts_executing) is None else f"{n:,}" for s in splits)],
        ]
    )
    lines = ["", *found.notes] if found.notes else []
    for key, heading in _HEADINGS.items():
        lines += _section(heading, [f"{place}: {detail}" for place, detail in getattr(found, key)], shown)
    if len(found.failing_experts) > _SHOWN:
        reasons = [f"{count:,}: {reason}" for reason, count in found.failure_reasons.most_common()]
        lines += _section("Different reasons, with how many experts fail for each", reasons, shown)
    if found.assumed_properties:
        gains = [f"{name}: {', '.join(more)}" for name, more in found.assumed_properties.items()]
        lines += _section("Known objects that are assumed to have further properties", gains, shown)
    here = str(Path.cwd() / "_").removesuffix("_")
    plain = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    console().out("\n".join(line.replace(f" {here}", " ") for line in plain))


def _section(heading: str, entries: Sequence[str], shown: int | None) -> Iterator[str]:
    yield from ("", f"{heading}: {f'{len(entries):,}' if entries else 'none'}")
    yield from (f"  {entry}" for entry in entries[:shown])
    if shown and len(entries) > shown:
        yield f"  and {len(entries) - shown:,} more, which --all lists"


def _spread(lengths: "Lengths | None") -> str:
    return ", ".join(f"{value:g}" for value in lengths) if lengths else "-"
