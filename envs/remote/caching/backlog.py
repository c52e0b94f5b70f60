"""The misses of a cache, from the moment that they are asked until they are stored."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Any

from envs.errors import EnvironmentFailure, ErrandsError
from envs.protocol import EnvironmentInfo, Verdict
from envs.remote import wire
from envs.remote.caching.jobs import Job, Task
from envs.remote.caching.store import Store

_MOST_LOSSES = 3


class Backlog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._open: dict[Hashable, Job] = {}
        self._waiting: OrderedDict[Job, None] = OrderedDict()
        self._losses: Counter[Hashable] = Counter()

    def __len__(self) -> int:
        """How many jobs no environment has taken."""
        return len(self._waiting)

    @property
    def info(self) -> EnvironmentInfo:
        if self.store.info is None:
            raise wire.Unavailable("no environment has joined this cache yet")
        return self.store.info

    @property
    def fingerprint(self) -> str:
        return self.info.fingerprint

    def stored(self, task: Task) -> Verdict | None:
        world, program, detail = task
        return self.store.look_up(self.fingerprint, world.key, program[:-1], program[-1:], detail)[0]

    def enter(self, new: Job) -> Job:
        """The job to wait for, which is an identical one if there is one. `leave` it afterwards."""
        job = self._open.setdefault(new.key, new)
        job.waiters += 1
        if job is new:
            self._waiting[job] = None
        elif not job.inquiry:
            self._count_shared()
        return job

    def leave(self, job: Job) -> None:
        """A job that nobody waits for any more is dropped, unless it has begun."""
        job.waiters -= 1
        if not job.waiters and job in self._waiting:
            self._finish(job, None)

    def oldest(self, count: int) -> list[Job]:
        return list(islice(self._waiting, count))

    def take(self, job: Job) -> bool:
        """False if the job has been answered in passing, as a program is by a longer one or by a failing start."""
        del self._waiting[job]
        if job.inquiry or (verdict := self.stored(job.task)) is None:
            return True
        self._count_shared()
        self._finish(job, verdict)
        return False

    def complete(self, jobs: Sequence[Job], answers: Sequence[Any]) -> list[Job]:
        """Store the answers, then hand them out. Returns the jobs whose answers the store contradicts, still open."""
        with self.store.writing():
            for job, answer in zip(jobs, answers, strict=True):
                world, program, detail = job.task
                if job.inquiry:
                    self.store.add_answer(self.fingerprint, world.key, job.inquiry, answer)
                else:
                    self.store.add(self.fingerprint, world.key, program, detail, answer)
        disputed = []
        for job, answer in zip(jobs, answers, strict=True):
            stored = None if job.inquiry else self.stored(job.task)
            if job.inquiry or stored or not self._contradicts(job.task, answer):
                self._losses.pop(job.key, None)
                self._finish(job, stored or answer)
            else:
                disputed.append(job)
        return disputed

    def fail(self, jobs: Sequence[Job], error: ErrandsError) -> None:
        """An error is never stored. It goes to a job's learners once it is known to be that job's own."""
        lost = isinstance(error, wire.Unavailable)
        for job in reversed(jobs):
            if lost and len(jobs) == 1:
                self._losses[job.key] += 1
            if self._losses[job.key] >= _MOST_LOSSES:
                del self._losses[job.key]
                message = f"one request went wrong {_MOST_LOSSES} times, and the last time: {error}"
                self._finish(job, EnvironmentFailure(message))
            elif job.waiters and (lost or len(jobs) > 1):
                job.alone = True
                self._waiting[job] = None
                self._waiting.move_to_end(job, last=False)
            else:
                self._finish(job, error)

    def refuse_waiting(self, error: ErrandsError) -> None:
        for job in list(self._waiting):
            self._finish(job, error)

    def _contradicts(self, task: Task, verdict: Verdict) -> bool:
        """Whether a step went otherwise than it did before, as when a prefix fails on replay."""
        ran = task.program if verdict.fail_index is None else task.program[: verdict.fail_index + 1]
        before = self.stored(Task(task.world, ran, None))
        return before is not None and before.fail_index != verdict.fail_index

    def _finish(self, job: Job, outcome: Any) -> None:
        self._waiting.pop(job, None)
        del self._open[job.key]
        job.outcome = outcome
        job.done.set()

    def _count_shared(self) -> None:
        self.store.counts.hits += 1
        self.store.counts.shared += 1
