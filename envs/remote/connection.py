"""One connection to a service: framing, the greeting, and the limits that keep the service running."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from envs.errors import EnvironmentFailure, ErrandsError
from envs.limits import MAX_MESSAGE_BYTES
from envs.remote import wire
from envs.remote.access import Endpoint

log = logging.getLogger("errands.remote")
Handler = Callable[[wire.Request], Awaitable[Any]]

_GREETING_BYTES = 4096
_CHUNK_BYTES = 1 << 16
_LINGER_SECONDS = 2.0
_REQUESTS: msgspec.json.Decoder[wire.Request] = msgspec.json.Decoder(wire.AnyRequest)
_IDS = msgspec.json.Decoder(msgspec.defstruct("Identified", [("id", wire.Id, None)]))


@dataclass
class Terms:
    """How a service treats its connections."""

    endpoint: Endpoint
    new_handler: Callable[[], Handler]
    batched: bool = False
    heartbeats: bool = False
    """Say every second that a request is being worked on. Only for handlers that give up by themselves."""
    stall_seconds: float = 30.0
    """The time allowed for the greeting, for finishing a line that has begun, and for taking a reply."""
    most_connections: int = 512


@dataclass
class Connection:
    terms: Terms
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    handler: Handler | None = None
    unread: bytearray = field(default_factory=bytearray)
    working_on: wire.Request | None = None
    beaten: wire.Request | None = None

    async def run(self, others: int) -> None:
        try:
            with suppress(OSError, EOFError):
                await self._converse(others)
        finally:
            self.writer.transport.abort()

    async def _converse(self, others: int) -> None:
        try:
            if others >= self.terms.most_connections:
                raise wire.Unavailable(f"the service already has {others} connections")
            async with asyncio.timeout(self.terms.stall_seconds):
                while self.handler is None:
                    await self._answer(await self._line(_GREETING_BYTES))
            while True:
                await self._answer(await self._line(MAX_MESSAGE_BYTES))
        except TimeoutError:
            self._refuse(None, wire.Malformed(f"the connection stalled for {self.terms.stall_seconds:g} s"))
        except wire.Denied:
            pass  # already refused, under the request's id
        except ErrandsError as error:
            self._refuse(None, error)
        # Closing with input unread would reset the connection, and the refusal might be lost.
        if not self.writer.is_closing() and self.writer.can_write_eof():
            self.writer.write_eof()
        async with asyncio.timeout(_LINGER_SECONDS):
            while await self.reader.read(_CHUNK_BYTES):
                pass

    async def _line(self, limit: int) -> bytearray:
        """A connection may be idle for any time, but a line that has begun must end soon."""
        unread = self.unread
        if unread:
            await asyncio.sleep(0)  # or a client that sends many lines at once would keep the others waiting
        else:
            await self._receive()
        if (end := unread.find(b"\n")) < 0:
            async with asyncio.timeout(self.terms.stall_seconds):
                while end < 0 and (searched := len(unread)) < limit:
                    await self._receive()
                    end = unread.find(b"\n", searched)
        if not 0 <= end < limit:
            raise wire.TooLarge(f"a line is longer than {limit:,} bytes")
        line = unread[: end + 1]
        del unread[: end + 1]
        return line

    async def _receive(self) -> None:
        if not (data := await self.reader.read(_CHUNK_BYTES)):
            raise EOFError
        self.unread += data

    async def _answer(self, line: bytearray) -> None:
        if line.isspace():
            return
        try:
            request = wire.decode(line, _REQUESTS)
            self._send({"id": request.id, "result": await self._handle(request)})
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
            if not hmac.compare_digest(request.token.encode(), self.terms.endpoint.token.encode()):
                raise wire.Denied("the token is wrong; both sides need the same token file")
            self.handler = self.terms.new_handler()
            return wire.Welcome(wire.VERSION, self.terms.batched)
        if self.handler is None:
            raise wire.Denied("the first request must be 'hello', with the token")
        self.working_on = request
        try:
            return await self.handler(request)
        finally:
            self.working_on = None

    def beat(self) -> bool:
        """Mention a request that was already open at the last beat. False if nobody waits for it any more."""
        request = self.working_on
        if request and request is self.beaten:
            if self.writer.is_closing():
                return False
            self._send({"id": request.id, "working": True})
        self.beaten = request
        return True

    def _send(self, reply: dict[str, Any]) -> None:
        if not self.writer.is_closing():
            self.writer.write(wire.encode(reply))

    def _refuse(self, id: wire.Id, error: ErrandsError) -> None:
        self._send({"id": id, "error": wire.Refusal.of(error)})

    async def _drain(self) -> None:
        if not self.writer.is_closing() and self.writer.transport.get_write_buffer_size():
            self.writer.transport.set_write_buffer_limits(0)
            async with asyncio.timeout(self.terms.stall_seconds):
                await self.writer.drain()


def _id_of(line: bytearray) -> wire.Id:
    with suppress(wire.Malformed):
        return wire.decode(line, _IDS).id  # type: ignore[attr-defined]
    return None
