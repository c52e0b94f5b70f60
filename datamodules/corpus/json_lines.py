"""A folder of `train.jsonl`, `val.jsonl` and `test.jsonl`, such as the starter corpus."""

from pathlib import Path

from datamodules.corpus.protocol import ALL, SPLITS, Corpus
from datamodules.corpus.rows import Row, read_rows
from datamodules.corpus.scenery import STARTER
from envs.errors import InputError


class JsonLinesCorpus(Corpus):
    """A folder with no `resources` of its own uses the starter apartment."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or STARTER
        self._rows: dict[str, list[Row]] = {}
        self.splits = tuple(split for split in SPLITS if (self._folder / f"{split}.jsonl").exists())
        if not self.splits:
            raise InputError(
                f"{self._folder} has no train.jsonl, val.jsonl or test.jsonl. For VirtualHome, use data=virtualhome, "
                "and for other files, data=files data.train=PATH."
            )

    @property
    def root(self) -> Path:
        return self._folder if (self._folder / "resources").is_dir() else STARTER

    def rows(self, split: str, part: slice = ALL) -> list[Row]:
        if split not in self.splits:
            raise InputError(f"There is no '{split}' split in {self._folder}, only {', '.join(self.splits)}")
        if split not in self._rows:
            self._rows[split] = read_rows(self._folder / f"{split}.jsonl", split)
        return self._rows[split][part]
