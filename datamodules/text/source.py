"""The text sources, and the cached calls that turn text into arrays."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from datamodules.text.cache import Arrays, cached, pack, unpack
from datamodules.text.catalogue import CatalogueReader
from datamodules.text.encoder import Encoder
from datamodules.text.features import TextFeatures
from datamodules.text.models import Reader, WordVectors
from datamodules.text.quiet import quiet
from datamodules.text.spacy_model import SpacyModel
from datamodules.text.vector_file import VectorFile
from datamodules.text.words import clean, name_words
from envs.errors import InputError, suggest

_TAGGER = "en_core_web_md"


class _Models(NamedTuple):
    reader: Reader
    vectors: WordVectors

    @property
    def fingerprint(self) -> tuple[str, str]:
        return self.reader.fingerprint, self.vectors.fingerprint


class _Kind(NamedTuple):
    model: str
    threshold: float
    find: Callable[[str], _Models]


def _spacy(name: str) -> _Models:
    model = SpacyModel(name)
    return _Models(model, model)


_KINDS = {
    "encoder": _Kind(
        "sentence-transformers/all-MiniLM-L6-v2", 0.8, lambda name: _Models(CatalogueReader(), Encoder(name))
    ),
    "word2vec": _Kind("word2vec-google-news-300", 0.8, lambda name: _Models(SpacyModel(_TAGGER), VectorFile(name))),
    "spacy_md": _Kind(_TAGGER, 0.7, _spacy),
}


class TextSource:
    """Words, nouns and vectors from one of `encoder`, `word2vec` and `spacy_md`.

    A result depends only on the call's arguments and the model. The model loads when a result is not in the cache, and
    stays in memory for as long as the source does. With `store` off, descriptions never touch the disk.
    """

    def __init__(self, name: str, model: str | None = None, store: bool = True) -> None:
        if name not in _KINDS:
            raise InputError(f"There is no text source '{name}'. {suggest(name, _KINDS)}")
        self.name = name
        self.model = model or _KINDS[name].model
        self.default_threshold = _KINDS[name].threshold
        self._store = store
        self._models: _Models | None = None

    @property
    def fingerprint(self) -> str:
        """Differs whenever the features might."""
        with quiet():
            return " ".join(self._current_models().fingerprint)

    def describe(self, descriptions: Sequence[str], catalogue: Sequence[str]) -> TextFeatures:
        """The words and nouns of descriptions. Only `encoder` takes its nouns from `catalogue`."""
        with quiet():
            models = self._current_models()
            key = ["describe", models.fingerprint, list(descriptions), list(catalogue)]
            arrays = self._cached(key, lambda: _describe(models, descriptions, catalogue))
        names, nouns = unpack(arrays["nouns"])
        return TextFeatures(
            vectors=arrays["vectors"],
            tokens=[arrays["tokens"][start:stop] for start, stop in pairwise(arrays["offsets"].tolist())],
            nouns=[tuple(found) for found in nouns],
            noun_vectors=dict(zip(names, arrays["noun_vectors"], strict=True)),
        )

    def in_context(self, descriptions: Sequence[str], layers: int = 1) -> list[np.ndarray] | None:
        """float16 [words, layers * dim] for each description: its words in context. None but for an encoder."""
        with quiet():
            models = self._current_models()
            if not isinstance(encoder := models.vectors, Encoder):
                return None

            def compute() -> Arrays:
                readings = models.reader.read([clean(text) for text in descriptions], ())
                parts = encoder.in_context([reading.words or [""] for reading in readings], layers)
                return {"vectors": np.concatenate(parts), "ends": np.cumsum([len(part) for part in parts])}

            arrays = self._cached(["context", models.fingerprint, layers, list(descriptions)], compute)
        return np.split(arrays["vectors"], arrays["ends"][:-1])

    def embed(self, names: Sequence[str]) -> np.ndarray:
        """float32 [len(names), dim]: the mean of the known words of names like `kitchen_counter` or `SwitchOn`."""
        with quiet():
            vectors = self._current_models().vectors
            key = ["embed", vectors.fingerprint, list(names)]
            return cached(key, lambda: {"vectors": _embed(vectors, names)})["vectors"]

    def probe(self) -> list[float]:
        """A few numbers that tell this model's vectors from another's, under whatever name or path it is found."""
        return self.embed(["the", "walk", "open", "kitchen", "table", "water"])[:, :4].flatten().tolist()

    def unload(self) -> None:
        """Free the model's memory. It loads again if it is needed."""
        self._models = None

    def _cached(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        return cached(key, compute) if self._store else compute()

    def _current_models(self) -> _Models:
        """The models as they now are on disk, reusing the loaded ones if nothing has changed."""
        found = _KINDS[self.name].find(self.model)
        if self._models is None or self._models.fingerprint != found.fingerprint:
            self._models = found
        return self._models


def _describe(models: _Models, descriptions: Sequence[str], catalogue: Sequence[str]) -> Arrays:
    readings = models.reader.read([clean(text) for text in descriptions], catalogue)
    rows: dict[str, int] = {}
    # A description with no words gets one that no model knows.
    tokens = [[rows.setdefault(word, len(rows)) for word in reading.words or [""]] for reading in readings]
    nouns = [list(dict.fromkeys(reading.nouns)) for reading in readings]
    names = sorted({noun for found in nouns for noun in found})
    return {
        "vectors": models.vectors.lookup(list(rows)),
        "tokens": np.array([row for sentence in tokens for row in sentence], dtype=np.int64),
        "offsets": np.cumsum([0, *map(len, tokens)]),
        "nouns": pack([names, nouns]),
        "noun_vectors": _embed(models.vectors, names),
    }


def _embed(model: WordVectors, names: Sequence[str]) -> np.ndarray:
    rows: dict[str, int] = {}
    phrases = [[rows.setdefault(word, len(rows)) for word in name_words(name)] for name in names]
    vectors = model.lookup(list(rows))
    means = np.zeros((len(names), vectors.shape[1]), dtype=np.float32)
    for mean, phrase in zip(means, phrases, strict=True):
        if known := [row for row in phrase if vectors[row].any()]:
            mean[:] = vectors[known].mean(axis=0)
    return means
