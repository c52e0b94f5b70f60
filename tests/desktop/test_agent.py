"""The agent on real applications."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from envs.contract import contract_problems
from envs.desktop import agent
from envs.desktop.view import EXITED, GRAMMAR, LOOK, View
from envs.desktop.worlds import EDITOR, OFFICE, named_world
from envs.errors import EnvironmentFailure
from envs.example import Example
from envs.protocol import World
from tests.desktop.conftest import desktop_of
from tests.desktop.test_sandbox import members, namespace_of

pytestmark = pytest.mark.slow

DEFAULT = World.of(None)
BREAK = ("menu:Insert", "menu:Insert/More Breaks", "menu:Insert/More Breaks/Manual Break...")
SEARCH = ("menu:Search", "menu:Search/Replace...")


def program(*lines):
    """A bare id stands for a click."""
    return tuple(GRAMMAR.read(line if line.startswith("[") else f"[Click] <{line}>") for line in lines)


def after(desktop, *lines, world=DEFAULT):
    [verdict] = desktop.check(world, program(*lines), [LOOK], observation=True)
    assert verdict.reason is None
    return View.of(verdict.observation)


def states(view):
    return {widget.id: widget.state for widget in view.widgets}


def sandbox_of(desktop):
    return desktop._agent.instance.sandbox


def signal_to(desktop, name, number):
    [pid] = [pid for pid, found in members(namespace_of(sandbox_of(desktop).root)).items() if found == name]
    os.kill(pid, number)


def test_only_open_menus_and_the_front_window_are_seen(desktop, tmp_path):
    start = after(desktop)
    assert (start.title, start.dialog) == ("report.fodt - LibreOffice Writer", False)
    assert [widget.id for widget in start.widgets if "Insert" in widget.id] == ["menu:Insert"]

    [verdict] = desktop.check(DEFAULT, (), program("button:Undo"))
    assert verdict.reason == "'button:Undo' is disabled"

    first, menu = sandbox_of(desktop), states(after(desktop, "menu:Format"))
    assert menu["menu:Format"] is True and "menu:Format/Paragraph..." in menu and "button:Bold" not in menu
    assert not any(name.startswith("menu:Format/Text/") for name in menu)
    assert after(desktop) == start and sandbox_of(desktop) is first

    dialog = after(desktop, *BREAK)
    assert (dialog.title, dialog.dialog) == ("Insert Break", True) and "menu:File" not in states(dialog)
    desktop.screenshot(tmp_path / "dialog.png")
    assert after(desktop) == start and sandbox_of(desktop) is not first
    desktop.screenshot(tmp_path / "start.png")
    with Image.open(tmp_path / "start.png") as one, Image.open(tmp_path / "dialog.png") as other:
        assert one.size == (1400, 1000) and one.tobytes() != other.tobytes()
        assert one.getpixel((700, 800)) == (255, 255, 255)


def test_a_click_works_after_menus_were_closed_by_a_reset(desktop):
    expected = after(desktop, "button:Find and Replace")
    assert states(expected)["combo:Find"].startswith("The garden"), "the selected text"
    after(desktop, "menu:Insert", "menu:Insert/Media")
    assert after(desktop, "button:Find and Replace") == expected


def test_values_tell_states_apart_and_a_failed_step_changes_nothing(desktop):
    before = after(desktop, *BREAK)
    for line, reason in (
        ("menu:File", "there is no 'menu:File'"),
        ("check:Change page number", "is disabled"),
        ("[Type] <button:OK> <1>", "takes click"),
    ):
        [verdict] = desktop.check(DEFAULT, program(*BREAK), program(line), observation=True)
        assert verdict.fail_index == 3 and reason in verdict.reason and View.of(verdict.observation) == before

    steps = (*BREAK, "combo:Page Style", "option:Landscape", "check:Change page number")
    filled = states(after(desktop, *steps, "[Type] <spin:Change page number> <7>"))
    assert filled["combo:Page Style"] == "Landscape" and filled["check:Change page number"] is True
    assert filled["spin:Change page number"] == "7"


def test_fields_that_the_application_leaves_unlabelled_take_the_label_beside_them(desktop):
    found = states(after(desktop, "menu:Format", "menu:Format/Watermark..."))
    assert (found["text:Text"], found["spin:Transparency"], found["spin:Angle"]) == ("", "50%", "45°")


def test_right_and_double_clicks_have_their_effects(desktop):
    steps = ("menu:View", "menu:View/Styles", "[DoubleClick] <row:Default Paragraph Style/Signature>")
    steps += ("[RightClick] <document:>", "menu:Character", "menu:Character/Character...")
    assert after(desktop, *steps).title == "Character"
    assert "menu:Edit/Undo: Apply Styles: Signature" in states(after(desktop, *steps, "button:Cancel", "menu:Edit"))


def test_a_row_that_is_scrolled_out_of_view_can_be_clicked(desktop):
    branches = ("row:Load/Save", "row:LibreOffice Writer", "row:Charts")
    view = after(desktop, "menu:Tools", "menu:Tools/Options...", *branches, "row:Charts/Default Colors")
    assert view.title == "Options - Charts - Default Colors"


def test_exit_is_an_empty_state(desktop):
    steps = ("menu:File", "menu:File/Exit LibreOffice")
    assert after(desktop, *steps) == EXITED
    assert desktop.check(DEFAULT, program(*steps), program("menu:File"))[0].fail_index == 2
    assert "Calc" in after(desktop, world=named_world("calc")).title


@pytest.mark.parametrize("name", ["writer.table", "writer.frame", "draw.shapes"])
def test_a_later_start_which_waits_less_shows_what_the_first_did(name):
    world, seen = named_world(name), []
    with desktop_of(OFFICE) as desktop:
        for _ in range(2):
            seen.append([after(desktop, *lines, world=world) for lines in ((), ("menu:Format",), ("menu:Edit",))])
            desktop.close()
    assert seen[0] == seen[1]


def test_it_keeps_the_contract(desktop):
    assert contract_problems(desktop, [Example("format", "", program("menu:Format"), DEFAULT)]) == []


def test_desktops_run_side_by_side(editor):
    def typed(desktop, text):
        return after(desktop, *SEARCH, f"[Type] <combo:Search for> <{text}>")

    with desktop_of(EDITOR) as other, ThreadPoolExecutor(2) as threads:
        beans, leeks = threads.map(typed, (editor, other), ("beans", "leeks"))
        assert (states(beans)["combo:Search for"], states(leeks)["combo:Search for"]) == ("beans", "leeks")
        assert typed(other, "beans") == beans
        namespace = namespace_of(sandbox_of(other).root)
    assert not members(namespace)


@pytest.mark.parametrize("victim", ["pluma", "Xvfb", "dbus-daemon"])
def test_one_breakdown_is_repaired_and_never_becomes_a_verdict(editor, victim):
    after(editor, SEARCH[0])
    signal_to(editor, victim, signal.SIGKILL)
    assert after(editor, *SEARCH).title == "Replace"


def test_a_hang_that_recurs_is_a_failure(editor, monkeypatch):
    execute = agent.Instance.execute

    def stopped(instance, command):
        signal_to(editor, "pluma", signal.SIGSTOP)
        return execute(instance, command)

    after(editor)
    with monkeypatch.context() as patch, pytest.raises(EnvironmentFailure, match="stopped answering"):
        patch.setattr(agent, "_COMMAND_SECONDS", 1)
        patch.setattr(agent.Instance, "execute", stopped)
        after(editor, *SEARCH)
    assert after(editor, *SEARCH).title == "Replace"
