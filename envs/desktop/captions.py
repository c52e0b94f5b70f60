"""Finding the label of a field that the application has not tied to one. A grid lists its cells in no useful order."""

from collections.abc import Mapping

from envs.desktop.atspi import Box

_LINE = 30
"""The height of a field with one line, in pixels."""
_GAP = 12
"""The most between a label and the field below it."""


def caption_of(field: Box, labels: Mapping[Box, str]) -> str:
    """The nearest label to the left of its first line, else one just above it, else the unit to its right."""
    beside = sorted(box for box in labels if 0 <= box.y + min(box.height, _LINE) // 2 - field.y < _LINE)
    left, right = [box for box in beside if box.x < field.x], [box for box in beside if box.x > field.x]
    above = [box for box in labels if 0 <= field.y - box.y - box.height <= _GAP and abs(box.x - field.x) <= _GAP]
    return next((labels[box] for box in (*reversed(left), *above, *right)), "")
