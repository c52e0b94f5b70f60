"""Scoring a followed document against its gold commands."""

from collections.abc import Mapping, Sequence
from typing import Any

from datamodules.help.document import Document
from envs.desktop.view import GRAMMAR
from envs.example import Example
from envs.protocol import Verdict
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.following.episode import Episode
from lightning_modules.metrics import record, score
from rewards.similarity import lcs_pairs

SELECTION = "overall_document_accuracy"
_SHARES = [
    *((group, unit) for group in ("", "high_level_") for unit in ("action", "sentence", "document")),
    ("high_level_", "unnamed_action"),
    *(("natural_gap_", unit) for unit in ("unnamed_action", "document")),
    ("overall_", "document"),
]
ACCURACIES = tuple(f"{group}{unit}{figure}" for group, unit in _SHARES for figure in ("_accuracy", "s"))


def document_record(document: Document, high_level: bool, episode: Episode) -> dict[str, Any]:
    """A line of `predictions.jsonl`. `counts` has how many of each unit are right, and out of how many."""
    pairs = list(zip(episode.commands, document.gold, strict=True))
    common = [{index for _, index in lcs_pairs(made, gold)} for made, gold in pairs]
    unnamed = [
        index in found
        for found, flags in zip(common, document.unnamed, strict=True)
        for index, flag in enumerate(flags)
        if flag
    ]
    sentences = [made == gold for made, gold in pairs if made or gold]
    counts = {
        "action": [sum(map(len, common)), sum(max(map(len, pair)) for pair in pairs)],
        "unnamed_action": [sum(unnamed), len(unnamed)],
        "sentence": [sum(sentences), len(sentences)],
        "document": [int(all(sentences)), 1],
    }
    program = tuple(step.command for step in episode.steps)
    prediction = Prediction(program, Ending.LIMIT if episode.cut_short else Ending.END)
    verdict = Verdict(len(program) - 1, episode.reason) if episode.reason else Verdict()
    name = f"{document.id} (high level)" if high_level else document.id
    example = Example(
        name, " ".join(document.sentences), document.program, activity="high level" if high_level else "steps"
    )
    groups = [
        "overall_",
        "high_level_" if high_level else "",
        *["natural_gap_"] * (document.natural_gap and not high_level),
    ]
    scores = score(prediction, verdict, document.program, None, None)
    extra = {"document_accuracy": float(all(sentences)), "groups": groups, "counts": counts}
    return record(example, prediction, verdict, GRAMMAR) | scores | extra


def accuracies(records: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Each accuracy beside the count that it is a share of."""
    figures = {}
    for group, unit in _SHARES:
        counts = [row["counts"][unit] for row in records if group in row["groups"]]
        if total := sum(count for _, count in counts):
            figures[f"{group}{unit}_accuracy"] = sum(right for right, _ in counts) / total
            figures[f"{group}{unit}s"] = total
    return figures
