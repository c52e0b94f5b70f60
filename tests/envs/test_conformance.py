"""Agreement with results recorded from VirtualHome's own executor. These need the real data and its reference files."""

import gzip
import json
import re

import msgspec
import pytest

from envs.client import Client
from envs.household import Household
from envs.household.catalogue import Catalogue
from envs.household.executor import execute
from envs.household.grammar import GRAMMAR
from envs.household.naming import resolve
from envs.household.program_file import read_program_file
from envs.household.state import State
from envs.protocol import World


def reference(root, name):
    if not (root / name).exists():
        pytest.skip(f"{root} has no {name}, which is not part of the download")
    return root / name


@pytest.fixture(scope="module")
def household(virtualhome_root):
    return Household(virtualhome_root)


@pytest.fixture(scope="module")
def cases(virtualhome_root):
    with gzip.open(reference(virtualhome_root, "conformance.jsonl.gz")) as lines:
        cases = list(lines)
    assert len(cases) == 3104
    return cases


@pytest.fixture(scope="module")
def scenes(virtualhome_root):
    """For each scene: the graph as filed, and its edges as a set."""
    paths = {number: virtualhome_root / f"example_graphs/TrimmedTestScene{number}_graph.json" for number in range(1, 8)}
    graphs = {number: json.loads(path.read_text()) for number, path in paths.items()}
    return {
        number: (graph, {(edge["from_id"], edge["relation_type"], edge["to_id"]) for edge in graph["edges"]})
        for number, graph in graphs.items()
    }


class Picture:
    """A graph with one bit per target in id order, which makes thousands of whole-graph comparisons quick."""

    def __init__(self, states, rows, bits):
        self.states, self.rows, self.bits = states, rows, bits

    def edited(self, edit):
        bits = self.bits | {
            node["id"]: 1 << (len(self.bits) + offset) for offset, node in enumerate(edit.get("nodes_added", ()))
        }
        listed = {node["id"]: node["states"] for node in edit.get("nodes_added", ())} | edit["states"]
        states, rows = dict(self.states), dict(self.rows)
        relisted = sum(bits[int(node)] for node in listed)
        states = {state: nodes & ~relisted for state, nodes in states.items()}
        for node, node_states in listed.items():
            for state in node_states:
                states[state] = states.get(state, 0) | bits[int(node)]
        for source, relation, target in edit["edges_removed"]:
            rows[source, relation] &= ~bits[target]
        for source, relation, target in edit["edges_added"]:
            rows[source, relation] = rows.get((source, relation), 0) | bits[target]
        return Picture(states, rows, bits)

    def matches(self, s: State):
        nodes = [*s.scene.nodes, *(node for node, _ in s.created)]
        relations = {"ON": s.on, "INSIDE": s.inside, "CLOSE": s.close, "FACING": s.facing}
        rows = {(node.id, name): relation.targets(node) for name, relation in relations.items() for node in nodes}
        rows[s.me.id, "INSIDE"] |= s.room.bit
        rows[s.me.id, "CLOSE"] |= s.beside
        rows[s.me.id, "FACING"] |= s.gaze
        rows[s.me.id, "HOLDS_RH"] = s.right_hand and s.right_hand.bit
        rows[s.me.id, "HOLDS_LH"] = s.left_hand and s.left_hand.bit
        for node in s.members(s.beside):
            rows[node.id, "CLOSE"] |= s.me.bit
        return (
            {node.id: node.bit for node in nodes} == self.bits
            and filled(s.states) == filled(self.states)
            and filled(rows) == filled(self.rows)
        )


def filled(mapping):
    return {key: value for key, value in mapping.items() if value}


def picture_of(graph, edges):
    bits = {node: 1 << position for position, node in enumerate(sorted(node["id"] for node in graph["nodes"]))}
    edit = {
        "states": {node["id"]: node["states"] for node in graph["nodes"]},
        "edges_added": [edge for edge in edges if edge[1] != "BETWEEN"],
        "edges_removed": [],
    }
    return Picture({}, {}, bits).edited(edit)


def facts(case, graph):
    """The recorded change in the form of `Verdict.changes`."""
    nodes = {node["id"]: node for node in graph["nodes"] + case["delta"]["nodes_added"]}
    change, found = case["change"], {"added": [], "removed": [], "assumed": []}
    for key, after in change["states"].items():
        node = nodes[int(key)]
        before = case["delta"]["states"].get(key, node["states"])
        found["added"] += [f"{node['class_name']} {state}" for state in after if state not in before]
        found["removed"] += [f"{node['class_name']} {state}" for state in before if state not in after]
    for kind in ("added", "removed"):
        for source, relation, target in {(a, r.partition("_")[0], b) for a, r, b in change[f"edges_{kind}"]}:
            my_room = nodes[source]["class_name"] == "character" and nodes[target]["category"] == "Rooms"
            if relation in ("ON", "INSIDE", "HOLDS") and not (my_room and relation == "INSIDE"):
                found[kind].append(f"{nodes[source]['class_name']} {relation} {nodes[target]['class_name']}")
    return {kind: sorted(listed) for kind, listed in found.items()}


