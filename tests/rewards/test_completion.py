"""Task completion, with changes from the simulator."""

import pytest

from datamodules.corpus.json_lines import STARTER
from envs.client import Client
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.protocol import World
from rewards.completion import completion

OPEN = ["[Walk] <fridge>", "[Open] <fridge>"]
BOIL = ["[Walk] <kettle>", "[SwitchOn] <kettle>"]


@pytest.mark.parametrize(
    ("program", "expert", "expected"),
    [
        (["[Run] <kitchen>", "[Find] <fridge>", "[TurnTo] <fridge>", OPEN[1], "[Walk] <bedroom>"], OPEN, 1),
        (OPEN, OPEN + BOIL, 2 / 3),
        (OPEN + BOIL, OPEN, 2 / 3),
        ([*OPEN, "[Fly]", *BOIL], OPEN + BOIL, 2 / 3),
        ([*OPEN, "[Close] <fridge>"], OPEN, 0),
        ([], OPEN, 0),
        (OPEN, [*OPEN, OPEN[1]], None),
        (OPEN, OPEN[:1], None),
    ],
)
def test_it_is_the_f1_of_net_changes(program, expert, expected):
    programs = [tuple(map(GRAMMAR.read, lines)) for lines in (program, expert)]
    verdicts = Client(Household(STARTER)).run([World.of({"scene": "apartment"})] * 2, programs, changes=True)
    assert completion(*verdicts) == pytest.approx(expected)
