"""The environments of a cache: how they join and leave, and how they are kept busy."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from time import monotonic

from envs.errors import EnvironmentFailure, ErrandsError
from envs.protocol import EnvironmentInfo
from envs.remote import wire
from envs.remote.access import Address, Endpoint
from envs.remote.caching.audit import Audit
from envs.remote.caching.backlog import Backlog
from envs.remote.caching.jobs import Job
from envs.remote.caching.member import IN_SERVICE, Member
from envs.remote.caching.schedule import Position, choose, leads_to
from envs.remote.connection import log

_WINDOW = 256
"""How many of the oldest misses are considered at once."""
_SMALLEST_BATCH = 32
_REST_SECONDS = 0.5
"""A learner that goes step by step is back well within this, so re-checks do not cost it its position."""
_REDIAL_SECONDS = 0.5


class Pool:
    def __init__(self, backlog: Backlog, audit: Audit, timeout: float) -> None:
        self.backlog, self.audit, self.timeout = backlog, audit, timeout
        self.members: dict[Address, Member] = {}
        self.on_switch: Callable[[], None] = lambda: None
        """Called if the first environment to join is not the one that the store served last."""
        self._settled = False
        self._complaints: dict[Address, str] = {}

    async def keep(self, endpoint: Endpoint) -> None:
        """Use the environment at an address whenever there is one."""
        while True:
            await self.attend(endpoint)
            await asyncio.sleep(_REDIAL_SECONDS)

    async def attend(self, endpoint: Endpoint) -> None:
        """Use an environment until it leaves."""
        if (address := endpoint.address) in self.members:
            return
        member = self.members[address] = Member(endpoint, self.timeout)
        try:
            self._admit(member, await member.connect())
            while True:
                await self._turn(member)
        except ErrandsError as error:
            complaint = f"{address} {'cannot join' if member.state == 'connecting' else 'left'}: {error}"
            if self._complaints.get(address) != complaint:
                self._complaints[address] = complaint
                log.warning("%s", complaint)
        finally:
            del self.members[address]
            member.close()
            self.dispatch()

    def dispatch(self) -> None:
        """Give misses to idle environments. With none in service, learners are told so, and decide how long to wait."""
        serving = [member for member in self.members.values() if member.state == IN_SERVICE]
        if not serving:
            states = [f"; {member.address} is {member.state}" for member in self.members.values()]
            self.backlog.refuse_waiting(wire.Unavailable("the cache has no environment in service" + "".join(states)))
        while self.backlog and (idle := [member for member in serving if not member.busy]):
            idle.sort(key=lambda member: member.rested_since)
            if not (choice := self._choose(idle, serving)):
                return
            member, jobs = choice
            member.jobs = [job for job in jobs if self.backlog.take(job)]
            if member.jobs:
                member.busy = True
                member.woken.set()

    def _choose(self, idle: list[Member], serving: list[Member]) -> tuple[Member, list[Job]] | None:
        if forking := [member for member in idle if member.forks]:
            jobs = self.backlog.oldest(min(_WINDOW, max(_SMALLEST_BATCH, -(-len(self.backlog) // len(forking)))))
            return forking[0], list(takewhile(lambda job: not (job.inquiry or job.alone), jobs)) or jobs[:1]
        jobs = self.backlog.oldest(_WINDOW)
        if inquiries := [job for job in jobs if job.inquiry]:
            return idle[0], inquiries[:1]
        underway = [_goal(job) for member in serving if member.stepped for job in member.jobs if not job.inquiry]
        choice = choose(list(map(_goal, jobs)), [member.position for member in idle], underway)
        return None if choice is None else (idle[choice[1]], [jobs[choice[0]]])

    def _admit(self, member: Member, info: EnvironmentInfo) -> None:
        store = self.backlog.store
        other = store.info if store.info and store.info.fingerprint != info.fingerprint else None
        if other and self._settled:
            raise EnvironmentFailure(
                f"its fingerprint is {info.fingerprint[:12]}, and this cache serves '{other.name}' with "
                f"{other.fingerprint[:12]}. Restart the cache to change environments."
            )
        if not self._settled:
            store.serve(info)
        if other:
            self.audit.forget()
            self.on_switch()
        self._settled, member.state = True, IN_SERVICE
        self._complaints.pop(member.address, None)
        log.info("%s joined", member.address)

    async def _turn(self, member: Member) -> None:
        """Wait a moment for a miss, then work on it, or else on a re-check."""
        member.busy = False
        self.dispatch()
        member.woken.clear()
        if not member.jobs and not self._may_recheck(member):
            with suppress(TimeoutError):
                async with asyncio.timeout(_REST_SECONDS):
                    await member.woken.wait()
        member.busy = True
        if member.jobs:
            await self._work(member)
        elif member.hung_up():
            raise wire.Unavailable("the connection closed")
        elif self._may_recheck(member):
            await self.audit.recheck(member, self.backlog.store.counts)

    def _may_recheck(self, member: Member) -> bool:
        return self.audit.pending and member.state == IN_SERVICE and monotonic() - member.rested_since >= _REST_SECONDS

    async def _work(self, member: Member) -> None:
        jobs, counts = member.jobs, self.backlog.store.counts
        try:
            if self.audit.overdue and not (jobs[0].inquiry or leads_to(member.position, _goal(jobs[0]))):
                await self.audit.recheck(member, counts)  # its position was about to be lost anyway
            if member.state != IN_SERVICE:
                self.backlog.fail(jobs, wire.Unavailable(f"{member.address} is {member.state}"))
                return
            jobs = self.backlog.complete(jobs, await member.work(jobs, counts))
            self.audit.note_run()
            while jobs:
                await self._try_again(member, jobs[-1])
                jobs.pop()
        except ErrandsError as error:
            self.backlog.fail(jobs, error)
            if isinstance(error, wire.Unavailable):
                raise
        except Exception as error:
            log.exception("A miss failed")
            self.backlog.fail(jobs, EnvironmentFailure(f"the cache met {type(error).__name__}: {error}"))
        finally:
            member.jobs, member.rested_since = [], monotonic()

    async def _try_again(self, member: Member, job: Job) -> None:
        """A miss that went otherwise than the store says is a mismatch too, and no learner is given its verdict."""
        verdict, mismatch = await member.judge_afresh(job.task, self.audit.wait), None
        if self.backlog.complete([job], [verdict]):
            mismatch = f"{verdict!r:.300} contradicts the store"
            self.backlog.fail([job], wire.Unavailable(mismatch))
        self.audit.record(member, self.backlog.store.counts, job.task, mismatch)


def _goal(job: Job) -> Position:
    return job.task.world.key, job.task.program
