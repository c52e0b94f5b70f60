"""The learners' side of a cache: hits are answered at once, and misses wait for the pool."""

import asyncio
from collections.abc import Sequence
from time import perf_counter
from typing import Any

from envs.cache import detail_of
from envs.errors import ErrandsError
from envs.protocol import Capability, EnvironmentInfo, Question, Verdict, World
from envs.remote import wire
from envs.remote.caching.jobs import Job, Task
from envs.remote.caching.pool import Pool

_SLICE_SECONDS = 0.001
"""How long one request's look-ups may keep the others waiting."""


class Cached:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.backlog, self.store = pool, pool.backlog, pool.backlog.store

    @property
    def capabilities(self) -> frozenset[Capability]:
        return self.store.info.capabilities if self.store.info else frozenset()

    async def info(self) -> EnvironmentInfo:
        return self.backlog.info

    async def inquire(self, request: wire.Inquiry) -> Any:
        world = World.of(request.world)
        stored = self.store.answer(self.backlog.fingerprint, world.key, request)
        return (stored or await self._wait_for([Job(Task(world, (), None), request)]))[0]

    async def check_many(self, questions: Sequence[Question]) -> list[list[Verdict]]:
        fingerprint, pause = self.backlog.fingerprint, perf_counter() + _SLICE_SECONDS
        answers: list[list[Any]] = []
        misses: list[Job] = []
        for world, prefix, candidates, changes, observation in questions:
            detail = detail_of(changes, observation)
            verdicts: list[Any] = self.store.look_up(fingerprint, world.key, prefix, candidates, detail)
            answers.append(verdicts)
            if None in verdicts:
                unknown = (command for command, verdict in zip(candidates, verdicts, strict=True) if verdict is None)
                misses += (Job(Task(world, (*prefix, command), detail)) for command in unknown)
            if perf_counter() > pause:
                await asyncio.sleep(0)
                pause = perf_counter() + _SLICE_SECONDS
        if misses:
            fresh = iter(await self._wait_for(misses))
            answers = [[verdict or next(fresh) for verdict in verdicts] for verdicts in answers]
        self.store.counts.hits += sum(map(len, answers)) - len(misses)
        for (world, prefix, candidates, *details), verdicts in zip(questions, answers, strict=True):
            if candidates and self.pool.audit.wants_one():
                self.pool.audit.pick(Task(world, (*prefix, candidates[-1]), detail_of(*details)), verdicts[-1])
        return answers

    async def reset(self, world: World) -> None:
        """Nothing moves unless this world has never been seen to start."""
        await self.check_many([Question(world, (), (wire.NO_COMMAND,))])

    async def _wait_for(self, misses: Sequence[Job]) -> list[Any]:
        jobs = list(map(self.backlog.enter, misses))
        try:
            self.pool.dispatch()
            for job in jobs:
                await job.done.wait()
                if isinstance(job.outcome, ErrandsError):
                    raise type(job.outcome)(*job.outcome.args)
            return [job.outcome for job in jobs]
        finally:
            for job in jobs:
                self.backlog.leave(job)
