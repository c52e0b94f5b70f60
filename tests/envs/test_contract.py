import dataclasses
import itertools

import pytest

from envs.commands import Command, Grammar
from envs.contract import check_environment, contract_problems
from envs.errors import InputError
from envs.example import Example
from envs.household import Household
from envs.protocol import Capability, EnvironmentInfo, Verdict, World
from tests.envs.flat import program, world


class Counter:
    """Counts from 0 to 3. Each subclass breaks the contract in one way."""

    info = EnvironmentInfo("counter", "1", frozenset({Capability.OBSERVATIONS}), Grammar({"Up": 0, "Down": 0}), ())

    def validate(self, world):
        pass

    def close(self):
        pass

    def check(self, world, prefix, candidates, changes=False, observation=False):
        return [self.judge((*prefix, candidate), observation) for candidate in candidates]

    def judge(self, commands, observation, count=0):
        for index, command in enumerate(commands):
            after = count + self.step(command)
            if not 0 <= after <= 3:
                return Verdict(index, "out of range", None, self.see(count) if observation else None)
            count = after
        return Verdict(None, None, None, self.see(count) if observation else None)

    def step(self, command):
        return {"up": 1, "down": -1}.get(command.action, 9)

    def see(self, count):
        return [count]


def declaring(**fields):
    return type("Declaring", (Counter,), {"info": dataclasses.replace(Counter.info, **fields)})


class Clock(Counter):
    ticks = itertools.count()

    def see(self, count):
        return [count, next(self.ticks)]


class NeverResets(Counter):
    highest = 0

    def see(self, count):
        self.highest = max(self.highest, count)
        return [count, self.highest]


class RunsCandidatesInTurn(Counter):
    def check(self, world, prefix, candidates, changes=False, observation=False):
        return [self.judge((*prefix, *candidates[: end + 1]), observation) for end in range(len(candidates))]


class IgnoresUnknown(Counter):
    def step(self, command):
        return 0 if super().step(command) == 9 else super().step(command)


class RaisesOnUnknown(Counter):
    def step(self, command):
        return {"up": 1, "down": -1}[command.action]


class BlamesTheLast(Counter):
    def judge(self, commands, observation):
        verdict = super().judge(commands, observation)
        return verdict if verdict.executable else verdict._replace(fail_index=len(commands) - 1)


class NoReason(Counter):
    def judge(self, commands, observation):
        return super().judge(commands, observation)._replace(reason=None)


class Tuples(Counter):
    def see(self, count):
        return (count,)


class Short(Counter):
    def check(self, *arguments, **details):
        return []


class ClosesForGood(Counter):
    def close(self):
        self.judge = None


class BadEnablers(declaring(capabilities=frozenset({Capability.REPAIRS}))):
    def enablers(self, world, program, index):
        return [Command("jump")]


class BadOpenWorld(declaring(capabilities=frozenset({Capability.OPEN_WORLD}))):
    def open_world(self, world):
        return World(None, "open")


def test_sound_environments_pass(root):
    examples = [Example("a", "", program("walk fridge, open fridge, find milk, grab milk"), world())]
    assert contract_problems(Household(root), examples) == contract_problems(Counter()) == []


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (declaring(fingerprint=""), "info: the name and the fingerprint"),
        (declaring(catalogue=("b", "a")), "info: the catalogue must be sorted"),
        (declaring(capabilities=frozenset({Capability.CHANGES})), "details: it declares that it reports changes"),
        (declaring(capabilities=frozenset({Capability.OPEN_WORLD})), "open_world: raised AttributeError"),
        (Clock, "determinism: "),
        (NeverResets, "reset: "),
        (RunsCandidatesInTurn, "batching: "),
        (IgnoresUnknown, "invalid command: .* must fail at its last step"),
        (RaisesOnUnknown, "invalid command: raised KeyError"),
        (BlamesTheLast, "failed prefix: "),
        (NoReason, "verdicts: .* a failure has a reason"),
        (Tuples, "details: observation must be made of JSON values"),
        (Short, "one Verdict for each candidate"),
        (ClosesForGood, "close: raised TypeError"),
        (BadEnablers, "repairs: .* unknown action 'jump'"),
        (BadOpenWorld, "open_world: it must give"),
    ],
)
def test_each_fault_is_named(broken, message):
    with pytest.raises(InputError, match=message):
        check_environment(broken())


def test_a_world_that_is_refused_is_reported(root):
    with pytest.raises(InputError, match=r"examples: raised InputError: .* has no scene 'attic'"):
        check_environment(Household(root), [Example("a", "", world=World.of({"scene": "attic"}))])
