"""A bounded cache of verdicts, as one tree of commands for each world."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from envs.commands import Command, Program
from envs.protocol import Verdict

_EXECUTABLE = Verdict()


class Detail(NamedTuple):
    """What a check asks for beyond the verdict."""

    changes: bool
    observation: bool


def detail_of(changes: bool, observation: bool) -> Detail | None:
    return Detail(changes, observation) if changes or observation else None


class Branch(Protocol):
    """What is known after a prefix that succeeds: a dict in memory, or rows of a stored tree.

    A next command leads to another branch, or to its failing `Verdict`. A `Detail` leads to a verdict with the changes
    and observation at this point. A new branch is added as an empty dict.
    """

    def get(self, step: Command | Detail, /) -> Any: ...

    def setdefault(self, step: Command | Detail, outcome: Any, /) -> Any: ...


class _Tree:
    __slots__ = ("root", "size")

    def __init__(self) -> None:
        self.root: dict[Command | Detail, Any] = {}
        self.size = 0


class VerdictCache:
    """Verdicts by environment fingerprint, world key and command prefix.

    A failure answers every program that extends it, and a success answers all its prefixes. Past `capacity` entries,
    one for each command or detail, the worlds that were used longest ago are forgotten.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._trees: OrderedDict[tuple[str, str], _Tree] = OrderedDict()

    def look_up(
        self, fingerprint: str, world_key: str, prefix: Program, candidates: Sequence[Command], detail: Detail | None
    ) -> list[Verdict | None]:
        """For each program `(*prefix, candidate)`, its verdict if that is known."""
        tree = self._trees.get((fingerprint, world_key))
        if tree is None:
            return [None] * len(candidates)
        self._trees.move_to_end((fingerprint, world_key))
        return recall(tree.root, prefix, candidates, detail)

    def store(
        self,
        fingerprint: str,
        world_key: str,
        prefix: Program,
        candidates: Sequence[Command],
        detail: Detail | None,
        verdicts: Sequence[Verdict],
    ) -> None:
        """Remember an environment's answer to one check. What is already known is kept."""
        tree = self._trees.get((fingerprint, world_key))
        if tree is None:
            tree = self._trees[fingerprint, world_key] = _Tree()
        added = graft(tree.root, prefix, candidates, detail, verdicts)
        tree.size += added
        self.size += added
        while self.size > self.capacity:
            self.size -= self._trees.popitem(last=False)[1].size


def recall(
    branch: Branch, prefix: Program, candidates: Sequence[Command], detail: Detail | None
) -> list[Verdict | None]:
    """For each program `(*prefix, candidate)`, its verdict if the tree has it."""
    for command in prefix:
        outcome = branch.get(command)
        if outcome is None or type(outcome) is Verdict:
            return [_answer(branch, outcome, detail)] * len(candidates)
        branch = outcome
    return [_answer(branch, branch.get(candidate), detail) for candidate in candidates]


def _answer(branch: Branch, outcome: Any, detail: Detail | None) -> Verdict | None:
    if outcome is None:
        return None
    if type(outcome) is not Verdict:
        return outcome.get(detail) if detail else _EXECUTABLE
    if detail is None:
        return outcome
    before = branch.get(detail)
    return before and Verdict(outcome.fail_index, outcome.reason, before.changes, before.observation)


def graft(
    branch: Branch, prefix: Program, candidates: Sequence[Command], detail: Detail | None, verdicts: Sequence[Verdict]
) -> int:
    """Add the verdicts to a tree, and count the new entries. One that contradicts the tree is left out."""
    added, fail_index = 0, verdicts[0].fail_index
    if fail_index is not None and fail_index < len(prefix):
        prefix, candidates, verdicts = prefix[:fail_index], [prefix[fail_index]], verdicts[:1]
    for command in prefix:
        outcome = branch.get(command)
        if outcome is None:
            outcome = branch.setdefault(command, {})
            added += 1
        elif type(outcome) is Verdict:
            return added
        branch = outcome
    for candidate, verdict in zip(candidates, verdicts, strict=True):
        outcome, failed = branch.get(candidate), verdict.fail_index is not None
        if outcome is None:
            outcome = branch.setdefault(candidate, Verdict(verdict.fail_index, verdict.reason) if failed else {})
            added += 1
        if detail and failed == (type(outcome) is Verdict):
            reached = branch if failed else outcome
            if reached.get(detail) is None:
                reached.setdefault(detail, Verdict(None, None, verdict.changes, verdict.observation))
                added += 1
    return added
