"""The household simulator against the bare executor of the `virtualhome` wheel, on the same expert programs.

Install the peer with `pip install --no-deps --target DIR virtualhome==2.3.0`.
"""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import process_time
from types import ModuleType
from typing import Any

from envs.commands import Program
from envs.errors import InputError
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.household.naming import resolve
from envs.household.program_file import read_program_file
from envs.household.reading import read_json
from envs.household.state import State
from envs.protocol import World

PROGRAMS = 300
SCENES = 7
PEER_ROUNDS = 3
OUR_ROUNDS_PER_PEER_ROUND = 10


def measure(root: Path, peer: Path) -> dict[str, float]:
    """CPU seconds per program for both simulators, on experts that both accept, with worlds prepared beforehand.

    Ours is timed through `Household.check` and remembers no prefix. It resolves names as it goes, while the peer is
    given node ids. Rounds alternate, and each side's best round counts.
    """
    execution = _import_peer(peer)
    household = Household(root, prefixes=0)
    ours, theirs, commands = [], [], 0
    for world, program in _experts(root):
        our_run = partial(household.check, world, program[:-1], program[-1:])
        if not our_run()[0].executable:
            continue
        their_run = _prepare_peer(execution, household.starting_state(world).fork(), program)
        if _accepts(their_run):
            ours.append(our_run)
            theirs.append(their_run)
            commands += len(program)
        if len(ours) == PROGRAMS:
            break
    if not ours:
        raise InputError(f"{root} has no expert program that both simulators accept")
    rounds = [(_time(ours * OUR_ROUNDS_PER_PEER_ROUND), _time(theirs)) for _ in range(PEER_ROUNDS)]
    our_seconds, peer_seconds = map(min, zip(*rounds, strict=True))
    return {
        "seconds_per_program": our_seconds,
        "peer_seconds_per_program": peer_seconds,
        "ratio": peer_seconds / our_seconds,
        "programs": len(ours),
        "commands_per_program": commands / len(ours),
    }


def _time(runs: list[Any]) -> float:
    started = process_time()
    for run in runs:
        run()
    return (process_time() - started) / len(runs)


def _experts(root: Path) -> Iterator[tuple[World, Program]]:
    """Tasks from all over the corpus, in each scene by turns."""
    folder = root / "programs/withoutconds"
    for number, path in enumerate(sorted(folder.rglob("*.txt"), key=lambda path: path.as_posix()[::-1])):
        preconditions = read_json(root / "programs/initstate" / path.relative_to(folder).with_suffix(".json"))
        program = tuple(GRAMMAR.read(line) for _, line in read_program_file(path).lines)
        if program:
            yield World.of({"scene": 1 + number % SCENES, "preconditions": preconditions}), program


def _import_peer(peer: Path) -> ModuleType:
    """Load the graph executor alone, as the wheel's top-level package needs Unity's client libraries."""
    package = peer / "virtualhome/simulation/evolving_graph/__init__.py"
    spec = importlib.util.spec_from_file_location("evolving_graph", package)
    if not package.exists() or spec is None:
        raise InputError(f"{peer} lacks the peer: run pip install --no-deps --target {peer} virtualhome==2.3.0")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    return importlib.import_module("evolving_graph.execution")


def _prepare_peer(execution: ModuleType, s: State, program: Program) -> Callable[[], Any]:
    lines = []
    for action, names, instances in program:
        nodes = [resolve(s, *pair) for pair in zip(names, instances or "11", strict=False)]
        lines.append(" ".join([f"[{action}]", *(f"<{node.class_name}> ({node.id})" for node in nodes)]))
    script = importlib.import_module("evolving_graph.scripts").read_script_from_list_string(lines)
    executor = execution.ScriptExecutor(execution.EnvironmentGraph(_as_graph(s)), {})
    return partial(executor.execute, script, w_graph_list=False)


def _accepts(run: Callable[[], Any]) -> bool:
    try:
        return bool(run()[0])
    except (AttributeError, KeyError, TypeError):  # The peer crashes on some valid commands, such as PutOff.
        return False


def _as_graph(s: State) -> dict[str, Any]:
    """A starting state in VirtualHome's graph format."""
    nodes = [*s.scene.nodes, *(node for node, _ in s.created)]
    relations = {"ON": s.on, "INSIDE": s.inside, "CLOSE": s.close, "FACING": s.facing}
    edges = [
        (a, name, b) for name, relation in relations.items() for a in nodes for b in s.members(relation.targets(a))
    ]
    edges += [(door, "BETWEEN", room) for room, exits in s.scene.exits.items() for door, _ in exits]
    edges += [(a, "CLOSE", b) for node in s.members(s.beside) for a, b in ((s.me, node), (node, s.me))]
    edges.append((s.me, "INSIDE", s.room))
    return {
        "nodes": [
            {
                "id": node.id,
                "class_name": node.class_name,
                "category": node.category,
                "properties": sorted(node.properties),
                "states": [state for state, members in s.states.items() if members & node.bit],
            }
            for node in nodes
        ],
        "edges": [{"from_id": a.id, "relation_type": name, "to_id": b.id} for a, name, b in edges],
    }
