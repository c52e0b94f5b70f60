"""Joining the installed help's text to the shipped annotations."""

from functools import cache

from datamodules.help import extraction
from datamodules.help.annotations import Annotation, load_gold
from datamodules.help.document import Document
from datamodules.help.goals import cut_to_goal
from datamodules.help.splits import load_splits
from envs.desktop.view import GRAMMAR
from envs.desktop.worlds import named_world
from envs.errors import InputError, suggest

KINDS = ("steps", "high_level")
PACKAGE = "libreoffice-help-en-us"


def documents(split: str, kind: str = "steps") -> list[Document]:
    """The procedures of `train`, `val` or `test`: as written (`steps`), or derived from those (`high_level`).

    The derived set cuts each menu path down to its goal, and holds only the documents that this changes.
    """
    splits = load_splits()
    for what, name, valid in (("split", split, tuple(splits)), ("kind", kind, KINDS)):
        if name not in valid:
            raise InputError(f"The help corpus has no {what} '{name}'. {suggest(name, valid)}")
    chosen = [annotation for annotation in load_gold().documents if annotation.id in splits[split]]
    return [_document(one, kind == "high_level") for one in chosen if kind == "steps" or one.cuts]


def _document(annotation: Annotation, high_level: bool) -> Document:
    sentences, unnamed = list(_text(annotation.id, annotation.world, annotation.hash)), set(annotation.unnamed)
    for cut in reversed(annotation.cuts) if high_level else ():
        sentences[cut.sentence] = cut_to_goal(sentences[cut.sentence], cut)
        unnamed.update((cut.sentence, position) for position in cut.hides)
    gold = tuple(tuple(map(GRAMMAR.read, annotation.gold.get(index, ()))) for index in range(len(sentences)))
    return Document(
        id=annotation.id,
        page=annotation.page,
        world=named_world(annotation.world),
        sentences=tuple(sentences),
        gold=gold,
        unnamed=tuple(tuple((index, at) in unnamed for at in range(len(one))) for index, one in enumerate(gold)),
        natural_gap=bool(annotation.unnamed),
    )


@cache
def _text(identifier: str, world: str, digest: str) -> tuple[str, ...]:
    page, _, number = identifier.partition("#")
    path = extraction.HELP_ROOT / page
    remedy = f"The help corpus needs the Debian package {PACKAGE}, version {load_gold().libreoffice} (Debian 12)."
    try:
        found = extraction.procedures(path, world.partition(".")[0].upper())[int(number) :]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {remedy}") from error
    if not found or extraction.digest(found[0]) != digest:
        raise InputError(f"{path}: procedure {number} is not the text that was annotated. {remedy}")
    return found[0]
