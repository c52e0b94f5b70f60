"""The starter corpus is large enough, keeps its splits apart, and runs in its own apartment."""

import json
import re
from pathlib import Path

import pytest

from envs.client import Client
from envs.household import Household
from envs.protocol import World

ROOT = Path(__file__).parents[1] / "datamodules" / "starter"


@pytest.fixture(scope="module")
def splits():
    return {
        name: [json.loads(line) for line in (ROOT / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
        for name in ("train", "val", "test")
    }


@pytest.fixture(scope="module")
def examples(splits):
    return [example for split in splits.values() for example in split]


@pytest.fixture(scope="module")
def client():
    return Client(Household(ROOT))


@pytest.fixture(scope="module")
def programs(examples, client):
    return [tuple(map(client.info.grammar.read, example["program"])) for example in examples]


def test_size(examples):
    assert len({example["description"] for example in examples}) >= 300
    assert len({example["activity"] for example in examples}) >= 40


def test_ids_are_unique(examples):
    assert len({example["id"] for example in examples}) == len(examples)


def test_no_description_is_repeated_within_or_across_splits(examples):
    wordings = {tuple(re.findall(r"\w+", example["description"].lower())) for example in examples}
    assert len(wordings) == len(examples)


@pytest.mark.parametrize("split", ["val", "test"])
def test_held_out_commands_occur_in_training(splits, split):
    trained = {line for example in splits["train"] for line in example["program"]}
    assert {line for example in splits[split] for line in example["program"]} <= trained


def test_commands_are_valid(programs, client):
    assert all(programs)
    assert [command for program in programs for command in program if client.info.grammar.problem(command)] == []


def test_objects_are_in_the_catalogue(programs, client):
    named = {name for program in programs for command in program for name in command.arguments}
    assert named <= set(client.info.catalogue)


def test_scene_agrees_with_the_catalogue():
    catalogue = json.loads((ROOT / "resources" / "properties_data.json").read_text(encoding="utf-8"))
    scene = json.loads((ROOT / "scenes" / "apartment.json").read_text(encoding="utf-8"))
    for node in scene["nodes"]:
        if node["category"] != "Rooms":
            assert node["properties"] == catalogue[node["class_name"]], node


def test_programs_execute(examples, programs, client):
    verdicts = client.run([World.of(example["world"]) for example in examples], programs)
    failures = {
        example["id"]: (example["program"][verdict.fail_index], verdict.reason)
        for example, verdict in zip(examples, verdicts, strict=True)
        if not verdict.executable
    }
    assert failures == {}
