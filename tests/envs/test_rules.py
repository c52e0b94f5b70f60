"""The rules, on a flat small enough to keep in mind."""

import pytest

from envs.household.rules import RULES
from envs.protocol import World
from tests.envs.flat import graph, program, world

CUP = "walk table, find cup, grab cup"
TWO_THINGS = f"{CUP}, walk book, grab book"

EXECUTABLE = [
    "run bed, lie bed, sleep, wakeup, sit bed, standup, walk kitchen",
    "walk television, walk sofa, sit sofa, watch television, lookat television, pointat television",
    "walk television, turnto television, switchon television, plugout television, switchoff television",
    "walk television, plugout television, plugin television, type television",
    "walk fridge, open fridge, find milk, grab milk, drink milk, putobjback milk, close fridge",
    "walk table, find chair, sit chair, find mug, grab glass, putback cup table",
    f"{CUP}, walk fridge, open fridge, putin cup fridge, touch fridge",
    "walk water, grab water, walk cup, pour water cup, grab cup, walk book, grab book, read book",
    "walk shirt, squeeze shirt, grab shirt, puton shirt, putoff shirt",
    "walk knife, grab knife, walk apple, cut apple, move apple, eat apple, drop knife",
    "walk apple, grab apple, walk plate, putback apple plate, eat plate",
    "walk sponge, grab sponge, walk table, wipe table, release sponge, wash table, rinse table, scrub table",
    "walk chair, push chair, pull chair, find face, wash face",
    "walk friend, walk bed, greet friend",
    "walk door, close door, walk table, walk door, open door, walk bed",
    "walk light, switchoff light, walk light:2, switchoff light:2",
]

REJECTED = [
    ("grab mug", "the mug has not been found"),
    ("walk table, grab cup", "the cup has not been found"),
    (f"{CUP}, putback cup chair", "the chair has not been found"),
    ("walk cup:2, walk bed, grab cup:2", "the cup (2) is out of reach"),
    ("walk table, grab table", "the table cannot be grabbed"),
    ("walk fridge, find milk, grab milk", "the fridge is closed, and the milk is inside it"),
    ("walk milk, touch milk", "the freezer is closed"),
    (f"{CUP}, walk fridge, putin cup fridge", "the fridge is closed"),
    (f"walk bed, {CUP}, putback cup bed", "the bed is out of reach"),
    (
        "walk fridge, open fridge, find milk, grab milk, close fridge, putobjback milk",
        "go back, as the fridge is closed",
    ),
    (f"{CUP}, walk bed, putobjback cup", "go back, as the table is out of reach"),
    (f"{TWO_THINGS}, walk knife, grab knife", "both hands are full"),
    (f"{TWO_THINGS}, walk fridge, open fridge", "both hands are full"),
    (f"{CUP}, grab cup, walk book, grab book", "both hands are full"),
    ("walk fridge, close fridge", "the fridge is already closed"),
    ("walk door, open door", "the door is already open"),
    ("walk door, close door, walk bed", "the door on the way to the bed is closed"),
    ("walk oven, switchon oven", "the oven is neither off nor on"),
    ("walk light, switchoff light, walk light, switchoff light", "the light is already off"),
    ("walk television, plugout television, switchon television", "the television is unplugged"),
    ("walk television, watch television", "not facing the television"),
    ("walk television, walk table, turnto television, watch television", "in another room"),
    ("walk television, walk sofa, sit sofa, turnto sofa, watch television", "not in view from this seat"),
    ("walk chair, sit chair, walk bed", "still sitting"),
    ("walk bed, lie bed, find table", "still lying down"),
    ("walk bed, sit bed, sit bed", "already sitting"),
    ("walk chair, sit chair, standup, sit chair", "used already"),
    (f"{CUP}, find chair, putback cup chair, sit chair", "no space on the chair: it holds cup"),
    ("standup", "not sitting or lying down"),
    ("find face", "on the body"),
    ("walk book, read book", "not holding the book"),
    ("walk water, grab water, walk cup, pour water cup, drink water", "not holding the water"),
    (f"{CUP}, pour cup table", "the table cannot be poured into"),
    ("walk shirt, putoff shirt", "not wearing the shirt"),
    ("walk table, wipe table", "holding nothing"),
    ("walk table, eat table", "cannot be eaten"),
    ("walk apple, cut apple", "not holding a knife"),
    ("walk frigde", "unknown object 'frigde'. Did you mean 'fridge'?"),
    ("walk table, put cup table", "unknown action 'put'"),
    ("walk table, wipe", "Wipe takes 1 object, not 0"),
]


def run(client, text, place=None):
    return client.run([place or world()], [program(text)], changes=True)[0]


@pytest.mark.parametrize("text", EXECUTABLE)
def test_executable(client, text):
    assert run(client, text).reason is None


def test_every_action_has_an_executable_example():
    assert {command.action for text in EXECUTABLE for command in program(text)} == set(RULES)


