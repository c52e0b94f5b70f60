"""Inserting the steps that a program left unsaid."""

import dataclasses
import json
import random

import pytest

from envs.client import Client
from envs.errors import InputError
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.limits import MAX_PROGRAM_COMMANDS
from envs.protocol import Capability, Verdict, World
from envs.repair import Repair, repair
from errands.cli.check import STARTER_ROOT
from tests.envs.flat import graph, program, world


def marked(text):
    """From "+find cup, grab cup": the program without the marked steps, with them, and their positions."""
    steps = text.split(", ")
    inserted = tuple(index for index, step in enumerate(steps) if step.startswith("+"))
    return program(", ".join(step for step in steps if step[0] != "+")), program(text.replace("+", "")), inserted


@pytest.mark.parametrize("open_world", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "walk table, find cup, grab cup",
        "+find mug, grab mug",
        "+find cup:2, grab cup:2",
        "walk cup, walk bed, +find cup, grab cup",
        "walk fridge, find milk, +open fridge, grab milk",
        "+find freezer, +open freezer, +find milk, grab milk",
        "+find fridge, +open fridge, +find milk, grab milk, close fridge",
        "walk oven, open oven, close oven, find cup, grab cup, +find oven, +open oven, putin cup oven",
        "+find cup, +grab cup, +find bed, putback cup bed",
        "find cup, grab cup, +find cup:2, putback cup cup:2",
        "find book, +grab book, read book, drop book, +grab book, read book",
        "walk bed, sit bed, +standup, walk table",
        "walk bed, sit bed, +standup, +find sofa, sit sofa",
        "+find television, +turnto television, watch television",
        "walk sofa, sit sofa, +standup, +find cup, grab cup",
        "find cup, grab cup, walk bed, +find table, putobjback cup",
        "walk fridge, open fridge, find milk, grab milk, close fridge, +open fridge, putobjback milk",
        "find knife:2, +grab knife:2, +find apple, cut apple",
        "+find knife, +grab knife, +find apple, cut apple",
        "find sponge, +grab sponge, +find table, wipe table",
        "walk door, close door, +open door, walk sofa",
        "+walk dining_room, find face",
    ],
)
def test_the_fewest_steps_fill_each_gap(client, text, open_world):
    given, expected, inserted = marked(text)
    place = client.open_world(world()) if open_world else world()
    assert repair(client, place, given) == Repair(expected, inserted, Verdict())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("+find television, switchon television, switchon television", "already on"),
        ("+find fridge, open fridge, open fridge", "already open"),
        ("walk fridge, close fridge", "already closed"),
        ("walk bed, sit bed, sit bed", "already sitting"),
        ("find cup, +grab cup, drop cup, drop cup", "not holding"),
        ("walk table, find cup, grab cup, putback cup table, putback mug table", "not holding"),
        ("+find cup, grab cup, +find book, grab book, find apple, grab apple", "hands are full"),
        ("walk bed, grab bed", "cannot be grabbed"),
        ("walk table, wipe table", "holding nothing"),
        ("drink milk", "not been found"),
        ("grab unicorn", "unknown object"),
        ("juggle cup", "unknown action"),
        ("grab", "takes 1 object"),
    ],
)
def test_a_command_that_cannot_be_enabled_ends_the_repair(client, text, reason):
    given, expected, inserted = marked(text)
    rest = program("sit sofa")
    result = repair(client, world(), given + rest)
    assert (result.program, result.inserted) == (expected + rest, inserted)
    assert result.verdict.fail_index == len(expected) - 1
    assert reason in result.verdict.reason


def test_a_full_graph_names_a_container_by_node_where_it_must(client):
    scene = graph()
    for node in scene["nodes"]:
        node["states"] = ["CLOSED"] if node["id"] == 20 else []
    scene["nodes"].append({"id": 19, "class_name": "freezer", "category": "Furniture"})
    scene["edges"].append({"from_id": 19, "relation_type": "INSIDE", "to_id": 1})
    given, expected, inserted = marked("find milk, +find freezer:1.20, +open freezer:1.20, grab milk")
    assert repair(client, World.of({"scene": scene}), given) == Repair(expected, inserted, Verdict())


@pytest.mark.parametrize(("budget", "inserted"), [(1, ()), (2, (0,)), (3, (0, 2)), (4, (0, 2, 4))])
def test_the_budget_bounds_the_checks(client, budget, inserted):
    before = client.stats.checks
    result = repair(client, world(), program("touch cup, touch bed, touch sofa, grab milk"), budget)
    assert (result.inserted, client.stats.checks - before) == (inserted, budget)
    assert [result.verdict] == client.run([world()], [result.program])


def test_a_repair_stops_at_the_program_limit(client):
    given = program("walk bed") * (MAX_PROGRAM_COMMANDS - 3) + program("touch cup, touch sofa")
    result = repair(client, world(), given)
    assert (len(result.program), result.verdict.fail_index) == (MAX_PROGRAM_COMMANDS, MAX_PROGRAM_COMMANDS - 1)


def test_a_repair_needs_a_budget_and_the_capability(root):
    client = Client(Household(root))
    with pytest.raises(InputError, match="at least 1 check"):
        repair(client, world(), (), budget=0)
    client.environment.info = dataclasses.replace(client.info, capabilities=frozenset({Capability.FORKS}))
    with pytest.raises(InputError, match="repairs"):
        repair(client, world(), program("grab cup"))


@pytest.mark.parametrize("open_world", [False, True])
def test_dropped_finds_and_walks_are_nearly_always_restored(open_world):
    client, chance, outcomes = Client(Household(STARTER_ROOT)), random.Random(0), []
    for case in map(json.loads, (STARTER_ROOT / "train.jsonl").read_text().splitlines()):
        place = client.open_world(World.of(case["world"])) if open_world else World.of(case["world"])
        whole = map(GRAMMAR.read, case["program"])
        given = tuple(command for command in whole if command.action not in ("find", "walk") or chance.random() < 0.5)
        result = repair(client, place, given)
        assert tuple(step for index, step in enumerate(result.program) if index not in result.inserted) == given
        assert [result.verdict] == client.run([place], [result.program])
        if not client.run([place], [given])[0].executable:
            outcomes.append(result.verdict.executable)
    assert len(outcomes) > 200
    assert sum(outcomes) > 0.95 * len(outcomes)
