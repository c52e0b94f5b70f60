"""Checkpoint files: written whole or not at all, and read as tensors and plain values only."""

import io
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.io import CheckpointIO

from datamodules.storage import atomic_path
from envs.errors import ErrandsError, InputError

FORMAT = 1


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise InputError(f"There is no checkpoint {path}.") from None
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise InputError(f"{path} is damaged, or holds more than tensors and plain values.") from error
    version = checkpoint.get("errands_format") if isinstance(checkpoint, dict) else None
    if version != FORMAT:
        raise InputError(f"{path} has checkpoint format {version}, and this Errands reads {FORMAT}.")
    return checkpoint


def require_finite(weights: Iterable[torch.Tensor]) -> None:
    if not all(tensor.isfinite().all() for tensor in weights):
        raise ErrandsError("The model's weights are no longer finite. Try a lower learning rate.")


class AtomicCheckpoints(CheckpointIO):
    """Lightning's own writer stages a file in the system's temporary folder, and a move from there is not atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        require_finite(checkpoint["state_dict"].values())
        # Writing through a buffer makes a full disk an OSError, where torch's file writer would raise RuntimeError.
        buffer = io.BytesIO()
        torch.save({**checkpoint, "errands_format": FORMAT}, buffer)
        with atomic_path(Path(path)) as temporary:
            temporary.write_bytes(buffer.getbuffer())

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        return read_checkpoint(Path(path))

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)
