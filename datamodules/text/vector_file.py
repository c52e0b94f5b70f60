"""Word vectors in word2vec's text or binary format, from a file or from gensim-data."""

import codecs
import os
import re
import sys
import zlib
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from datamodules.text.cache import file_digest
from datamodules.text.quiet import first_line
from envs.errors import InputError

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class VectorFile:
    """Looks a word up in lower case, then capitalised, then in capitals."""

    def __init__(self, model: str) -> None:
        self._path = Path(model).expanduser()
        if not self._path.is_file():
            if self._path.exists() or not re.fullmatch(r"[\w-]+", model):
                raise InputError(f"There is no vector file {self._path}. text.model is a file or a gensim-data name.")
            self._path = _from_gensim_data(model)
        self.fingerprint = f"vectors {file_digest(self._path)}"

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        table = self._table
        vectors = np.zeros((len(words), table.vector_size), dtype=np.float32)
        for row, word in enumerate(words):
            if known := next((form for form in (word, word.capitalize(), word.upper()) if form in table), None):
                vectors[row] = table[known]
                if not np.isfinite(vectors[row]).all():
                    raise InputError(
                        f"{self._path}: the vector of '{known}' holds a value that is not a finite number."
                    )
        return vectors

    @cached_property
    def _table(self) -> "KeyedVectors":
        from gensim import utils
        from gensim.models import KeyedVectors

        try:
            with utils.open(self._path, "rb") as file:
                sample = file.read(4096).removeprefix(codecs.BOM_UTF8)
            has_header = re.match(rb"\d+ \d+ *\r?\n", sample) is not None
            table = KeyedVectors.load_word2vec_format(
                self._path, binary=has_header and not _is_text(sample), no_header=not has_header, encoding="utf-8-sig"
            )
            if not table.vectors.size:
                raise ValueError("it holds no vectors")
        except (EOFError, MemoryError, OSError, TypeError, ValueError, zlib.error) as error:
            raise InputError(f"Cannot read {self._path} as word2vec text or binary: {first_line(error)}.") from error
        return table


def _is_text(sample: bytes) -> bool:
    """Packed floats soon hold a zero byte or something that is not UTF-8."""
    return not re.search("[\0\ufffd]", codecs.getincrementaldecoder("utf-8")("replace").decode(sample))


def _from_gensim_data(name: str) -> Path:
    """The file that gensim downloads for a name. gensim always goes online, so it is asked only once."""
    folder = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser()
    path = folder / name / f"{name}.gz"
    if path.is_file():
        return path
    from gensim import downloader

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{name}.lock"), redirect_stdout(sys.stderr):
            # Without return_path, gensim would run a loader script that it has downloaded.
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises plain Exception
        raise InputError(
            f"'{name}' is not a file, and gensim-data could not supply it: {first_line(error)}. "
            "Check the name and the network, or give a vector file as text.model."
        ) from error
