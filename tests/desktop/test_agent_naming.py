"""Worlds, and views of trees that are written out here."""

import pytest

from envs.desktop.atspi import Box, State
from envs.desktop.captions import caption_of
from envs.desktop.screen import Screen
from envs.desktop.tree import Node
from envs.desktop.view import View, Widget
from envs.desktop.worlds import OFFICE, named_world, start_of, world_names
from envs.errors import InputError

SHOWN = State.SHOWING | State.SENSITIVE


def node(role, name="", *children, states=SHOWN, path="/", **fields):
    return Node(path, role, states, name, children=list(children), **fields)


def view(*children, entered=None):
    return Screen(node("dialog", "Sow", *children), None, entered or {}).view


def test_labels_fall_back_on_relations_neighbours_and_tooltips():
    editable = SHOWN | State.EDITABLE
    found = view(
        node("spin button", states=editable, hint="Depth:", text="2"),
        node("filler", "", node("text", states=editable, text="beans"), caption="Crop:"),
        node("tool bar", "Tools", node("panel", "", node("toggle button"), hint="Rake (Ctrl+R)")),
        node("filler", "", node("combo box", states=0, hint="Bed:"), node("toggle button")),
        node("push button"),
    )
    assert found.widgets == (
        Widget("spin:Depth", "spin", "Depth", state="2", accepts=("type",)),
        Widget("text:Crop", "text", "Crop", state="beans", accepts=("type",)),
        Widget("button:Rake", "button", "Rake", "Tools"),
        Widget("combo:Bed", "combo", "Bed"),
    )
    assert View.of(found.observation()) == found


@pytest.mark.parametrize(
    ("field", "caption"),
    [
        (Box(100, 0, 80, 30), "Crop"),
        (Box(100, 40, 80, 30), "Bed"),
        (Box(300, 40, 80, 30), "Row"),
        (Box(0, 120, 200, 90), "Notes"),
        (Box(0, 240, 80, 30), "days"),
        (Box(0, 400, 80, 30), ""),
    ],
)
def test_a_caption_is_found_by_its_place_on_the_screen(field, caption):
    places = {"Row": (200, 45), "Bed": (0, 45), "Crop": (0, 5), "Notes": (0, 95), "days": (90, 245)}
    assert caption_of(field, {Box(x, y, 60, 20): name for name, (x, y) in places.items()}) == caption


def test_equal_names_are_ranked_and_keep_their_areas():
    areas = [node("panel", name, node("check box", "Water"), node("label", name)) for name in ("North", "South")]
    assert [(one.id, one.group) for one in view(*areas).widgets] == [
        ("check:Water", "North"),
        ("check:Water#2", "South"),
    ]


def test_a_clock_is_masked_unless_a_command_typed_it():
    def field(text, **entered):
        return view(node("text", "When", states=SHOWN | State.EDITABLE, text=text, path="when"), entered=entered)

    assert field("01/04/2027, 11:02:03") == field("01/05/2027, 09:00:59") != field("never")
    assert field("01/04/2027", when="01/04/2027") != field("01/05/2027", when="01/05/2027")


def test_every_named_world_starts_differently_and_none_means_writer():
    starts = {name: start_of(named_world(name).value, OFFICE) for name in world_names()}
    assert len(set(starts.values())) == len(starts) == 7
    assert start_of(None, OFFICE) == starts["writer"]


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"application": "writter"}, "Did you mean 'writer'"),
        ({"application": ["calc"]}, "no application"),
        ({"application": "calc", "selection": "table"}, "no selection 'table'"),
        ({"scene": 1}, "is an object with"),
        ("writer", "is an object with"),
    ],
)
def test_a_bad_world_is_refused(world, message):
    with pytest.raises(InputError, match=message):
        start_of(world, OFFICE)
