"""The listening side of every service: framing, the greeting, and limits that keep it running."""

import asyncio
import hmac
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from envs.errors import EnvironmentFailure, ErrandsError, InputError
from envs.limits import MAX_MESSAGE_BYTES
from envs.remote import wire
from envs.remote.access import Endpoint

log = logging.getLogger("errands.remote")
Handler = Callable[[wire.Request], Awaitable[Any]]

_GREETING_BYTES = 4096
_HEARTBEAT_SECONDS = 1.0
_LINGER_SECONDS = 2.0
_REQUESTS: msgspec.json.Decoder[wire.Request] = msgspec.json.Decoder(wire.AnyRequest)
_IDS = msgspec.json.Decoder(msgspec.defstruct("Identified", [("id", wire.Id, None)]))


@dataclass
class Server:
    """Gives each connection that has greeted it a handler of its own, and answers its requests in turn."""

    endpoint: Endpoint
    new_handler: Callable[[], Handler]
    batched: bool = False
    heartbeats: bool = False
    """Say every second that a request is being worked on. Only for handlers that give up by themselves."""
    stall_seconds: float = 30.0
    """The time allowed for the greeting, for finishing a line that has begun, and for taking a reply."""
    most_connections: int = 512

    def __post_init__(self) -> None:
        self._connections: set[asyncio.Task[None]] = set()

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
        try:
            yield
        finally:
            server.close()
            self.hang_up()
            await asyncio.gather(*self._connections, return_exceptions=True)
            if address.port is None:
                Path(address.host).unlink(missing_ok=True)

    def hang_up(self) -> None:
        """Close every connection."""
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_Connection(self, reader, writer).run(len(self._connections)))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)


@dataclass
class _Connection:
    server: Server
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    handler: Handler | None = None

    async def run(self, others: int) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                await self._converse(others)
        finally:
            self.writer.transport.abort()

    async def _converse(self, others: int) -> None:
        try:
            if others >= self.server.most_connections:
                raise wire.Unavailable(f"the service already has {others} connections")
            async with asyncio.timeout(self.server.stall_seconds):
                while self.handler is None:
                    await self._answer(await self._line(_GREETING_BYTES))
            while True:
                await self._answer(await self._line(MAX_MESSAGE_BYTES))
        except TimeoutError:
            self._refuse(None, wire.Malformed(f"the connection stalled for {self.server.stall_seconds:g} s"))
        except wire.Denied:
            pass  # already refused, under the request's id
        except ErrandsError as error:
            self._refuse(None, error)
        except asyncio.IncompleteReadError:
            await self._drain()
        # Closing with input unread would reset the connection, and the refusal might be lost.
        if self.writer.can_write_eof():
            self.writer.write_eof()
        async with asyncio.timeout(_LINGER_SECONDS):
            while await self.reader.read(1 << 16):
                pass

    async def _line(self, limit: int) -> bytes:
        """A connection may be idle for any time, but a line that has begun must end soon."""
        line = bytearray(await self.reader.readexactly(1))
        async with asyncio.timeout(self.server.stall_seconds):
            while not line.endswith(b"\n"):
                try:
                    line += await self.reader.readuntil(b"\n")
                except asyncio.LimitOverrunError as overrun:
                    line += await self.reader.readexactly(overrun.consumed)
                if len(line) > limit:
                    raise wire.TooLarge(f"a line is longer than {limit:,} bytes")
        return bytes(line)

    async def _answer(self, line: bytes) -> None:
        if line.isspace():
            return
        try:
            request = wire.decode(line, _REQUESTS)
            self.writer.write(wire.encode({"id": request.id, "result": await self._handle(request)}))
        except ErrandsError as error:
            self._refuse(_id_of(line), error)
            if isinstance(error, wire.Denied):
                raise
        except Exception as error:
            log.exception("A request failed")
            self._refuse(_id_of(line), EnvironmentFailure(f"the service met {type(error).__name__}: {error}"))
        await self._drain()

    async def _handle(self, request: wire.Request) -> Any:
        if isinstance(request, wire.Hello):
            if request.version != wire.VERSION:
                raise wire.Denied(f"this service speaks version {wire.VERSION} of the protocol, not {request.version}")
            if not hmac.compare_digest(request.token.encode(), self.server.endpoint.token.encode()):
                raise wire.Denied("the token is wrong; both sides need the same token file")
            self.handler = self.server.new_handler()
            return wire.Welcome(wire.VERSION, self.server.batched)
        if self.handler is None:
            raise wire.Denied("the first request must be 'hello', with the token")
        if not self.server.heartbeats:
            return await self.handler(request)
        self._beat_later(request.id, asyncio.current_task())
        try:
            return await self.handler(request)
        finally:
            self._timer.cancel()

    def _beat_later(self, id: wire.Id, task: asyncio.Task[Any] | None) -> None:
        def beat() -> None:
            if task and self.writer.is_closing():
                task.cancel()  # nobody is waiting for the answer any more
            else:
                self.writer.write(wire.encode({"id": id, "working": True}))
                self._beat_later(id, task)

        self._timer = asyncio.get_running_loop().call_later(_HEARTBEAT_SECONDS, beat)

    def _refuse(self, id: wire.Id, error: ErrandsError) -> None:
        self.writer.write(wire.encode({"id": id, "error": wire.Refusal.of(error)}))

    async def _drain(self) -> None:
        if self.writer.transport.get_write_buffer_size():
            self.writer.transport.set_write_buffer_limits(0)
            async with asyncio.timeout(self.server.stall_seconds):
                await self.writer.drain()
        else:
            await asyncio.sleep(0)  # or a client that sends many lines at once would keep the others waiting


def _id_of(line: bytes) -> wire.Id:
    with suppress(wire.Malformed):
        return wire.decode(line, _IDS).id  # type: ignore[attr-defined]
    return None


def run_until_signalled(service: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C, SIGTERM or SIGHUP cancels the service, so that it cleans up."""

    async def main() -> None:
        task, loop = asyncio.create_task(service), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())
