"""The starter household as if it were a machine: no forks, one command at a time, and simulated waits."""

import os
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from envs.commands import Command, Program
from envs.household import Household
from envs.protocol import Capability, EnvironmentInfo, Verdict, World
from envs.stepping import SteppedEnvironment
from errands.cli.check import STARTER_ROOT

SPEC = f"{__file__}:Simulated"
RESET_SECONDS, COMMAND_SECONDS = 30.0, 1.0
"""The times that Branavan et al. (2010) give for their framework."""


class Simulated(SteppedEnvironment):
    """`SIMULATED_SCALE` multiplies the framework's times. The file `SIMULATED_LOG` gets an r or a c for each step."""

    def __init__(self) -> None:
        self._household = Household(STARTER_ROOT)
        self.grammar = self._household.info.grammar
        self._scale = float(os.environ.get("SIMULATED_SCALE", 0))
        self._log = Path(os.environ.get("SIMULATED_LOG", os.devnull)).open("ab", buffering=0)  # noqa: SIM115

    @cached_property
    def info(self) -> EnvironmentInfo:
        info = self._household.info
        capabilities = info.capabilities - {Capability.FORKS, Capability.REPAIRS}
        return replace(info, name="simulated", fingerprint=f"simulated {info.fingerprint}", capabilities=capabilities)

    def reset(self, world: Any) -> None:
        self._take(b"r", RESET_SECONDS)
        self._world = World.of(world)
        self._done: Program = ()

    def execute(self, command: Command) -> str | None:
        self._take(b"c", COMMAND_SECONDS)
        [verdict] = self._household.check(self._world, self._done, [command])
        self._done += (command,) if verdict.executable else ()
        return verdict.reason

    def changes(self) -> Any:
        return self._now().changes

    def observe(self) -> Any:
        return self._now().observation

    def opened(self, world: Any) -> Any:
        return self._household.open_world(World.of(world)).value

    def _now(self) -> Verdict:
        return self._household.check(self._world, self._done, [Command("")], changes=True, observation=True)[0]

    def _take(self, mark: bytes, seconds: float) -> None:
        self._log.write(mark)
        if self._scale:
            time.sleep(self._scale * seconds)
