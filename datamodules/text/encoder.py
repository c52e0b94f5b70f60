"""Static word vectors from a Hugging Face encoder: the mean-pooled encoding of each word alone."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.text.cache import file_digest
from datamodules.text.quiet import first_line
from envs.errors import InputError

_BATCH_TOKENS = 1024


class Encoder:
    """A model from a folder or the Hub. Once it has been downloaded, the Hub is not asked again."""

    def __init__(self, model: str) -> None:
        folder = Path(model).expanduser()
        if not folder.is_dir() and (folder.is_absolute() or model.startswith(".")):
            raise InputError(f"There is no encoder folder {folder}. text.model is a folder or a Hugging Face name.")
        self._model = str(folder) if folder.is_dir() else model
        self._revision = None if folder.is_dir() else self._hub_commit()
        if self._revision:
            self.fingerprint = f"encoder {model} {self._revision}"
        else:
            files = sorted(path for path in folder.iterdir() if path.is_file())
            self.fingerprint = f"encoder {[(path.name, file_digest(path)) for path in files]}"

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        import torch

        tokenizer, network = self._loaded
        limit = min(tokenizer.model_max_length, getattr(network.config, "max_position_embeddings", sys.maxsize))
        unknown = {tokenizer.unk_token_id, *tokenizer("")["input_ids"]}
        pieces = tokenizer(list(words))["input_ids"] if words else []
        rows_by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(pieces):
            if len(ids) <= limit and not unknown.issuperset(ids):
                rows_by_length.setdefault(len(ids), []).append(row)
        vectors = np.zeros((len(words), network.config.hidden_size), dtype=np.float32)
        with torch.inference_mode():
            for length, rows in rows_by_length.items():
                size = max(1, _BATCH_TOKENS // length)
                for start in range(0, len(rows), size):
                    batch = rows[start : start + size]
                    states = network(input_ids=torch.tensor([pieces[row] for row in batch])).last_hidden_state
                    vectors[batch] = states.mean(dim=1).numpy()
        return vectors

    def _hub_commit(self) -> str:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with self._explained():
            config = try_to_load_from_cache(self._model, "config.json")
            return Path(config if isinstance(config, str) else hf_hub_download(self._model, "config.json")).parent.name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        with self._explained(), _download_bars_only():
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


@contextmanager
def _download_bars_only() -> Iterator[None]:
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
