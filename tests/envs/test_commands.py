import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envs.commands import Command, Grammar
from envs.errors import InputError
from envs.household.grammar import GRAMMAR
from envs.household.program_file import read_program_file
from envs.household.rules import RULES


@pytest.mark.parametrize(
    "line",
    [
        "[Walk] <living_room> (1)",
        "[WALK] <Living Room> (1)",
        "<char0> [walk] <living_room> (01)",
        "\t[ Walk ]< living_room >( 1 ) \r\n",
        "[Walk]\u00a0<living_room>",
    ],
)
def test_spellings_of_one_command(line):
    assert GRAMMAR.read(line) == Command("walk", ("living_room",))
    assert GRAMMAR.write(GRAMMAR.read(line)) == "[Walk] <living_room> (1)"


def test_instances_are_kept_and_bare_drops_them():
    command = GRAMMAR.read("[PUTBACK] <mug> (2.1004) <table>")
    assert command == Command("putback", ("mug", "table"), ("2.1004", "1"))
    assert GRAMMAR.write(command) == "[PutBack] <mug> (2.1004) <table> (1)"
    assert command.bare() == GRAMMAR.read("[PutBack] <mug> (1) <table> (1)")


def test_all_42_actions_have_a_rule_and_survive_writing_then_reading():
    assert len(GRAMMAR.arities) == 42
    assert set(map(str.lower, GRAMMAR.arities)) == set(RULES)
    for action, arity in GRAMMAR.arities.items():
        command = Command(action.lower(), ("band-aids", "cup")[:arity])
        assert GRAMMAR.problem(command) is None
        assert GRAMMAR.write(command).startswith(f"[{action}]")
        assert GRAMMAR.read(GRAMMAR.write(command)) == command


def test_lookat_medium_is_lookat():
    assert GRAMMAR.read("[LOOKAT_MEDIUM] <tv> (1)") == Command("lookat", ("tv",))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("[put] <cup> (1) <table> (1)", "unknown action 'put'. Did you mean 'Put"),
        ("[SwichOn] <light> (1)", "Did you mean 'SwitchOn'?"),
        ("[LookAt_Short] <tv> (1)", "unknown action"),
        ("[Wipe]", "Wipe takes 1 object, not 0"),
        ("[Sleep] <bed> (1)", "Sleep takes 0 objects, not 1"),
        ("[Walk] <kitchen> (one)", "cannot read '[Walk] <kitchen> (one)'"),
        ("[Walk] <kitchen> (1) quickly", "cannot read"),
        ("[Walk] <> (1)", "cannot read"),
        ("[Walk] <kitchen <bed> (1)", "cannot read"),
        ("", "cannot read"),
    ],
)
def test_invalid_lines_have_a_problem(line, problem):
    assert problem in GRAMMAR.problem(GRAMMAR.read(line))


@given(st.text("[]<>(). 12aB_\n") | st.text("<>() .1aB").map("[Grab]".__add__))
def test_any_line_reads_and_is_written_back(line):
    command = GRAMMAR.read(line)
    assert GRAMMAR.read(GRAMMAR.write(command)) == command


@given(st.lists(st.text("<>() 1aB\\\n"), max_size=3))
def test_free_text_arguments_are_kept_exactly(arguments):
    grammar, command = Grammar(), Command("type", tuple(arguments))
    assert grammar.read(grammar.write(command)) == command
    assert grammar.problem(command) is None


def test_a_used_grammar_can_be_sent_to_another_process():
    GRAMMAR.write(Command("sleep"))
    assert pickle.loads(pickle.dumps(GRAMMAR)) == GRAMMAR


@pytest.mark.parametrize(
    ("text", "header", "numbers"),
    [
        ("Nap\nLie down [quietly].\n\n\n[Sleep]\n[WakeUp]\n", ("Nap", "Lie down [quietly]."), [5, 6]),
        ("\ufeffNap\r\n[Sleep] is all I do\r\n[Sleep]\r\nwake up", ("Nap", "[Sleep] is all I do"), [3, 4]),
        ("[Draft]\n\n[Sleep]", ("[Draft]", ""), [3]),
        ("Nap\n[Sleep]\n[WakeUp]", ("Nap", ""), [2, 3]),
        ("[Walk] <bed> (1)\n[Sleep]\n[WakeUp]", ("", ""), [1, 2, 3]),
        ("[Walk] bed\n[Sleep]\n[WakeUp]", ("", ""), [1, 2, 3]),
        ("[Walk] bed\n[Lie] bed\n[Sleep]", ("", ""), [1, 2, 3]),
        ("\n[Sleep]", ("", ""), [2]),
        ("", ("", ""), []),
    ],
)
def test_program_files_lose_no_command(tmp_path, text, header, numbers):
    (tmp_path / "program.txt").write_bytes(text.encode())
    title, description, lines = read_program_file(tmp_path / "program.txt")
    assert (title, description) == header
    assert lines == [(number, text.splitlines()[number - 1]) for number in numbers]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"Tea\nCaf\xe9\n[Sleep]", r"program.txt:2: not UTF-8"), (b"[Sleep]\n" * 1001, "the limit is 1,000")],
    ids=["encoding", "length"],
)
def test_bad_program_files_are_refused(tmp_path, content, message):
    (tmp_path / "program.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_program_file(tmp_path / "program.txt")
