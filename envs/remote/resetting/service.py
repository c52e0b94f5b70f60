"""The service that answers `restore`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from envs.errors import InputError
from envs.remote import wire
from envs.remote.access import Endpoint
from envs.remote.connection import log
from envs.remote.server import Server


class Driver(Protocol):
    async def restore(self) -> None:
        """Raise `Unavailable` or `OSError` if it did not work."""

    async def close(self) -> None: ...


@asynccontextmanager
async def resetting(driver: Driver, endpoint: Endpoint, timeout: float) -> AsyncIterator[Server]:
    """Serve within the block. A request has no arguments, so a caller has no say in what runs."""
    one_at_a_time = asyncio.Lock()

    async def restore(request: wire.Request) -> None:
        if not isinstance(request, wire.Restore):
            raise InputError("this is a reset service, which answers only 'restore'")
        try:
            async with one_at_a_time, asyncio.timeout(timeout):
                await driver.restore()
        except (wire.Unavailable, OSError) as error:
            problem = f"it took over {timeout:g} s" if isinstance(error, TimeoutError) else error
            log.warning("The restore failed: %s", problem)
            raise wire.Unavailable(f"the restore failed: {problem}") from error

    server = Server(endpoint, lambda: restore, heartbeats=True)
    try:
        async with server.listening("The reset service"):
            yield server
    finally:
        await driver.close()


async def serve_resets(driver: Driver, endpoint: Endpoint, timeout: float) -> None:
    """Until cancelled."""
    async with resetting(driver, endpoint, timeout):
        await asyncio.Future()
