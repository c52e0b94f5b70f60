"""One environment that works for a cache."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Any, TypeVar

from envs.protocol import Capability, EnvironmentInfo, Verdict
from envs.remote.access import Endpoint
from envs.remote.caching.jobs import Job, Task
from envs.remote.caching.schedule import Position
from envs.remote.caching.stats import Counts, MemberReport
from envs.remote.environment import RemoteEnvironment

IN_SERVICE = "in service"
_T = TypeVar("_T")


class Member:
    """Lives as long as one connection. Its calls block a thread of its own, never the cache."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.address = endpoint.address
        self.state = "connecting"
        self.forks = False
        self.jobs: list[Job] = []
        self.busy = False
        self.rested_since = monotonic()
        self.woken = asyncio.Event()
        self.misses = self.rechecks = self.mismatches = 0
        self._remote = RemoteEnvironment(endpoint, patience=0, timeout=timeout)
        self._thread = ThreadPoolExecutor(1)

    @property
    def position(self) -> Position | None:
        """None unless it is driven step by step."""
        return self._remote.position

    @property
    def stepped(self) -> bool:
        return not self._remote.link.batched

    def hung_up(self) -> bool:
        return self._remote.link.hung_up()

    async def connect(self) -> EnvironmentInfo:
        info = await self._run(lambda: self._remote.info)
        self.forks = not self.stepped and Capability.FORKS in info.capabilities
        return info

    async def work(self, jobs: Sequence[Job], counts: Counts) -> list[Any]:
        """The answer to each job: to one inquiry, or to any number of tasks."""
        if inquiry := jobs[0].inquiry:
            return [await self._run(lambda: self._remote.inquire(inquiry))]
        remote, started = self._remote, monotonic()
        remote.resets = remote.commands = 0
        verdicts = await self._run(lambda: remote.check_many([job.task.question for job in jobs]))
        self.misses += len(jobs)
        counts.misses += len(jobs)
        counts.seconds += monotonic() - started
        counts.resets += remote.resets
        counts.commands += remote.commands
        return [verdict for (verdict,) in verdicts]

    async def judge_afresh(self, task: Task, settle: float) -> Verdict:
        """From a reset, waiting `settle` seconds beforehand and after each step."""
        await asyncio.sleep(settle)
        self._remote.position, self._remote.settle = None, settle
        try:
            return (await self._run(lambda: self._remote.check_many([task.question])))[0][0]
        finally:
            self._remote.settle = 0.0

    def report(self) -> MemberReport:
        return MemberReport(str(self.address), self.state, self.misses, self.rechecks, self.mismatches)

    def close(self) -> None:
        self._remote.interrupt()
        self._thread.submit(self._remote.close)
        self._thread.shutdown(wait=False)

    async def _run(self, call: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)
