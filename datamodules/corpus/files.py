"""A user's own files, one file or folder for each split."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from configs.schema import DataConfig
from datamodules.corpus.protocol import ALL, SPLITS, Corpus
from datamodules.corpus.rows import Row, read_rows
from datamodules.corpus.scenery import Scenery
from datamodules.corpus.splitting import hold_out
from datamodules.corpus.text_files import program_files, programs_folder
from envs.errors import InputError


class FilesCorpus(Corpus):
    """`train` has the rows with programs first. `scored` names the splits whose objects the simulator must know."""

    def __init__(self, data: DataConfig, scored: Sequence[str]) -> None:
        self._data = data
        self._paths = {split: Path(path).expanduser() for split in SPLITS if (path := getattr(data, split))}
        if not self._paths:
            raise InputError("data=files needs a file or folder, as in: data=files data.train=my.csv")
        self.splits = tuple(split for split in SPLITS if split in self._paths or (split == "val" and data.train))
        self._scored = [split for split in self.splits if split in scored and split != "train"]
        self._rows: dict[str, list[Row]] = {}

    @cached_property
    def root(self) -> Path:
        if self._data.root:
            return Path(self._data.root).expanduser()
        held_out = [row for split in self._scored for row in self.rows(split)]
        if "train" in self.splits:
            size = self._data.train_size if isinstance(self._data.train_size, int) else None
            self.scenery = Scenery(self.rows("train", slice(size)), held_out)
        else:
            self.scenery = Scenery(held_out, [])
        return self.scenery.folder()

    @property
    def unlabelled(self) -> int:
        return sum(not row.program for row in self.rows("train"))

    def rows(self, split: str, part: slice = ALL) -> list[Row]:
        if split not in self.splits:
            raise InputError(f"There is no '{split}' split. Give data.{split}=PATH, or choose split={self.splits[-1]}.")
        if split not in self._rows:
            self._read(split if split in self._paths else "train")
        return self._rows[split][part]

    def notes(self) -> list[str]:
        notes = []
        if "train" in self.splits and "val" not in self._paths:
            notes.append(
                f"val is {self.size('val'):,} of the {self.size('train') + self.size('val'):,} rows of "
                f"{self._paths['train'].name}, drawn with data.split_seed={self._data.split_seed}."
            )
        for split, path in self._paths.items():
            if split in self._rows and path.is_dir():
                folder = programs_folder(path)
                if folder != path:
                    notes.append(f"Of {path}, the programs in {folder.relative_to(path)} are read.")
                if others := program_files(folder)[1]:
                    notes.append(
                        f"Not read, as their names do not end in .txt: {len(others):,}, such as {others[0]!r}."
                    )
        return notes + (self.scenery.notes() if self.scenery else [])

    def _read(self, split: str) -> None:
        path = self._paths[split]
        rows = read_rows(path, split, self._data.scene)
        if not rows:
            raise InputError(f"{path} has no examples.")
        if not any(row.description for row in rows) or not any(row.program for row in rows):
            lacking = "program" if any(row.description for row in rows) else "description"
            raise InputError(
                f"{rows[0].place}: neither this example nor any other has a {lacking}. "
                f"In a table or JSON, its column must be named '{lacking}'."
            )
        if split == "train":
            rows.sort(key=lambda row: not row.program)
        if split == "train" and "val" not in self._paths:
            rows, held = hold_out(rows, self._data.val_share, self._data.split_seed)
            if not held:
                raise InputError(
                    f"{path} has too few different descriptions with programs to hold one out. "
                    "Add more, or give data.val=PATH."
                )
            self._rows["val"] = held
        self._rows[split] = rows
