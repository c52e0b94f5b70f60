"""Line charts as SVG images, in colours that read on a light page and on a dark one."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from errands.report.history import Curve

_COLOURS = ("#3b82f6", "#e8730c", "#16a37f", "#c355d6", "#e5484d", "#b59a00", "#12a5c4", "#8d7b68", "#7c6cf0")
_INK = "#7c8491"
_MOST_MARKERS = 30


class Line(NamedTuple):
    curve: Curve
    colour: str
    ringed: int | None = None
    """The epoch whose point stands out."""


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def chart(lines: Sequence[Line], shaded_from: int | None = None, width: float = 3.6) -> str:
    """A `data:` address. Names stay out of the image, so that the page alone has to escape them."""
    figure = Figure(figsize=(width, 2.1))
    axes = figure.add_axes((0.5 / width, 0.19, 1 - 0.58 / width, 0.77))
    for line in lines:
        marker = "o" if len(line.curve) <= _MOST_MARKERS else ""
        axes.plot(*zip(*line.curve, strict=True), color=line.colour, linewidth=1.6, marker=marker, markersize=2.5)
        for point in line.curve:
            if point[0] == line.ringed:
                axes.plot(*point, color=line.colour, marker="o", markersize=8, fillstyle="none", clip_on=False)
    if shaded_from is not None and any(line.curve[-1][0] >= shaded_from for line in lines):
        first, last = axes.get_xlim()
        axes.axvspan(shaded_from - 0.5, last, color=_INK, alpha=0.1, linewidth=0)
        axes.set_xlim(first, last)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set_xlabel("epoch", color=_INK, fontsize=9, labelpad=2)
    axes.tick_params(length=0, labelcolor=_INK, labelsize=9)
    axes.grid(axis="y", color=_INK, alpha=0.25, linewidth=0.6)
    axes.set_frame_on(False)
    image = io.BytesIO()
    with rc_context({"svg.hashsalt": "errands"}):  # with no date either, the same runs give the same page
        figure.savefig(image, format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
