"""Look-up time and memory as a store grows."""

import random
import statistics
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.cache.serving import serving
from benchmarks.cache.simulated import Simulated
from benchmarks.cache.speed import latencies
from benchmarks.rows import Row
from envs.commands import Command, Program
from envs.protocol import Verdict, World
from envs.remote.caching.store import Store

_LENGTH, _WORLDS = 10, 100
_SIZES = (100_000, 1_000_000)
_ROUNDS = 100
_FLAT = 1.25


def _task(number: int) -> tuple[World, Program]:
    """Made-up programs, no two with the same start, so that each has entries of its own."""
    program = tuple(Command("walk", (f"thing_{number}_{step}",)) for step in range(_LENGTH))
    return World.of({"scene": "apartment", "number": number % _WORLDS}), program


def _fill(path: Path, entries: int) -> None:
    with closing(Store(path, 10**10)) as store:
        store.serve(info := Simulated().info)
        with store.writing():
            for world, program in map(_task, range(entries // _LENGTH)):
                store.add(info.fingerprint, world.key, program, None, Verdict())


def size(folder: Path) -> Iterator[Row]:
    """The two caches take turns, so that a change in the machine's load falls on both."""
    paths, chance = [folder / f"size-{entries}" for entries in _SIZES], random.Random(0)
    for path, entries in zip(paths, _SIZES, strict=True):
        _fill(path, entries)
    # No program is asked twice, so each is read from SQLite.
    asked = [list(map(_task, chance.sample(range(entries // _LENGTH), _SIZES[0] // _LENGTH))) for entries in _SIZES]
    times: list[list[float]] = [[] for _ in _SIZES]
    with ExitStack() as running:
        caches = [running.enter_context(serving(path)) for path in paths]
        for turn in range(_ROUNDS):
            for cache, tasks, taken in zip(caches, asked, times, strict=True):
                taken += latencies(cache.address, iter(tasks[turn::_ROUNDS]), 0, 60)
        figures = [(statistics.median(taken), cache.megabytes) for cache, taken in zip(caches, times, strict=True)]
    for entries, path, (median, memory) in zip(_SIZES, paths, figures, strict=True):
        text = f"median {median:.3f} ms, {memory:.0f} MB of memory, {path.stat().st_size / 1e6:.0f} MB on disk"
        yield Row(f"Random hits among {entries:,} entries", text)
    time, memory = (large / small for small, large in zip(*figures, strict=True))
    yield Row(
        "The larger against the smaller",
        f"time {time:.2f}x, memory {memory:.2f}x",
        f"{_FLAT}x",
        max(time, memory) <= _FLAT,
    )
