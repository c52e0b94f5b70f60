"""One blocking connection to a service."""

import secrets
import selectors
import socket
import ssl
from contextlib import closing, suppress
from functools import cache
from itertools import count
from time import monotonic
from typing import Any, NoReturn

import msgspec

from envs.errors import EnvironmentFailure
from envs.limits import MAX_MESSAGE_BYTES
from envs.remote import wire
from envs.remote.access import Endpoint

HANDSHAKE_SECONDS = 5.0
_decoder = cache(msgspec.json.Decoder)
_REPLIES = msgspec.json.Decoder(wire.Reply)


class Silent(wire.Unavailable):
    """Nothing arrived for `seconds`."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer for {seconds:g} s")
        self.seconds = seconds


class Link:
    """Sends a request and waits for its reply, for up to `timeout` seconds of silence. Any trouble closes it.

    Each opening numbers its requests under a new random name, and a reply with another id is dropped. So what a guest
    sent before a reset is never taken for an answer, even over a serial line that outlives the reset.
    """

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint, self.timeout = endpoint, timeout
        self.batched = False
        self.last_progress = 0.0
        """When the service last said that it was still working."""
        self._socket: socket.socket | None = None

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def dial(self) -> None:
        """Connect, without the greeting."""
        self.close()
        (host, port), tls = self.endpoint.address, self.endpoint.tls
        try:
            if port is None:
                self._socket = socket.socket(socket.AF_UNIX)
                self._socket.settimeout(HANDSHAKE_SECONDS)
                self._socket.connect(host)
            else:
                self._socket = socket.create_connection((host, port), HANDSHAKE_SECONDS)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if tls:
                self._socket = tls.wrap_socket(self._socket, server_hostname=host)
            self._lines = self._socket.makefile("rb", 1 << 16)
        except BaseException as error:
            self._give_up(error)
        name = secrets.token_hex(4)
        self._ids = (f"{name}-{number}" for number in count())

    def open(self) -> None:
        self.dial()
        connection = self._socket
        assert connection
        try:
            connection.sendall(b"\n")  # ends any half-written line that a serial port still holds
            welcome = self.call(wire.Hello(wire.VERSION, self.endpoint.token), wire.Welcome)
            if welcome.version != wire.VERSION:
                raise wire.Denied(f"{self.endpoint.address} speaks version {welcome.version}, not {wire.VERSION}")
            self.batched = welcome.batched
            connection.settimeout(self.timeout)
        except BaseException as error:
            self._give_up(error)

    def call(self, request: wire.Request, shape: Any = Any) -> Any:
        """The result, as a value of type `shape`. A refusal is raised as the error that it names."""
        request.id = next(self._ids)
        reply = self.exchange(wire.encode(request), request.id, greeting=isinstance(request, wire.Hello))
        if reply.error:
            denied = reply.error.kind == "denied"
            raise wire.Denied(f"{self.endpoint.address}: {reply.error.message}") if denied else reply.error.error()
        try:
            return wire.decode(reply.result, _decoder(shape))
        except wire.Malformed as error:
            op = request.__struct_config__.tag
            raise EnvironmentFailure(f"{self.endpoint.address} gave a result for '{op}' that is {error}") from error

    def exchange(self, line: bytes, expected: wire.Id, greeting: bool = False) -> wire.Reply:
        """Send a line and return the reply that has the expected id. Leftovers may precede the reply to a greeting."""
        if self._socket is None:
            raise wire.Unavailable("not connected")
        try:
            self._socket.sendall(line)
            return self._reply(expected, greeting)
        except BaseException as error:
            self._give_up(error)

    def _reply(self, expected: wire.Id, greeting: bool) -> wire.Reply:
        farewell = (
            "the connection closed at once; if it uses TLS, give a CA file" if greeting else "the connection closed"
        )
        while (answer := self._lines.readline(MAX_MESSAGE_BYTES)).endswith(b"\n"):
            try:
                reply = wire.decode(answer, _REPLIES)
            except wire.Malformed as error:
                if greeting or answer.isspace():
                    continue
                raise EnvironmentFailure(f"{self.endpoint.address} sent a line that is {error}") from error
            if reply.id != expected:
                farewell = reply.error.message if reply.error and reply.id is None else farewell
            elif reply.working:
                self.last_progress = monotonic()
            else:
                return reply
        if len(answer) == MAX_MESSAGE_BYTES:
            raise EnvironmentFailure(f"{self.endpoint.address} sent a line of over {MAX_MESSAGE_BYTES:,} bytes")
        raise wire.Unavailable(farewell)

    def hung_up(self) -> bool:
        """Whether the other side has gone, judged between requests and without sending anything."""
        if self._socket is None:
            return True
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            return bool(selector.select(0))

    def interrupt(self) -> None:
        """From another thread, make a call that is waiting fail."""
        if connection := self._socket:
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def close(self) -> None:
        connection, self._socket = self._socket, None
        if lines := vars(self).pop("_lines", None):
            lines.close()
        if connection:
            connection.close()

    def _give_up(self, error: BaseException) -> NoReturn:
        waited = self._socket and self._socket.gettimeout()
        self.close()
        if isinstance(error, ssl.SSLCertVerificationError):
            raise wire.Denied(f"{self.endpoint.address} is not trusted: {error.verify_message}") from error
        if isinstance(error, TimeoutError):
            raise Silent(waited or HANDSHAKE_SECONDS) from error
        if isinstance(error, OSError | UnicodeError):
            raise wire.Unavailable(getattr(error, "strerror", None) or str(error)) from error
        raise error


def call_once(endpoint: Endpoint, request: wire.Request, shape: Any = Any, timeout: float = HANDSHAKE_SECONDS) -> Any:
    """Make one request on a connection of its own."""
    with closing(Link(endpoint, timeout)) as link:
        try:
            link.open()
            return link.call(request, shape)
        except wire.Unavailable as error:
            raise wire.Unavailable(f"{endpoint.address}: {error}") from error
