"""`errands check`: judge programs in the household simulator. Nothing here imports torch."""

import json
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

import datamodules
from envs.client import Client
from envs.commands import Program
from envs.errors import InputError
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.household.program_file import ProgramFile, split_program_file
from envs.household.reading import decode_json, decode_lines, read_bytes, read_json
from envs.protocol import World
from envs.repair import Repair, repair

STARTER_ROOT = Path(datamodules.__file__).parent / "starter"
_WORLD_KEYS = ("scene", "preconditions", "open")


def check(
    file: Annotated[Path, typer.Argument(help="JSON Lines of cases, or a program text file; - for standard input.")],
    root: Annotated[
        Path | None, typer.Option(help="Folder with the catalogue and scenes.", show_default="the starter corpus")
    ] = None,
    scene: Annotated[
        str, typer.Option(help="A scene's number or name, or a .json file with a full graph. A case's own comes first.")
    ] = "apartment",
    preconditions: Annotated[
        Path | None, typer.Option(help="JSON file with a list of preconditions. A case's own come first.")
    ] = None,
    open_world: Annotated[
        bool, typer.Option("--open", help="Drop all preconditions and assume each object's state at its first use.")
    ] = False,
    repairing: Annotated[
        bool, typer.Option("--repair", help="Insert steps left unsaid, such as finding a thing, and judge the result.")
    ] = False,
) -> None:
    """Say whether programs execute, and if not, where and why.

    Cases give one JSON verdict per line. A program text file gives a step-by-step trace.
    """
    if open_world and preconditions:
        raise InputError("--open and --preconditions exclude each other: an open world has no preconditions")
    client = Client(Household(root or STARTER_ROOT), cache_size=0)
    defaults = {"scene": _read_scene(scene), "preconditions": read_json(preconditions, list) if preconditions else []}
    source = "standard input" if file == Path("-") else file
    lines = decode_lines(sys.stdin.buffer.read() if file == Path("-") else read_bytes(file), source)

    if file.suffix.lower() in (".jsonl", ".ndjson", ".json") or next(filter(None, lines), "").startswith("{"):
        if not any(lines):
            typer.echo(f"{source} is empty, so nothing was checked", err=True)
        for number, line in enumerate(lines, 1):
            if line:
                print(json.dumps(_judge(client, line, f"{source}:{number}", defaults, open_world, repairing)))
        return
    program = split_program_file(lines, source)
    if not program.lines:
        raise InputError(f"{source}: no commands; after a title and a description, write one command on each line")
    world = World.of(defaults)
    typer.echo("\n".join(_trace(client, client.open_world(world) if open_world else world, program, repairing)))


def _read_scene(scene: str) -> Any:
    if not scene.lower().endswith(".json"):
        return scene
    graph = read_json(Path(scene), dict)
    return graph.get("init_graph", graph)


def _run(client: Client, world: World, program: Program, repairing: bool) -> Repair:
    return repair(client, world, program) if repairing else Repair(program, (), client.run([world], [program])[0])


def _judge(
    client: Client, line: str, place: str, defaults: dict[str, Any], open_world: bool, repairing: bool
) -> dict[str, Any]:
    case = decode_json(line, f"{place}: each line must hold one JSON object", dict)
    try:
        commands, stated = _read_case(case)
        world = World.of({"scene": defaults["scene"]} | stated if stated.get("open") else defaults | stated)
        world = client.open_world(world) if open_world else world
        program, inserted, verdict = _run(client, world, tuple(map(GRAMMAR.read, commands)), repairing)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    result = {"executable": verdict.executable, "fail_index": verdict.fail_index, "reason": verdict.reason}
    for index in inserted:
        commands.insert(index, GRAMMAR.write(program[index]))
    return result | {"program": commands, "inserted": inserted} if repairing else result


def _read_case(case: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The command lines and what the case says of its world. Other keys, such as `id`, are the user's own."""
    absent = [key for key in ("program", "world", *_WORLD_KEYS) if key not in case]
    for key in case:
        if meant := get_close_matches(key.strip().lower(), absent, n=1, cutoff=0.75):
            raise InputError(f"unknown key '{key}'. Did you mean '{meant[0]}'?")
    try:
        commands = msgspec.convert(case.get("program"), list[str])
    except msgspec.ValidationError as error:
        raise InputError(f"'program' must be a list of command lines ({error})") from error
    stated = {key: case[key] for key in _WORLD_KEYS if key in case}
    if case.get("world") is None:
        return commands, stated
    if stated or not isinstance(case["world"], dict):
        raise InputError("'world' must be an object, and then the only place for 'scene' and 'preconditions'")
    return commands, case["world"]


def _trace(client: Client, world: World, file: ProgramFile, repairing: bool) -> Iterator[str]:
    program, inserted, _ = _run(client, world, tuple(GRAMMAR.read(line) for _, line in file.lines), repairing)
    [result] = client.run([world], [program], changes=True)
    texts = [GRAMMAR.write(command) for command in program]
    width = min(max(map(len, texts)), 50)

    if header := [line for line in (file.title, file.description) if line]:
        yield from (*header, "")
    for index, text in enumerate(texts):
        if result.fail_index is None or index < result.fail_index:
            [step] = client.check(world, program[:index], [program[index]], observation=True)
            outcome = f"ok     {_situation(step.observation)}"
        else:
            outcome = f"FAILS  {result.reason}" if index == result.fail_index else "not run"
        yield f"{index + 1:>4}{'+' if index in inserted else ' '} {text:<{width}}  {outcome}"
    yield ""
    for heading, key in (("Assumed", "assumed"), ("Now", "added"), ("No longer", "removed")):
        if result.changes[key]:
            yield f"{heading}: {', '.join(result.changes[key])}"
    if inserted:
        yield f"Inserted {len(inserted)} step{'' if len(inserted) == 1 else 's'}, marked +."
    if result.fail_index is None:
        yield "The program executes."
    else:
        line = file.lines[result.fail_index - len(inserted)][0]
        yield f"The program fails at step {result.fail_index + 1} (line {line}): {result.reason}"


def _situation(seen: dict[str, Any]) -> str:
    holding = f", holding {' and '.join(seen['holding'])}" if seen["holding"] else ""
    return f"{seen['posture']} in {seen['room']}{holding}"
