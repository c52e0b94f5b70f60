"""Where a service is, and who may use it: addresses, the token and TLS."""

import ipaddress
import os
import secrets
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import platformdirs

from envs.errors import InputError

_SHORTEST_TOKEN = 16


class Address(NamedTuple):
    """A host and port, or with no port the path of a Unix socket."""

    host: str
    port: int | None

    @classmethod
    def parse(cls, text: str) -> "Address":
        if text.startswith("unix:") and text != "unix:":
            return cls(text.removeprefix("unix:"), None)
        host, _, port = text.rpartition(":")
        if not (host and port.isdecimal() and len(port) < 6 and int(port) < 65536):
            raise InputError(f"'{text[:200]}' is not an address: write HOST:PORT, such as 127.0.0.1:7000, or unix:PATH")
        return cls(host.strip("[]"), int(port))

    @property
    def local(self) -> bool:
        """Only this machine can reach it."""
        with suppress(ValueError):
            return self.port is None or self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        return False

    def __str__(self) -> str:
        if self.port is None:
            return f"unix:{self.host}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def default_token_file() -> Path:
    return Path(os.environ.get("ERRANDS_TOKEN_FILE") or platformdirs.user_config_path("errands") / "token")


def read_token(file: str | Path | None, *, create: bool = False) -> str:
    """The token in a file that only its owner can read. The default file is always generated if it is missing."""
    path = Path(file or default_token_file()).expanduser()
    try:
        if (create or not file) and not path.exists():
            _generate(path)
        token = path.read_text(encoding="ascii", errors="replace").strip()
        if os.name == "posix" and path.stat().st_mode & 0o077:
            raise InputError(f"Other users have access to the token in {path}. Run: chmod 600 {path}")
    except OSError as error:
        raise InputError(f"Cannot read the token file {path}: {error.strerror}") from error
    if len(token) < _SHORTEST_TOKEN:
        raise InputError(f"The token in {path} has under {_SHORTEST_TOKEN} characters. Delete it to get a new one.")
    return token


def _generate(path: Path) -> None:
    """Of several processes that start together, one wins and all read its whole token."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(secrets.token_hex(32), file=draft, flush=True)
        os.link(draft.name, path)


@dataclass(frozen=True)
class Endpoint:
    """All that it takes to call a service, or to be one."""

    address: Address
    token: str = field(repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def to_call(cls, address: str, token: str, ca_file: str | Path | None = None) -> "Endpoint":
        """The token never leaves this machine without TLS. With no `ca_file`, the system's authorities are trusted."""
        place = Address.parse(address)
        if place.port is None or (place.local and not ca_file):
            return cls(place, token)
        try:
            return cls(place, token, ssl.create_default_context(cafile=ca_file and Path(ca_file).expanduser()))
        except OSError as error:
            raise InputError(f"Cannot read certificates from {ca_file}: {error.strerror}") from error

    @classmethod
    def to_serve(
        cls, address: Address, token: str, cert_file: Path | None = None, key_file: Path | None = None
    ) -> "Endpoint":
        if cert_file is None:
            if key_file or not address.local:
                raise InputError(f"Listening on {address} needs TLS: give --cert-file and --key-file.")
            return cls(address, token)
        if address.port is None:
            raise InputError("A Unix socket takes no TLS: leave out --cert-file.")
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(cert_file, key_file, password="")
        except OSError as error:
            raise InputError(f"Cannot use the certificate {cert_file} and its key: {error.strerror}") from error
        return cls(address, token, context)
