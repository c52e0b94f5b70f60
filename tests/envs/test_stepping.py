"""An environment that takes one command at a time."""

import pytest

from envs.commands import Command, Grammar
from envs.errors import EnvironmentFailure
from envs.protocol import Capability, Verdict, World
from envs.stepping import SteppedEnvironment

UP, DOWN, BREAK = Command("up"), Command("down"), Command("break")
GROUND = World.of(0)


class Ladder(SteppedEnvironment):
    grammar = Grammar({"Up": 0, "Down": 0, "Break": 0})

    def __init__(self):
        self.calls = []

    def reset(self, world):
        self.calls.append("reset")
        self.height = world

    def execute(self, command):
        self.calls.append(command.action)
        if command == DOWN and not self.height:
            return "on the ground"
        self.height += -1 if command == DOWN else 1
        if command == BREAK:
            raise RuntimeError("snapped")

    def observe(self):
        return self.height


def test_capabilities_follow_from_the_methods_written():
    assert Ladder().info.capabilities == {Capability.OBSERVATIONS}


def test_it_resets_only_when_it_must():
    ladder = Ladder()
    assert ladder.check(GROUND, (), [DOWN, UP], observation=True) == [
        Verdict(0, "on the ground", None, 0),
        Verdict(observation=1),
    ]
    assert ladder.check(GROUND, (UP,), [UP, DOWN], observation=True) == [Verdict(observation=2), Verdict(observation=0)]
    assert ladder.calls == ["reset", "down", "up", "up", "reset", "up", "down"]


def test_a_failed_prefix_is_run_once_and_an_invalid_command_never():
    ladder = Ladder()
    assert ladder.check(GROUND, (DOWN,), [UP, UP]) == [Verdict(0, "on the ground")] * 2
    assert "unknown action" in ladder.check(GROUND, (), [Command("jump")])[0].reason
    assert ladder.calls == ["reset", "down"]


def test_it_starts_afresh_after_an_exception_or_closing():
    ladder = Ladder()
    with pytest.raises(EnvironmentFailure, match="snapped"):
        ladder.check(GROUND, (), [BREAK])
    assert ladder.check(GROUND, (), [UP], observation=True)[0].observation == 1
    ladder.close()
    ladder.check(GROUND, (UP,), [UP])
    assert ladder.calls.count("reset") == 3
