"""The messages of docs/protocol.md: one JSON object on each line."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec

from envs.commands import UNREADABLE, Command, Program
from envs.errors import EnvironmentFailure, ErrandsError, InputError
from envs.limits import MAX_MESSAGE_BYTES
from envs.protocol import Verdict

VERSION = 1
NO_COMMAND = Command(UNREADABLE, ("",))
"""Fails in every environment, so checking it reaches the start of a world and goes no further."""

Id = int | Annotated[str, msgspec.Meta(max_length=200)] | None
_T = TypeVar("_T")


class Unavailable(EnvironmentFailure):
    """The other side cannot be reached or cannot work just now. Asking again later may succeed."""


class TooLarge(InputError):
    """A request or its reply is past a limit. A part of it may fit."""


class Denied(InputError):
    """The token or the protocol version is wrong."""


class Malformed(InputError):
    """A line is not a message of the protocol."""


class Request(msgspec.Struct, tag_field="op", kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    id: Id = None


class Hello(Request, tag="hello", forbid_unknown_fields=False):
    version: int
    token: str = ""


class Info(Request, tag="info"): ...


class Reset(Request, tag="reset"):
    world: Any


class Execute(Request, tag="execute"):
    command: Command


class Observe(Request, tag="observe"):
    changes: bool = False
    observation: bool = False


class Validate(Request, tag="validate"):
    world: Any


class OpenWorld(Request, tag="open_world"):
    world: Any


class Enablers(Request, tag="enablers"):
    world: Any
    program: Program
    index: int


class Check(Request, tag="check"):
    world: Any
    prefix: Program
    candidates: Program
    changes: bool = False
    observation: bool = False


class Batch(Request, tag="batch"):
    checks: list[Check]


class Join(Request, tag="join"):
    address: str


class Stats(Request, tag="stats"): ...


class Restore(Request, tag="restore"): ...


Inquiry = Validate | OpenWorld | Enablers
"""Requests about a world that run no command."""
AnyRequest = Hello | Info | Reset | Execute | Observe | Inquiry | Check | Batch | Join | Stats | Restore


class Welcome(msgspec.Struct):
    version: int
    batched: bool = False


class Executed(msgspec.Struct):
    reason: str | None


class Observed(msgspec.Struct, omit_defaults=True):
    changes: Any = None
    observation: Any = None


class Outcome(msgspec.Struct, omit_defaults=True):
    """A verdict with named fields."""

    fail_index: int | None
    reason: str | None = None
    changes: Any = None
    observation: Any = None

    def verdict(self) -> Verdict:
        return Verdict(self.fail_index, self.reason, self.changes, self.observation)


_Kind = Literal["denied", "malformed", "too_large", "input", "unavailable", "failure"]
_ERRORS: dict[_Kind, type[ErrandsError]] = {
    "denied": Denied,
    "malformed": Malformed,
    "too_large": TooLarge,
    "input": InputError,
    "unavailable": Unavailable,
    "failure": EnvironmentFailure,
}


class Refusal(msgspec.Struct):
    kind: _Kind
    message: str

    @classmethod
    def of(cls, error: ErrandsError) -> "Refusal":
        kinds = [kind for kind, type_ in _ERRORS.items() if isinstance(error, type_)]
        return cls(kinds[0] if kinds else "failure", str(error)[:2000].encode(errors="replace").decode())

    def error(self) -> ErrandsError:
        return _ERRORS[self.kind](self.message)


class Reply(msgspec.Struct):
    id: Id = None
    result: msgspec.Raw = msgspec.Raw()
    error: Refusal | None = None
    working: bool = False


def encode(message: Any) -> bytes:
    line = msgspec.json.encode(message) + b"\n"
    if len(line) > MAX_MESSAGE_BYTES:
        raise TooLarge(f"a message would take {len(line):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    return line


def decode(data: bytes | bytearray | msgspec.Raw, decoder: "msgspec.json.Decoder[_T]") -> _T:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Malformed(f"not a message of protocol version {VERSION}: {error}") from error
