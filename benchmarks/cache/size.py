"""Look-up time and memory as a store grows."""

import random
import statistics
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.cache.serving import serving
from benchmarks.cache.simulated import Simulated
from benchmarks.cache.speed import latencies
from benchmarks.rows import Row
from envs.commands import Command, Program
from envs.protocol import Verdict, World
from envs.remote.caching.store import Store

_LENGTH, _WORLDS = 10, 100
_FLAT = 1.25


def _task(number: int) -> tuple[World, Program]:
    """Made-up programs, no two with the same start, so that each has entries of its own."""
    program = tuple(Command("walk", (f"thing_{number}_{step}",)) for step in range(_LENGTH))
    return World.of({"scene": "apartment", "number": number % _WORLDS}), program


def _fill(path: Path, entries: int) -> None:
    with closing(Store(path, 10**10)) as store:
        store.serve(info := Simulated().info)
        with store.writing():
            for world, program in map(_task, range(store.report().entries // _LENGTH, entries // _LENGTH)):
                store.add(info.fingerprint, world.key, program, None, Verdict())


def size(folder: Path) -> Iterator[Row]:
    figures, path, chance = [], folder / "size", random.Random(0)
    for entries in (100_000, 1_000_000):
        _fill(path, entries)
        with serving(path) as cache:
            numbers = chance.sample(range(entries // _LENGTH), 10_000)  # none twice, so that each is read from SQLite
            median = statistics.median(latencies(cache.address, map(_task, numbers), 0, 60))
            figures.append((median, memory := cache.megabytes))
        text = f"median {median:.3f} ms, {memory:.0f} MB of memory, {path.stat().st_size / 1e6:.0f} MB on disk"
        yield Row(f"Random hits among {entries:,} entries", text)
    time, memory = (large / small for small, large in zip(*figures, strict=True))
    yield Row(
        "The larger against the smaller",
        f"time {time:.2f}x, memory {memory:.2f}x",
        f"{_FLAT}x",
        max(time, memory) <= _FLAT,
    )
