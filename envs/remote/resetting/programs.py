"""The drivers that run a program. No shell reads their arguments."""

import asyncio
import os
import shutil
import signal
import tempfile
from asyncio.subprocess import DEVNULL, Process
from collections.abc import Sequence
from contextlib import suppress

from envs.errors import InputError
from envs.remote.wire import Unavailable

_GRACE_SECONDS = 2.0
_QUOTED_BYTES = 500


class _Program:
    def __init__(self, arguments: Sequence[str]) -> None:
        if not shutil.which(arguments[0]):
            raise InputError(f"There is no program '{arguments[0]}' to run.")
        self.arguments = arguments
        self._process: Process | None = None

    async def close(self) -> None:
        """End it and all that it started, gently at first."""
        if process := self._process:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, signal.SIGTERM)
                await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            self._process = None

    async def _start(self, output: int | None = None) -> Process:
        self._process = await asyncio.create_subprocess_exec(
            *self.arguments, stdin=DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        return self._process


class RestartProcess(_Program):
    """Keeps an agent running as a child, and starts a new one for each restore."""

    async def restore(self) -> None:
        await self.close()
        await self._start()


class RunCommand(_Program):
    """Runs a program to its end, such as a hypervisor's own tool. What a successful run started is left running."""

    async def restore(self) -> None:
        # A pipe would stay open for as long as a machine that the program started.
        with tempfile.TemporaryFile() as output:
            try:
                status = await (await self._start(output.fileno())).wait()
                if status == 0:
                    self._process = None
                    return
            finally:
                await self.close()
            output.seek(max(0, output.seek(0, os.SEEK_END) - _QUOTED_BYTES))
            said = output.read(_QUOTED_BYTES).decode(errors="replace").strip()
        raise Unavailable(f"{self.arguments[0]} exited with status {status}: {said}")
