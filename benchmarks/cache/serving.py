"""A cache started as a user starts it, and the work that the benchmarks give it."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from datamodules.corpus import open_corpus
from envs.commands import Program
from envs.errors import ErrandsError
from envs.household import Household
from envs.protocol import World
from envs.remote import wire
from envs.remote.access import Endpoint, read_token
from envs.remote.caching.stats import Counts, Report
from envs.remote.link import call_once


class Served(NamedTuple):
    address: str
    pid: int

    @property
    def counts(self) -> Counts:
        return call_once(Endpoint.to_call(self.address, read_token(None)), wire.Stats(), Report, 60).counts

    @property
    def megabytes(self) -> float:
        """Resident memory."""
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) * 1024 / 1e6


@contextmanager
def serving(store: Path, *options: object, **variables: str) -> Iterator[Served]:
    command = [sys.executable, "-m", "errands", "cache", "serve", "--port=0", f"--store={store}", *map(str, options)]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stderr=log, env=os.environ | variables) as process,
    ):
        try:
            while not (found := re.search(r"cache is listening on (\S+)\n", said := Path(log.name).read_text())):
                if process.poll() is not None:
                    raise ErrandsError(said)
                time.sleep(0.05)
            yield Served(found[1], process.pid)
        finally:
            process.terminate()


def expert_programs() -> list[tuple[World, Program]]:
    """The distinct ones of the starter corpus's training split."""
    corpus = open_corpus("starter")
    examples = corpus.examples("train", Household(corpus.root))
    return list(dict.fromkeys((one.world, one.program) for one in examples if one.world and one.program))
