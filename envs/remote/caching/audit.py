"""Running a sample of stored entries again, to catch environments that do not repeat themselves."""

import random
from collections import deque
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from envs.errors import ErrandsError
from envs.protocol import Verdict
from envs.remote import wire
from envs.remote.caching.jobs import Task
from envs.remote.caching.member import Member
from envs.remote.caching.stats import Counts
from envs.remote.connection import log

_FEWEST_RECHECKS = 20
"""The mismatch rate is taken over at least this many, so that one early accident retires nobody."""
_BACKLOG = 64


@dataclass
class Audit:
    share: float = 0.01
    """The chance that an answered check is picked."""
    wait: float = 1.0
    """Seconds to let things settle at each step of a second try."""
    limit: float = 0.1
    """The highest mismatch rate that keeps an environment in service."""

    def __post_init__(self) -> None:
        self._picked: deque[tuple[Task, Verdict]] = deque(maxlen=_BACKLOG)
        self._credit = 0.0
        self._chance = random.Random()

    @property
    def pending(self) -> bool:
        return bool(self._picked)

    @property
    def overdue(self) -> bool:
        """Under steady load, re-checks may take their share of the runs that misses take."""
        return self.pending and self._credit >= 1

    def wants_one(self) -> bool:
        return self._chance.random() < self.share

    def pick(self, task: Task, stored: Verdict) -> None:
        self._picked.append((task, stored))

    def note_run(self) -> None:
        self._credit = min(self._credit + self.share, 1.0)

    def forget(self) -> None:
        self._picked.clear()

    async def recheck(self, member: Member, counts: Counts) -> None:
        """The stored value stays, whatever is found."""
        (task, stored), self._credit = self._picked.popleft(), 0.0
        found = await _judge(member, task, 0.0)
        if found != stored:
            found = await _judge(member, task, self.wait)
        self.record(member, counts, task, None if found == stored else _difference(repr(stored), repr(found)))

    def record(self, member: Member, counts: Counts, task: Task, mismatch: str | None) -> None:
        """Count a re-check. A member that differs too often leaves service."""
        member.rechecks += 1
        counts.rechecks += 1
        if mismatch is None:
            return
        member.mismatches += 1
        counts.mismatches += 1
        program = "; ".join(" ".join((command.action, *command.arguments)) for command in task.program)
        log.warning("Mismatch at %s for '%.300s': %s", member.address, program, mismatch)
        if member.mismatches > self.limit * max(member.rechecks, _FEWEST_RECHECKS):
            member.state = (
                f"out of service until it is restarted: {member.mismatches} of {member.rechecks} re-checks differed "
                f"from the store, and the limit is {self.limit:.0%}"
            )
            log.error("%s is %s", member.address, member.state)


def _difference(stored: str, found: str) -> str:
    """Observations can be long, so both are shown from just before they part."""
    start = max(0, Prefix.similarity(stored, found) - 100)
    return f"stored {stored[start:]:.300}, now {found[start:]:.300}"


async def _judge(member: Member, task: Task, settle: float) -> Verdict | ErrandsError:
    try:
        return await member.judge_afresh(task, settle)
    except wire.Unavailable:
        raise
    except ErrandsError as error:
        return error