def test_every_case_agrees_on_world_verdict_and_change(household, cases, scenes):
    pictures = {number: picture_of(*scene) for number, scene in scenes.items()}
    client = Client(household, cache_size=0)
    for case in map(msgspec.json.decode, cases):
        world = World.of({"scene": case["scene"], "preconditions": case["preconds"]})
        program = tuple(map(GRAMMAR.read, case["source"]))

        built = household.starting_state(world).fork()
        for command, concrete in zip(program, case["program"], strict=True):
            nodes = [resolve(built, *pair) for pair in zip(command.arguments, command.instances or "11", strict=False)]
            assert [(n.class_name, str(n.id)) for n in nodes] == re.findall(r"<(.+?)> \((\d+)\)", concrete), case["id"]
        assert [(n.id, n.class_name, n.category, n.properties) for n, _ in built.created] == [
            (n["id"], n["class_name"], n["category"], set(n["properties"])) for n in case["delta"]["nodes_added"]
        ], case["id"]
        start = pictures[case["scene"]].edited(case["delta"])
        assert start.matches(built), case["id"]

        [verdict] = client.run([world], [program], changes=True)
        assert (verdict.executable, verdict.fail_index) == (case["executable"], case["fail_index"]), case["id"]
        assert "{" not in (verdict.reason or ""), case["id"]
        if case["executable"] and program:
            assert verdict.changes == facts(case, scenes[case["scene"]][0]), case["id"]
            named_on_the_way = household.starting_state(world).fork()
            end = start.edited(case["change"])
            for state in (built, named_on_the_way):
                assert execute(state, program) is None and end.matches(state), case["id"]


def test_cases_agree_as_full_graphs_with_node_ids(household, cases, scenes):
    client = Client(household, cache_size=0)
    for number, case in enumerate(map(msgspec.json.decode, cases)):
        if case["kind"] != "directed" and number % 20:
            continue
        (graph, edges), delta = scenes[case["scene"]], case["delta"]
        nodes = [node | {"states": delta["states"].get(str(node["id"]), node["states"])} for node in graph["nodes"]]
        edges = edges - set(map(tuple, delta["edges_removed"])) | set(map(tuple, delta["edges_added"]))
        full = {
            "nodes": nodes + delta["nodes_added"],
            "edges": [{"from_id": a, "relation_type": relation, "to_id": b} for a, relation, b in edges],
        }
        program = tuple(GRAMMAR.read(line.replace("(", "(1.")) for line in case["program"])
        [verdict] = client.run([World({"scene": full}, case["id"])], [program], changes=True)
        assert verdict.fail_index == case["fail_index"], case["id"]
        if case["executable"] and program:
            assert verdict.changes == facts(case, graph), case["id"]


def test_experts_execute_in_the_recorded_scenes(household, virtualhome_root):
    tasks = json.loads(reference(virtualhome_root, "executable.json").read_text())
    client = Client(household, cache_size=0)
    assert len(tasks) == 2807
    for task, expected in tasks.items():
        lines = read_program_file(virtualhome_root / f"programs/withoutconds/{task}.txt").lines
        program = tuple(GRAMMAR.read(line) for _, line in lines)
        assert (not any(map(GRAMMAR.problem, program))) == expected["parsable"], task
        preconditions = json.loads((virtualhome_root / f"programs/initstate/{task}.json").read_text())
        worlds = [World.of({"scene": scene, "preconditions": preconditions}) for scene in range(1, 8)]
        for key, commands in (("scenes", program), ("scenes_ids1", tuple(command.bare() for command in program))):
            verdicts = client.run(worlds, [commands] * 7)
            executable = {scene for scene, verdict in enumerate(verdicts, 1) if verdict.executable}
            assert executable - set(expected.get(f"tie_dependent_{key}", ())) == set(expected[key]), (task, key)


def test_aliases_follow_from_the_equivalence_file(virtualhome_root):
    expected = json.loads(reference(virtualhome_root, "aliases.json").read_text())
    assert Catalogue(virtualhome_root).aliases == expected


def test_programs_of_the_official_release_run_in_their_own_graphs(household, virtualhome_root):
    sample = reference(virtualhome_root, "official_sample")
    paths = sorted((sample / "executable_programs").rglob("*.txt"))
    assert paths
    for path in paths:
        graphs = (
            sample / "init_and_final_graphs" / path.relative_to(sample / "executable_programs").with_suffix(".json")
        )
        world = World.of({"scene": json.loads(graphs.read_text())["init_graph"]})
        program = tuple(GRAMMAR.read(line) for _, line in read_program_file(path).lines)
        assert Client(household).run([world], [program])[0].reason is None, path.name
