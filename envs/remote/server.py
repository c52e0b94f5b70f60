"""The listening side of every service."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import uvloop

from envs.errors import InputError
from envs.remote.connection import Connection, Terms, log

_HEARTBEAT_SECONDS = 1.0


@dataclass
class Server(Terms):
    """Gives each connection that has greeted it a handler of its own, and answers its requests in turn."""

    def __post_init__(self) -> None:
        self._connections: dict[asyncio.Task[None], Connection] = {}

    @asynccontextmanager
    async def listening(self, what: str) -> AsyncIterator[None]:
        """Within the block, `endpoint` has the real port even if 0 was asked for."""
        address, tls = self.endpoint.address, self.endpoint.tls
        try:
            if address.port is None:
                server = await asyncio.start_unix_server(self._accept, address.host)
                Path(address.host).chmod(0o600)
            else:
                handshake = self.stall_seconds if tls else None
                server = await asyncio.start_server(self._accept, *address, ssl=tls, ssl_handshake_timeout=handshake)
                self.endpoint = replace(
                    self.endpoint, address=address._replace(port=server.sockets[0].getsockname()[1])
                )
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot listen on {address}: {getattr(error, 'strerror', None) or error}") from error
        log.info("%s is listening on %s", what, self.endpoint.address)
        beating = asyncio.create_task(self._keep_beating())
        try:
            yield
        finally:
            beating.cancel()
            server.close()
            self.hang_up()
            await asyncio.gather(beating, *self._connections, return_exceptions=True)
            if address.port is None:
                Path(address.host).unlink(missing_ok=True)

    def hang_up(self) -> None:
        """Close every connection."""
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(self, reader, writer)
        task = asyncio.create_task(connection.run(len(self._connections)))
        self._connections[task] = connection
        task.add_done_callback(self._connections.pop)

    async def _keep_beating(self) -> None:
        while self.heartbeats:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            for task, connection in self._connections.items():
                if not connection.beat():
                    task.cancel()


def run_until_signalled(service: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C, SIGTERM or SIGHUP cancels the service, so that it cleans up."""

    async def main() -> None:
        task, loop = asyncio.create_task(service), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(main())
