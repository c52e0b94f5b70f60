"""The household as an environment: its files, its forks and its refusals."""

import json
import random
import tracemalloc

import pytest

from envs.client import Client
from envs.commands import Command
from envs.errors import InputError
from envs.household import Household
from envs.household.catalogue import ROOM_ALIASES, derive_aliases
from envs.protocol import World
from tests.envs.flat import EQUIVALENCE, PROPERTIES, graph, program, world
from tests.envs.test_rules import EXECUTABLE


def test_aliases_merge_entries_under_the_shorter_name_except_computer():
    entries = {"wine_glass": ["goblet"], "cup": ["Goblet", "tea_cup"], "computer": ["cpu"], "pc": ["cpu"]}
    merged = {"wineglass": "cup", "goblet": "cup", "teacup": "cup", "cpu": "computer", "pc": "computer"}
    assert derive_aliases(entries | {"kitchen": ["galley"]}) == merged | {"galley": "dining_room"} | ROOM_ALIASES


def test_the_catalogue_has_classes_aliases_and_rooms(client):
    aliases = {alias for listed in EQUIVALENCE.values() for alias in listed}
    rooms = {"dining_room", "home_office", "bedroom", *ROOM_ALIASES}
    assert client.info.catalogue == tuple(sorted({*PROPERTIES, *aliases, *rooms}))
    assert all(v.executable for v in client.check(world(), (), [Command("walk", (n,)) for n in client.info.catalogue]))


def test_every_name_has_the_traits_of_its_canonical_class(client):
    traits = client.info.traits
    assert tuple(traits) == client.info.catalogue
    assert traits["mug"] == traits["cup"] == ("GRABBABLE", "POURABLE", "RECIPIENT")
    assert traits["kitchen"] == traits["dining_room"] == ("ROOM",)
    assert traits["keyboard"] == ()


def test_a_root_may_lack_aliases_and_name_its_rooms_as_people_do(root):
    (root / "resources/class_name_equivalence.json").unlink()
    (root / "example_graphs/TrimmedTestScene3_graph.json").unlink()
    text = json.dumps(graph()).replace("dining_room", "kitchen").replace("home_office", "study")
    (root / "scenes/flat.json").write_text(text, encoding="utf-8-sig")
    household = Household(root)
    assert set(household.info.catalogue) - set(PROPERTIES) == {"kitchen", "study", "bedroom", "kids_bedroom"}
    verdicts = household.check(world(), (), program("walk kitchen, walk living_room"))
    assert [verdict.reason for verdict in verdicts] == [None, "this scene has no living_room"]


def test_the_fingerprint_covers_the_listed_files_and_the_rules_but_not_the_location(root, client, monkeypatch):
    files = Household(root).files
    assert sorted(files) == sorted(root.rglob("*.json"))
    seen = [Household(root).info.fingerprint]
    assert seen == [client.info.fingerprint]
    for path in files:
        path.write_text(path.read_text().replace("freezer", "cooler"))
        seen.append(Household(root).info.fingerprint)
    monkeypatch.setattr("envs.household.environment.RULES_VERSION", -1)
    assert len({*seen, Household(root).info.fingerprint}) == len(files) + 2


@pytest.mark.parametrize("open_world", [False, True])
def test_forking_equals_replaying(root, open_world):
    forking, chance = Household(root, prefixes=8), random.Random(0)
    replaying = Household(root, worlds=0, prefixes=0)
    place = forking.open_world(world()) if open_world else world({"is_off": ["oven", 1]})
    commands = [command for text in EXECUTABLE for command in program(text)]
    beams, details = [()], {"changes": True, "observation": True}
    for _ in range(30):
        extended = []
        for prefix in beams:
            candidates = chance.sample(commands, 12)
            verdicts = forking.check(place, prefix, candidates, **details)
            assert verdicts == [replaying.check(place, prefix, [command], **details)[0] for command in candidates]
            extended += [(*prefix, c) for c, verdict in zip(candidates, verdicts, strict=True) if verdict.executable]
        beams = chance.sample(extended, min(3, len(extended)))
    assert len(beams[0]) == 30


