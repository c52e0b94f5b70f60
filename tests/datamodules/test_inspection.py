"""`errands data inspect`."""

import json

import pytest
from typer.testing import CliRunner

from errands.cli import app

TRAIN = """description,program,scene
Open the fridge,[Walk] <frige>; [Open] <frige>,
open the fridge!,[Walk] <fridge>; [Open] <fridge>,
Sit \x1b[31m[bold]down,[Walk] <bed>; [Sit] <bed>; [Walk] <fridge>,
Dance,[Walk] <bed>; [Dance],
Go,[Walk] <bed>,attic
Take a nap,,
"""
VAL = "description,program\nSIT \x1b[31m[bold]down,[Walk] <stool>\nRest,\n"


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(TRAIN)
    (tmp_path / "b.csv").write_text(VAL)
    settings = ["data=files", "data.train=a.csv", "data.val=b.csv"]
    return lambda *more: CliRunner().invoke(app, ["data", "inspect", *settings, *more], catch_exceptions=False)


def test_every_kind_of_problem_is_found_in_one_pass(inspect, tmp_path):
    result = inspect("--json")
    found = json.loads(result.stdout.replace(f"{tmp_path}/", ""))
    expected = {
        "malformed": [("a.csv:6", "no scene 'attic'"), ("b.csv:3", "needs a program")],
        "invalid_commands": [("a.csv:5: command 2", "unknown action 'dance'")],
        "overlap": [("b.csv:2", "in train at a.csv:4")],
        "duplicates": [("a.csv:3", "also at a.csv:2, with another program")],
        "unknown_objects": [("a.csv:2", "exist with CAN_OPEN. Did you mean 'fridge'?"), ("b.csv:2", "stool")],
        "failing_experts": [("a.csv:4: command 3", "still sitting")],
    }
    for kind, findings in expected.items():
        assert [finding["place"] for finding in found[kind]] == [place for place, _ in findings]
        assert all(part in finding["detail"] for finding, (_, part) in zip(found[kind], findings, strict=True))
    train = found["splits"]["train"]
    assert (train["examples"], train["with_program"], train["experts_executing"]) == (6, 5, 2)
    assert (train["description_words"], train["program_commands"]) == ([1, 3, 3], [2, 2, 3])
    assert result.exit_code == 1


def test_the_report_for_a_person_keeps_text_as_text(inspect):
    output = inspect().stdout
    assert "\n  a.csv:4: command 3: [Walk] <fridge> (1) fails: still sitting" in output
    assert "[bold]down" in output and "\x1b" not in output


def test_without_an_environment_nothing_is_judged(inspect):
    found = json.loads(inspect("env=none", "--json").stdout)
    assert found["splits"]["train"]["experts_executing"] is None
    assert not (found["failing_experts"] or found["unknown_objects"] or found["invalid_commands"])
    assert len(found["overlap"]) == 1


def test_the_starter_corpus_is_clean():
    result = CliRunner().invoke(app, ["data", "inspect"])
    assert result.exit_code == 0 and result.stdout.count(": none") == 6
