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
    return [line.strip() for line in split_lines(decode_text(content, source))]


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves characters such as U+2028 inside their line."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def unfenced(lines: list[str]) -> list[str]:
    """The lines with a Markdown code fence around them, as copied from a chat, made blank."""
    first = next((index for index, line in enumerate(lines) if line.strip()), None)
    if first is None or not lines[first].lstrip().startswith("```") or lines[first].count("`") > 3:
        return lines
    return ["" if index == first or line.strip() == "```" else line for index, line in enumerate(lines)]


def decode_json(text: str, source: object, shape: Any = Any) -> Any:
    """The JSON value in `text`, as the type `shape`."""
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error


def read_json(path: Path, shape: Any = Any) -> Any:
    return decode_json(decode_text(read_bytes(path), path), path, shape)