def test_all_candidates_fail_where_their_prefix_does(client):
    verdicts = client.check(world(), program("walk bed, grab bed, sit bed"), program("sleep, walk table"))
    assert [verdict.fail_index for verdict in verdicts] == [1, 1]


def test_memory_stops_growing_with_the_number_of_worlds(root):
    household, commands, sizes = Household(root, worlds=50, prefixes=50), program("walk bed, sit bed"), []
    tracemalloc.start()
    for number in range(2000):
        household.check(world({"dirty": ["cup", number]}), commands[:1], commands[1:])
        if number in (199, 1999):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 2 * sizes[0]


def test_a_program_past_the_limit_is_refused(client):
    assert client.run([world()], [program("walk bed") * 1000])[0].executable
    with pytest.raises(InputError, match="1,001 commands; the limit is 1,000"):
        client.run([world()], [program("walk bed") * 1001])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "Expected `object`"),
        ({}, "missing required field `scene`"),
        ({"scene": True}, "got `bool`"),
        ({"scene": 9}, "no scene 9; its scenes: 3, flat"),
        ({"scene": "../resources/properties_data"}, "has no scene"),
        ({"scene": {"nodes": []}}, "missing required field `edges`"),
        ({"scene": 3, "preconds": []}, "unknown field `preconds`"),
        ({"scene": 3, "open": True, "preconditions": [{"dirty": ["cup", 1]}]}, "an open world has no preconditions"),
        ({"scene": 3, "preconditions": ["is_off"]}, "precondition 1 .*expected one key"),
        ({"scene": 3, "preconditions": [{"is_off": ["oven", 1]}, {"is_off": "oven"}]}, "precondition 2 .*takes"),
        ({"scene": 3, "preconditions": [{"is_off": ["oven", "first"]}]}, "'is_off' takes"),
        ({"scene": 3, "preconditions": [{"inside": ["milk", 1]}]}, "'inside' takes"),
        ({"scene": 3, "preconditions": [{"location": [["cup", 1], ["attic", 1]]}]}, "no room 'attic'"),
        ({"scene": 3, "preconditions": [{"dirty": ["cup", 1]}] * 20_001}, "the limit is 20,000"),
    ],
)
def test_bad_worlds_are_refused(client, value, message):
    with pytest.raises(InputError, match=message):
        client.validate(World.of(value))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda g: g["nodes"][4].pop("class_name"), r"`class_name` - at `\$.nodes\[4\]`"),
        (lambda g: g["nodes"][4].update(id=1), "two nodes have the id 1"),
        (lambda g: g["nodes"][4].update(states=["AJAR"]), "node 11 has the unknown state 'AJAR'"),
        (lambda g: g["nodes"][3].update(class_name="robot"), "one node of class 'character', and this has 0"),
        (lambda g: g["nodes"].extend(g["nodes"] * 1300), "the limit is 20,000"),
        (lambda g: g["edges"][0].update(to_id=99), "names node 99"),
        (lambda g: g["edges"][0].update(relation_type="UNDER"), "'UNDER'"),
        (lambda g: g["edges"].pop(), r"node 40 \(bed\) has no INSIDE edge"),
    ],
)
def test_a_bad_scene_is_refused_by_name_and_spoils_no_other(root, damage, message):
    scene = graph()
    damage(scene)
    (root / "scenes/flat.json").write_text(json.dumps(scene))
    household = Household(root)
    household.validate(World.of({"scene": 3}))
    with pytest.raises(InputError, match=f"flat.json: .*{message}"):
        household.validate(world())


@pytest.mark.parametrize(
    "name", ["scenes/flat.json", "resources/properties_data.json", "resources/class_name_equivalence.json"]
)
@pytest.mark.parametrize("content", [b"", b'{"nodes": [', b"[1]", b'{"cup": "GRABBABLE"}', b"\xff\xfe{\x00"])
def test_unreadable_files_are_named(root, name, content):
    (root / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Client(Household(root)).run([world()], [program("sleep")])


def test_a_missing_root_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere/resources/properties_data\.json: No such file"):
        Household(tmp_path / "nowhere")
