"""Reading procedures out of the installed LibreOffice help."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from envs.errors import InputError

if TYPE_CHECKING:
    from lxml.html import HtmlElement

HELP_ROOT = Path("/usr/share/libreoffice/help/en-US/text")

_ASIDES = frozenset({"note", "tip", "warning"})
_SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\.\.\.)(?:(?<=[.!?])\s+(?=[A-Za-z(])|(?<=[.!?][\")])\s+(?=[A-Z(]))"
    r'(?![^"]*\S"(?!\w))'  # but not inside a quotation
)


def procedures(page: Path, module: str) -> list[tuple[str, ...]]:
    """The sentences of each numbered list on a page, as a Linux user of `module` (such as WRITER) reads them.

    Notes, tips and tables are left out.
    """
    try:
        from lxml import html
    except ModuleNotFoundError as error:
        raise InputError("Reading the help needs lxml. In a copy of Errands, run: pip install '.[desktop]'") from error
    lists = html.fromstring(page.read_text(encoding="utf-8", errors="replace").strip() or "<p/>").iter("ol")
    return [sentences("\n".join(_paragraphs(steps, module))) for steps in lists]


def sentences(text: str) -> tuple[str, ...]:
    """Split an instruction as the corpus is split. A line break always ends a sentence."""
    lines = (" ".join(line.split()) for line in text.splitlines())
    return tuple(sentence for line in lines if line for sentence in _SENTENCE_END.split(line))


def digest(text: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(text).encode()).hexdigest()[:16]


def _paragraphs(element: "HtmlElement", module: str) -> Iterator[str]:
    if element.tag == "p":
        if text := " ".join(_text(element, module).split()):
            yield text
    elif element.tag != "table" and element.get("class") not in _ASIDES:
        for child in _shown(element, module):
            yield from _paragraphs(child, module)


def _text(element: "HtmlElement", module: str) -> str:
    inner = "".join(_text(child, module) + (child.tail or "") for child in _shown(element, module))
    return " " if element.tag == "br" else (element.text or "") + inner


def _shown(element: "HtmlElement", module: str) -> list["HtmlElement"]:
    """A switch holds one child for each system or module, and a script shows the one that applies."""
    if element.get("class") not in ("switch", "switchinline"):
        return [child for child in element if child.get("hidden") is None]
    cases = [child for child in element if child.get("class") in ("UNIX", module)]
    return (cases or [child for child in element if child.get("id", "").startswith("default")])[:1]
