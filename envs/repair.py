"""A bounded search for the steps that a program left unsaid."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from envs.commands import Command, Program
from envs.errors import InputError
from envs.limits import MAX_PROGRAM_COMMANDS
from envs.protocol import Verdict, World

MAX_STEPS_PER_GAP = 3


class Checker(Protocol):
    """What the search needs of a `Client`."""

    def run(self, worlds: Sequence[World], programs: Sequence[Program]) -> list[Verdict]: ...

    def enablers(self, world: World, program: Program, index: int) -> list[Command]: ...


class Repair(NamedTuple):
    """A program with steps inserted, their positions in it, and the verdict on it."""

    program: Program
    inserted: tuple[int, ...]
    verdict: Verdict


def repair(checker: Checker, world: World, program: Program, budget: int = 200) -> Repair:
    """Insert the fewest steps that enable each failing command in turn, within `budget` checks.

    No command is deleted, moved or changed. At one that cannot be enabled, the insertions before it are kept and the
    verdict is its failure.
    """
    if budget < 1:
        raise InputError(f"a repair needs a budget of at least 1 check, not {budget}")
    best = Repair(tuple(program), (), checker.run([world], [program])[0])
    budget -= 1
    while (gap := best.verdict.fail_index) is not None:
        for attempt, verdict in islice(_attempts(checker, world, best.program, gap), budget):
            budget -= 1
            end = gap + len(attempt) - len(best.program)
            if verdict.fail_index is None or verdict.fail_index > end:
                best = Repair(attempt, (*best.inserted, *range(gap, end)), verdict)
                break
        else:
            break
    return best


def _attempts(checker: Checker, world: World, program: Program, gap: int) -> Iterator[tuple[Program, Verdict]]:
    """Programs with steps inserted at `gap`, shortest first, at one check each.

    An attempt grows just before the command at which it fails, which may be one of the inserted steps.
    """
    longest = min(len(program) + MAX_STEPS_PER_GAP, MAX_PROGRAM_COMMANDS)
    failures, seen = deque([(program, gap)]), set()
    while failures:
        failed, index = failures.popleft()
        if len(failed) >= longest:
            return
        for step in checker.enablers(world, failed, index):
            attempt = (*failed[:index], step, *failed[index:])
            if attempt not in seen:
                seen.add(attempt)
                [verdict] = checker.run([world], [attempt])
                yield attempt, verdict
                if verdict.fail_index is not None:
                    failures.append((attempt, verdict.fail_index))
