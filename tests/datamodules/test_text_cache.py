import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from datamodules.text.cache import cached, file_digest
from envs.errors import InputError


def entry():
    return {"a": np.arange(3), "b": np.ones(2)}


def test_no_damage_to_an_entry_changes_the_result(cache):
    cached("key", entry)
    [path] = cache.rglob("*.npz")
    whole = path.read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in range(0, len(whole), 3))
    for damaged in (b"", whole[:-30], *flipped):
        path.write_bytes(damaged)
        assert {name: array.tolist() for name, array in cached("key", entry).items()} == {"a": [0, 1, 2], "b": [1, 1]}


def test_concurrent_callers_compute_once():
    calls = []

    def slowly():
        calls.append(None)
        time.sleep(0.1)
        return entry()

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached("key", slowly)["a"].tolist(), range(4)))
    assert results == [[0, 1, 2]] * 4
    assert len(calls) == 1


def test_an_unusable_cache_folder_is_explained(cache):
    cache.write_text("a file")
    with pytest.raises(InputError, match="ERRANDS_CACHE"):
        cached("key", entry)


def test_a_large_files_digest_follows_its_content(tmp_path):
    path = tmp_path / "large"
    digests = []
    for byte in (b"a", b"b", b"a"):
        time.sleep(0.02)  # past the file system's clock tick
        path.write_bytes(byte * 2**21)
        digests.append(file_digest(path))
    assert digests[0] == digests[2] != digests[1]
