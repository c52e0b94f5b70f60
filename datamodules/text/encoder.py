"""Static word vectors from a Hugging Face encoder: the mean-pooled encoding of each word alone."""

import copy
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.text.cache import file_digest
from datamodules.text.quiet import first_line
from envs.errors import InputError

_BATCH_TOKENS = 1024
_PADDED_TOKENS = 64
_WINDOW_TOKENS = 512
_REMEMBERED_WORDS = 50_000


class Encoder:
    """A model from a folder or the Hub. Once it has been downloaded, the Hub is not asked again."""

    def __init__(self, model: str) -> None:
        folder = Path(model).expanduser()
        if not folder.is_dir() and (folder.is_absolute() or model.startswith(".")):
            raise InputError(f"There is no encoder folder {folder}. text.model is a folder or a Hugging Face name.")
        self._model = str(folder) if folder.is_dir() else model
        self._remembered: dict[str, np.ndarray] = {}
        self._revision = None if folder.is_dir() else self._hub_commit()
        if self._revision:
            self.fingerprint = f"encoder {model} {self._revision}"
        else:
            files = sorted(path for path in folder.iterdir() if path.is_file())
            self.fingerprint = f"encoder {[(path.name, file_digest(path)) for path in files]}"

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        if len(self._remembered) > _REMEMBERED_WORDS:
            self._remembered.clear()
        new = [word for word in words if word not in self._remembered]
        vectors = self._encode_alone(new)
        self._remembered.update(zip(new, vectors, strict=True))
        return np.stack([self._remembered[word] for word in words]) if words else vectors

    def _encode_alone(self, words: Sequence[str]) -> np.ndarray:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        tokenizer, network = self._loaded
        unknown = {tokenizer.unk_token_id, *tokenizer("")["input_ids"]}
        pieces = tokenizer(list(words))["input_ids"] if words else []
        known = {row: ids for row, ids in enumerate(pieces) if len(ids) <= self._limit and not unknown.issuperset(ids)}
        vectors = np.zeros((len(words), network.config.hidden_size), dtype=np.float32)
        with torch.inference_mode():
            # A pass over a few words costs about as much as a pass over one, so those of a new sentence share one.
            few = len(known) * max(map(len, known.values()), default=0) <= _PADDED_TOKENS
            for batch in [list(known)] if known and few else _batches(known):
                rows = [torch.tensor(pieces[row]) for row in batch]
                ids, mask = (pad_sequence(part, batch_first=True) for part in (rows, list(map(torch.ones_like, rows))))
                states = network(input_ids=ids, attention_mask=mask).last_hidden_state
                vectors[batch] = ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).numpy()
        return vectors

    def in_context(self, sentences: Sequence[Sequence[str]], layers: int = 1) -> list[np.ndarray]:
        """For each sentence, float16 [words, layers * dim]: the sum of the encodings of each word's pieces.

        The layers are evenly spaced, and end with the last. A sentence that is too long for the model is encoded in
        consecutive windows.
        """
        import torch

        tokenizer, network = self._loaded[0], self._single_precision
        sums = [torch.zeros(len(words), layers * network.config.hidden_size) for words in sentences]
        windows = tokenizer(
            [list(words) for words in sentences],
            is_split_into_words=True,
            truncation=True,
            max_length=min(self._limit, _WINDOW_TOKENS),
            return_overflowing_tokens=True,
        )
        with torch.inference_mode():
            for batch in _batches(dict(enumerate(windows["input_ids"]))):
                ids = torch.tensor([windows["input_ids"][row] for row in batch])
                _, *lower, _ = (outputs := network(input_ids=ids, output_hidden_states=True)).hidden_states
                stack = [*lower, outputs.last_hidden_state]
                states = torch.cat([stack[(len(stack) * part - 1) // layers] for part in range(1, layers + 1)], 2)
                for row, pieces in zip(batch, states, strict=True):
                    words = torch.tensor([-1 if word is None else word for word in windows.word_ids(row)])
                    sums[windows["overflow_to_sample_mapping"][row]].index_add_(
                        0, words[words >= 0], pieces[words >= 0]
                    )
        return [total.half().numpy() for total in sums]

    @property
    def _limit(self) -> int:
        tokenizer, network = self._loaded
        return min(tokenizer.model_max_length, getattr(network.config, "max_position_embeddings", sys.maxsize))

    @cached_property
    def _single_precision(self) -> Any:
        return copy.deepcopy(self._loaded[1]).float()

    def _hub_commit(self) -> str:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with self._explained():
            config = try_to_load_from_cache(self._model, "config.json")
            return Path(config if isinstance(config, str) else hf_hub_download(self._model, "config.json")).parent.name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        with self._explained(), download_bars_only():
            try:
                return self._load(local_files_only=True)
            except (OSError, ValueError):
                if self._revision is None:
                    raise
                return self._load(local_files_only=False)

    def _load(self, *, local_files_only: bool) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModel, AutoTokenizer

        options: dict[str, Any] = {
            "revision": self._revision or "main",
            "local_files_only": local_files_only,
            "trust_remote_code": False,
        }
        # Layers that the checkpoint lacks draw random numbers, and a cold cache must not change what a run draws next.
        with torch.random.fork_rng(devices=[]):
            network, report = AutoModel.from_pretrained(self._model, output_loading_info=True, **options)
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(("pooler.", "decoder."))):
            raise ValueError(f"it has no weights for {missing[0]}")
        tokenizer = AutoTokenizer.from_pretrained(self._model, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when the files are missing
            raise ValueError("it has no tokenizer")
        # In float64, the batch and the number of threads change only digits that rounding to float32 removes.
        return tokenizer, (network.get_encoder() if network.config.is_encoder_decoder else network).double()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the Hub, its HTTP client, safetensors and each tokenizer have their own types
            raise InputError(
                f"Cannot load the encoder '{self._model}': {first_line(error)}. text.model is a folder that holds a "
                "model, or a Hugging Face name, which needs the network on first use."
            ) from error


def _batches(pieces: Mapping[int, Sequence[int]]) -> Iterator[list[int]]:
    """Rows in batches of one length, which need no padding."""
    rows_by_length: dict[int, list[int]] = {}
    for row, ids in pieces.items():
        rows_by_length.setdefault(len(ids), []).append(row)
    for length, rows in rows_by_length.items():
        size = max(1, _BATCH_TOKENS // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


@contextmanager
def download_bars_only() -> Iterator[None]:
    """Hide transformers' "Loading weights" bar. Its switch also sets the Hub's bars, so those are put back."""
    from huggingface_hub import utils as hub
    from transformers.utils import logging

    set_hub_bars = hub.disable_progress_bars if hub.are_progress_bars_disabled() else hub.enable_progress_bars
    was_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    set_hub_bars()
    try:
        yield
    finally:
        if was_enabled:
            logging.enable_progress_bar()
            set_hub_bars()
