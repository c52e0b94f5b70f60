"""What a text source says about descriptions, and which objects their nouns stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datamodules.text.words import joined


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """The words and nouns of some descriptions."""

    vectors: np.ndarray
    """float32 [distinct words, dim], not normalised. A word that the model does not know has zeros."""
    tokens: list[np.ndarray]
    """For each description, the rows of `vectors` for its words, as int64. Never empty."""
    nouns: list[tuple[str, ...]]
    """For each description, its distinct nouns in order of appearance."""
    noun_vectors: dict[str, np.ndarray]
    """float32 [dim] for every noun."""


def similar_objects(
    features: TextFeatures, objects: Sequence[str], object_vectors: np.ndarray, threshold: float
) -> list[dict[str, frozenset[str]]]:
    """For each description, each noun and the objects that have its name or a cosine with it above `threshold`.

    `object_vectors` is [len(objects), dim]. A zero vector is similar to nothing.
    """
    if not features.noun_vectors:
        return [{} for _ in features.nouns]
    noun_vectors = np.stack(list(features.noun_vectors.values()))
    similar = _directions(noun_vectors) @ _directions(object_vectors).T > threshold
    named: dict[str, list[str]] = {}
    for name in objects:
        named.setdefault(joined(name), []).append(name)
    matches = {
        noun: frozenset([*(objects[column] for column in np.flatnonzero(row).tolist()), *named.get(joined(noun), ())])
        for noun, row in zip(features.noun_vectors, similar, strict=True)
    }
    return [{noun: matches[noun] for noun in nouns} for nouns in features.nouns]


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors. A zero vector becomes NaN, which is above no threshold."""
    precise = vectors.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return precise / np.linalg.norm(precise, axis=1, keepdims=True)
