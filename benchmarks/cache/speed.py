"""How fast hits are, alone and in a crowd, and how misses scale with environments."""

import multiprocessing
import random
import statistics
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from pathlib import Path
from time import monotonic, perf_counter, sleep

from benchmarks.cache.serving import expert_programs, serving
from benchmarks.cache.simulated import SPEC
from benchmarks.rows import Row
from envs.client import Client
from envs.commands import Command, Program
from envs.protocol import World
from envs.remote import connect

Tasks = Sequence[tuple[World, Program]]
_SCALE = 1 / 200
_LEARNERS, _MISSING_LEARNERS, _CROWD_SECONDS = 64, 8, 8.0


def run(address: str, tasks: Tasks) -> float:
    """Seconds for one batch, with the learner's own cache off."""
    client = Client(connect(address), cache_size=0)
    client.info  # noqa: B018 (connects)
    started = perf_counter()
    client.run([world for world, _ in tasks], [program for _, program in tasks])
    client.close()
    return perf_counter() - started


def latencies(address: str, tasks: Iterator[tuple[World, Program]], start: float, seconds: float) -> list[float]:
    """Milliseconds for each of as many checks as fit in, one straight after another."""
    environment, times = connect(address), []
    environment.info  # noqa: B018 (connects)
    sleep(max(0, start - monotonic()))
    end = monotonic() + seconds
    for world, program in tasks:
        before = monotonic()
        environment.check(world, program[:-1], program[-1:])
        times.append(1000 * ((now := monotonic()) - before))
        if now > end:
            break
    environment.close()
    return times


def hits(folder: Path) -> Iterator[Row]:
    tasks = expert_programs()
    commands = sum(len(program) for _, program in tasks)
    with serving(folder / "hits", "--workers=2") as cache:
        run(cache.address, tasks)
        median = statistics.median(latencies(cache.address, cycle(tasks), 0, 3))
        work = f"One hit, for a program of {commands / len(tasks):.1f} commands on average"
        yield Row(work, f"median {median:.3f} ms", "0.5 ms", median < 0.5)

        seconds = statistics.median(run(cache.address, tasks) for _ in range(50))
        text = f"{commands / seconds:,.0f} commands/s ({len(tasks) / seconds:,.0f} programs/s)"
        yield Row(f"Cached batches of {len(tasks)} programs", text, "20,000 commands/s", commands / seconds >= 20_000)

        environment, (world, program) = connect(cache.address), tasks[0]
        candidates = list(dict.fromkeys(command for _, program in tasks for command in program))[:256]
        environment.check(world, program, candidates)
        started = perf_counter()
        for _ in range(200):
            environment.check(world, program, candidates)
        rate = 200 * len(candidates) / (perf_counter() - started)
        work = f"Cached batches of {len(candidates)} candidates after one prefix"
        yield Row(work, f"{rate:,.0f} commands/s", "20,000 commands/s", rate >= 20_000)


def _learn(address: str, tasks: Tasks, number: int, start: float) -> list[float]:
    """The first learners only hit. The others put a command that has never been seen after each program."""
    stream = islice(cycle(tasks), number, None)
    latencies(address, iter(tasks), 0, 60)  # a forked process is slow until it has copied the pages that it uses
    novel = (Command("walk", (f"thing_{number}_{step}",)) for step in count())
    if number < _LEARNERS:
        return latencies(address, stream, start, _CROWD_SECONDS)
    missing = ((world, (*program, next(novel))) for world, program in stream)
    return latencies(address, missing, start, _CROWD_SECONDS)


def crowd(folder: Path) -> Iterator[Row]:
    tasks, everyone = expert_programs(), _LEARNERS + _MISSING_LEARNERS
    with serving(folder / "crowd", "--workers=2", f"--env={SPEC}") as cache:
        run(cache.address, tasks)
    with (
        serving(folder / "crowd", "--workers=2", f"--env={SPEC}", SIMULATED_SCALE=str(_SCALE)) as cache,
        multiprocessing.get_context("fork").Pool(everyone) as processes,
    ):
        start = monotonic() + 6
        times = processes.starmap(_learn, [(cache.address, tasks, number, start) for number in range(everyone)], 1)
    hit = [time for each in times[:_LEARNERS] for time in each]
    missed = [time for each in times[_LEARNERS:] for time in each]
    p99 = statistics.quantiles(hit, n=100)[98]
    yield Row(
        f"{_LEARNERS} learner processes hitting without a pause, while {_MISSING_LEARNERS} wait on simulated misses",
        f"p99 {p99:.1f} ms, median {statistics.median(hit):.1f} ms, {len(hit) / _CROWD_SECONDS:,.0f} hits/s; "
        f"{len(missed)} misses of {statistics.median(missed):,.0f} ms",
        "p99 20 ms",
        p99 < 20,
    )


def scaling(folder: Path) -> Iterator[Row]:
    tasks, seconds = random.Random(0).sample(expert_programs(), 96), {}
    for workers in (1, 4):
        options = f"--workers={workers}", f"--env={SPEC}"
        with serving(folder / f"scaling-{workers}", *options, SIMULATED_SCALE=str(_SCALE)) as cache:
            seconds[workers] = run(cache.address, tasks)
    ratio = seconds[1] / seconds[4]
    yield Row(
        f"{len(tasks)} misses on four simulated environments against one, at 1/{1 / _SCALE:.0f} of the times",
        f"{ratio:.2f}x ({seconds[1]:.1f} s and {seconds[4]:.1f} s)",
        "3.6x",
        ratio >= 3.6,
    )
