"""`errands predict`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import errands
from envs.errors import InputError
from envs.household.reading import decode_lines, read_bytes, read_json, unfenced


def predict(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    text: Annotated[str | None, typer.Argument(help="An instruction.", show_default=False)] = None,
    file: Annotated[
        Path | None, typer.Option(help="A line for each instruction, or CSV, TSV or JSONL; - for standard input.")
    ] = None,
    scene: Annotated[
        str | None, typer.Option(help="A scene's number or name, or a desktop application.", show_default="the first")
    ] = None,
    world: Annotated[Path | None, typer.Option(help="A JSON file with the world to start in.")] = None,
    alternatives: Annotated[int, typer.Option(min=0, help="Also give up to this many other programs.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Desktop runs: where commands and screenshots go.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each instruction.")] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Such as trust_code=true.")
    ] = None,
) -> None:
    """Print the program for an instruction."""
    from datamodules.corpus.checks import Checks
    from datamodules.corpus.rows import read_records, to_row

    if (text is None) == (file is None):
        raise InputError('Give an instruction, as in: errands predict RUN "Turn on the light", or else --file.')
    if file is None:
        places = {"the instruction": text or ""}
    elif file.suffix.lower() in (".csv", ".tsv", ".jsonl", ".ndjson", ".json"):
        places = {row.place: row.description for row in map(to_row, read_records(file))}
    else:
        source = "standard input" if file == Path("-") else file
        lines = unfenced(decode_lines(sys.stdin.buffer.read() if file == Path("-") else read_bytes(file), source))
        places = {f"{source}:{number}": line for number, line in enumerate(lines, 1) if line}
    if not places:
        raise InputError(f"{'standard input' if file == Path('-') else file} has no instructions.")
    texts = [Checks(None).description(line, where) for where, line in places.items()]
    given = read_json(world) if world else None
    model = errands.load(run, *settings or [])
    if out and isinstance(model, errands.Predictor):
        raise InputError("--out is for the screenshots of a desktop run. To save a program, redirect the output.")
    options: dict[str, Any] = {"out": out} if out else {}
    answers = model.predict(texts, scene=scene, world=given, alternatives=alternatives, **options)
    for answer in answers:
        if as_json:
            print(json.dumps(asdict(answer)))
        else:
            print(f"{json.dumps(answer.description, ensure_ascii=False)}\n{answer}\n" if file else answer)