@pytest.mark.parametrize(("text", "reason"), REJECTED)
def test_the_last_command_is_rejected_with_a_reason(client, text, reason):
    verdict = run(client, text)
    assert verdict.fail_index == len(program(text)) - 1
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("text", "preconditions"),
    [
        ("walk oven, switchon oven", [{"is_off": ["oven", 1]}]),
        ("walk fridge, close fridge", [{"open": ["Freezer", "1"]}]),
        ("walk television, plugin television", [{"unplugged": ["television", 1]}]),
        ("standup", [{"sitting": ["character", 1]}]),
        (
            "find shirt, walk bed, putoff shirt",
            [{"atreach": [["shirt", 1], ["character", 1]]}, {"in": [["shirt", 1], ["character", 1]]}],
        ),
        ("walk book, walk bed, grab book", [{"atreach": [["book", 1], ["bed", 1]]}]),
        ("walk oven:2, switchon oven:2", [{"is_off": ["unheard_of", 1]}, {"is_off": ["oven", 2]}]),
    ],
)
def test_preconditions_make_programs_executable(client, text, preconditions):
    assert not run(client, text).executable
    assert run(client, text, world(*preconditions)).reason is None


def test_a_running_oven_cannot_be_opened(client):
    assert "is running" in run(client, "walk oven, open oven", world({"is_on": ["oven", 1]})).reason


def test_free_clears_a_seat_of_what_is_on_it_by_then(client):
    book, free = {"in": [["book", 1], ["chair", 1]]}, {"free": ["chair", 1]}
    assert run(client, "walk chair, sit chair", world(book, free)).executable
    assert not run(client, "walk chair, sit chair", world(free, book)).executable


@pytest.mark.parametrize(
    ("name", "location", "room"),
    [
        ("light", None, "dining_room"),
        ("light", "living_room", "home_office"),
        ("light", "bedroom", "bedroom"),
        ("bed", None, "bedroom"),
        ("book", None, "dining_room"),
    ],
)
def test_objects_are_sought_in_their_location_then_the_start_room_then_anywhere(client, name, location, room):
    place = world({"location": [[name, 1], [location, 1]]}) if location else world()
    [verdict] = client.check(place, (), program(f"walk {name}"), observation=True)
    assert verdict.observation["room"] == room


def test_changes_are_net_canonical_and_stop_at_a_failure(client):
    expected = {
        "added": ["character HOLDS cup", "freezer OPEN"],
        "removed": ["cup ON table", "freezer CLOSED"],
        "assumed": [],
    }
    text = "walk light, switchoff light, switchon light, walk mug, grab mug, walk book, walk fridge, open fridge"
    assert run(client, text).changes == expected
    assert run(client, f"{text}, read book, close fridge").changes == expected


def test_observation(client):
    prefix = program(f"walk shirt, grab shirt, puton shirt, {CUP}, walk sofa")
    [verdict] = client.check(world(), prefix, program("sit sofa"), observation=True)
    assert verdict.changes is None
    assert verdict.observation == {
        "room": "home_office",
        "posture": "sitting",
        "holding": ["cup"],
        "wearing": ["shirt"],
        "beside": ["cup", "sofa"],
        "facing": ["television"],
    }


@pytest.mark.parametrize(
    ("text", "fail_index", "assumed"),
    [
        ("walk light, switchon light, switchon light", 2, ["the light was off"]),
        ("walk oven, switchoff oven, switchon oven", None, ["the oven was on"]),
        ("walk fridge, close fridge, close fridge", 2, ["the fridge was open"]),
        ("walk oven, open oven, switchoff oven", 2, ["the oven was closed", "the oven was off"]),
        ("walk television, plugin television", None, ["the television was plugged out"]),
        (
            "walk television, switchon television, plugin television",
            2,
            ["the television was off", "the television was plugged in"],
        ),
        ("standup, standup", 1, ["the character was sitting"]),
        ("walk bed, standup", 1, []),
    ],
)
def test_an_open_world_assumes_each_state_once(client, text, fail_index, assumed):
    verdict = run(client, text, client.open_world(world()))
    assert (verdict.fail_index, verdict.changes["assumed"]) == (fail_index, assumed)


def test_an_open_world_forgets_the_task_and_counts_changes_from_what_it_assumed(client):
    place = client.open_world(world({"is_on": ["light", 1]}))
    assert place == client.open_world(world())
    changes = run(client, "walk light, switchon light", place).changes
    assert (changes["added"], changes["removed"]) == (["light ON"], ["light OFF"])


def test_a_node_id_is_ignored_without_a_full_graph(client):
    assert run(client, "walk cup:2.1004, grab cup:2").executable
    assert not run(client, "walk cup:2.1004, grab cup:1").executable


def test_a_full_graph_is_taken_as_it_is_and_binds_node_ids(client):
    full = graph()
    full["edges"].append({"from_id": 10, "relation_type": "HOLDS_LH", "to_id": 21})
    place = World.of({"scene": full})
    assert run(client, "find milk, drink milk", place).executable
    assert "neither closed nor open" in run(client, "walk fridge:1.20, open fridge", place).reason
    [verdict] = client.check(place, (), program("walk light:1.32"), observation=True)
    assert verdict.observation["room"] == "home_office"
    assert run(client, "walk cup:1.99", place).reason == "the graph has no node 99"
    assert run(client, "walk cup:1.40", place).reason == "node 40 is of class bed, not cup"
