"""Loading a pretrained T5, and rebuilding one from plain values without the Hub."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, AutoTokenizer, T5Config, T5ForConditionalGeneration

from datamodules.text.encoder import download_bars_only
from datamodules.text.quiet import first_line, quiet
from envs.errors import InputError

_SHAPE = (
    "vocab_size",
    "d_model",
    "d_kv",
    "d_ff",
    "num_layers",
    "num_decoder_layers",
    "num_heads",
    "relative_attention_num_buckets",
    "relative_attention_max_distance",
    "layer_norm_epsilon",
    "feed_forward_proj",
    "pad_token_id",
    "eos_token_id",
)
"""The only settings that a checkpoint passes to transformers. Some of the others can name code to download."""


def load_pretrained(model: str, dropout: float) -> tuple[Any, Tokenizer]:
    """The network and tokenizer in a folder or on the Hub. Once they are downloaded, the Hub is not asked again."""
    folder = Path(model).expanduser()
    with _explained(model), quiet(), download_bars_only():
        if folder.is_dir():
            return _load(str(folder), dropout, local_files_only=True)
        if folder.is_absolute() or model.startswith("."):
            raise FileNotFoundError("there is no such folder")
        try:
            return _load(model, dropout, local_files_only=True)
        except (OSError, ValueError):
            return _load(model, dropout, local_files_only=False)


def describe(network: Any, tokenizer: Tokenizer) -> dict[str, Any]:
    """What `rebuild` needs."""
    return {
        "shape": {name: getattr(network.config, name) for name in _SHAPE},
        "scaled": network.config.scale_decoder_outputs,
        "tied": network.lm_head.weight is network.shared.weight,
        "tokenizer": tokenizer.to_str(),
    }


def rebuild(description: Mapping[str, Any], dropout: float) -> tuple[Any, Tokenizer]:
    """A network like the one described, ready for its weights, and its tokenizer."""
    settings = {name: description["shape"][name] for name in _SHAPE}
    settings |= {"dropout_rate": dropout, "attn_implementation": "eager"}
    config = T5Config(**settings)
    config.scale_decoder_outputs = description["scaled"]
    network = T5ForConditionalGeneration(config)
    if not description["tied"]:  # A new T5 is always tied, and loading Flan's two matrices into one raises nothing.
        network.lm_head.weight = nn.Parameter(network.shared.weight.detach().clone())
    return network, Tokenizer.from_str(description["tokenizer"])


def _load(model: str, dropout: float, *, local_files_only: bool) -> tuple[Any, Tokenizer]:
    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(model, **options)
    if config.model_type != "t5":
        raise InputError(
            f"model.language_model must be an encoder-decoder of the T5 architecture, such as google/flan-t5-small. "
            f"'{model}' is a {config.model_type} model."
        )
    config.dropout_rate = dropout
    loaded: Any = T5ForConditionalGeneration.from_pretrained(
        model, config=config, dtype=torch.float32, attn_implementation="eager", output_loading_info=True, **options
    )
    network, report = loaded
    if report["missing_keys"]:
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    wrapper = AutoTokenizer.from_pretrained(model, **options)
    if len(wrapper) <= len(wrapper.all_special_ids) + 1:  # what transformers builds when the files are missing
        raise ValueError("it has no tokenizer")
    tokenizer = wrapper.backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return network.train(), tokenizer


@contextmanager
def _explained(model: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the Hub, its HTTP client, safetensors and each tokenizer have their own types
        raise InputError(
            f"Cannot load the language model '{model}': {first_line(error)}. model.language_model is a folder that "
            "holds a model, or a Hugging Face name, which needs the network on first use."
        ) from error
