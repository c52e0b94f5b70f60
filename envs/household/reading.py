"""Reading a user's files, with every failure as one `InputError`."""

from pathlib import Path
from typing import Any

import msgspec

from envs.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def decode_text(content: bytes, source: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: not UTF-8 text; save the file as UTF-8") from error


def decode_lines(content: bytes, source: object) -> list[str]:
    """The lines as an editor numbers them, without their ends or outer spaces."""
    return [line.strip() for line in decode_text(content, source).replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def decode_json(text: str, source: object, shape: Any = Any) -> Any:
    """The JSON value in `text`, as the type `shape`."""
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error


def read_json(path: Path, shape: Any = Any) -> Any:
    return decode_json(decode_text(read_bytes(path), path), path, shape)
