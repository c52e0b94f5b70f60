"""Saving the virtual screen."""

import struct
from pathlib import Path

from PIL import Image

from envs.errors import InputError

_HEADER = struct.Struct(">20I")
_COLOUR_BYTES = 12


def save_screenshot(framebuffer: Path, path: Path) -> None:
    """Convert Xvfb's frame buffer, which is an X window dump with 32 bits to a pixel, to a PNG file."""
    dump = framebuffer.read_bytes()
    header = _HEADER.unpack_from(dump)
    length, width, height, stride, colours = (header[index] for index in (0, 4, 5, 12, 19))
    image = Image.frombytes("RGB", (width, height), dump[length + colours * _COLOUR_BYTES :], "raw", "BGRX", stride)
    try:
        image.save(path, "PNG")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
