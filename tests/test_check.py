"""`errands check`, run as a user runs it."""

import json

import pytest
from typer.testing import CliRunner

from envs.errors import InputError
from errands.cli import app
from errands.cli.check import STARTER_ROOT
from tests.envs.flat import graph, write_root

OVEN = ["[Walk] <oven> (1)", "[SwitchOn] <oven> (1)"]
OVEN_IS_OFF = [{"is_off": ["oven", "1"]}]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Check `content` in the small flat, from a file of the given name, and return the lines printed."""
    monkeypatch.chdir(write_root(tmp_path))

    def run(name, content, *options):
        if name != "-":
            (tmp_path / name).write_bytes(content.encode())
        result = CliRunner().invoke(
            app, ["check", name, "--root", ".", *options], input=content, catch_exceptions=False
        )
        assert result.exit_code == 0
        return result.stdout.splitlines()

    return run


def jsonl(*cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def fail_indices(lines):
    return [json.loads(line)["fail_index"] for line in lines]


@pytest.mark.parametrize("name", ["cases.jsonl", "cases.txt", "-"])
def test_each_case_gets_one_verdict(run, name):
    cases = jsonl(
        {"scene": 3, "preconditions": OVEN_IS_OFF, "program": OVEN},
        {"id": "a", "description": "Bake.", "world": {"scene": "flat", "preconditions": OVEN_IS_OFF}, "program": OVEN},
        {"scene": "3", "program": []},
        {"scene": 3, "program": ["[Walk] <fridge> (1)", "[Close] <fridge> (1)"]},
        {"scene": 3, "program": ["[Walk] <fridge> (1)", "[Wipe]"]},
    )
    assert list(map(json.loads, run(name, "\ufeff" + cases.replace("\n", "\r\n\r\n")))) == [
        *[{"executable": True, "fail_index": None, "reason": None}] * 3,
        {"executable": False, "fail_index": 1, "reason": "the fridge is already closed"},
        {"executable": False, "fail_index": 1, "reason": "Wipe takes 1 object, not 0"},
    ]


def test_options_fill_in_what_a_case_leaves_out(run, tmp_path):
    (tmp_path / "off.json").write_text(json.dumps(OVEN_IS_OFF))
    cases = jsonl({"program": OVEN}, {"program": OVEN, "preconditions": []}, {"program": OVEN, "open": True})
    assert fail_indices(run("-", cases, "--scene", "3")) == [1, 1, None]
    assert fail_indices(run("-", cases, "--scene", "3", "--preconditions", "off.json")) == [None, 1, None]
    assert fail_indices(run("-", cases, "--scene", "3", "--open")) == [None, None, None]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"scene": 3, "program": [', "each line must hold one JSON object"),
        ("[]", "each line must hold one JSON object"),
        ('{"scene": 3}', "'program' must be a list"),
        ('{"scene": 3, "program": "[Sleep]"}', "'program' must be a list"),
        ('{"scene": 3, "preconds": [], "program": []}', "unknown key 'preconds'. Did you mean 'preconditions'"),
        ('{"scene": 8, "program": []}', "has no scene 8"),
        ('{"scene": 3, "world": {"scene": 3}, "program": []}', "'world' must be"),
        (json.dumps({"scene": 3, "program": ["[Sleep]"] * 1001}), "the limit is 1,000"),
    ],
    ids=range(8),
)
def test_a_case_that_cannot_be_judged_is_named_by_line(run, line, message):
    with pytest.raises(InputError, match=f"cases.jsonl:3: .*{message}"):
        run("cases.jsonl", jsonl({"scene": 3, "program": []}) + "\n" + line)


def test_a_program_file_gets_a_trace(run):
    text = "Tea\nGet a mug [any].\n\n[WALK] <mug> (2.1004)\n[Grab] <mug> (2)\n[Open] <fridge> (1)\n[Sleep]\n"
    assert run("tea.txt", text, "--scene", "flat") == [
        "Tea",
        "Get a mug [any].",
        "",
        "   1  [Walk] <mug> (2.1004)  ok     standing in dining_room",
        "   2  [Grab] <mug> (2)       ok     standing in dining_room, holding cup",
        "   3  [Open] <fridge> (1)    FAILS  the fridge has not been found: find it first",
        "   4  [Sleep]                not run",
        "",
        "Now: character HOLDS cup",
        "No longer: cup ON table",
        "The program fails at step 3 (line 6): the fridge has not been found: find it first",
    ]


def test_a_file_of_commands_alone_runs_from_its_first_line_and_lists_assumptions(run):
    lines = run("bake.txt", "\n".join(OVEN), "--scene", "flat", "--open")
    assert lines[0].startswith("   1  [Walk] <oven> (1)")
    assert "Assumed: the oven was off" in lines
    assert lines[-1] == "The program executes."


def test_repaired_cases_keep_their_own_lines_and_list_the_insertions(run):
    cases = jsonl({"program": ["[grab] <Mug>", "[Sit] <bed>", "[Sit] <bed>"]}, {"program": []})
    assert list(map(json.loads, run("-", cases, "--scene", "flat", "--repair"))) == [
        {
            "executable": False,
            "fail_index": 4,
            "reason": "already sitting",
            "program": ["[Find] <mug> (1)", "[grab] <Mug>", "[Find] <bed> (1)", "[Sit] <bed>", "[Sit] <bed>"],
            "inserted": [0, 2],
        },
        {"executable": True, "fail_index": None, "reason": None, "program": [], "inserted": []},
    ]


def test_a_repaired_trace_marks_insertions_and_keeps_the_file_s_line_numbers(run):
    lines = run("bake.txt", "[SwitchOn] <oven>\n[SwitchOn] <oven>", "--scene", "flat", "--open", "--repair")
    assert [line[:16] for line in lines[:3]] == ["   1+ [Find] <ov", "   2  [SwitchOn]", "   3  [SwitchOn]"]
    assert lines[-2:] == ["Inserted 1 step, marked +.", "The program fails at step 3 (line 2): the oven is already on"]


def test_a_full_graph_can_be_the_scene(run, tmp_path):
    (tmp_path / "graphs.json").write_text(json.dumps({"init_graph": graph(), "final_graph": {}}))
    assert "in home_office" in run("go.txt", "[Walk] <light> (1.32)", "--scene", "graphs.json")[0]


def test_a_file_without_commands_and_conflicting_options_are_refused(run):
    with pytest.raises(InputError, match=r"notes\.txt: no commands"):
        run("notes.txt", "walk to the kitchen\nopen the fridge\n", "--scene", "flat")
    with pytest.raises(InputError, match="--open and --preconditions"):
        run("nap.txt", "[Sleep]", "--open", "--preconditions", "off.json")


def test_the_starter_corpus_is_the_default():
    cases = STARTER_ROOT / "val.jsonl"
    result = CliRunner().invoke(app, ["check", str(cases)])
    assert fail_indices(result.stdout.splitlines()) == [None] * len(cases.read_text().splitlines())
