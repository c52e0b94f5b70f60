import os

import pytest

from datamodules.storage import atomic_path, cache_dir


def test_cache_dir_follows_the_environment(cache, monkeypatch):
    assert cache_dir() == cache
    monkeypatch.delenv("ERRANDS_CACHE")
    assert "errands" in cache_dir().parts


def test_a_file_appears_only_when_complete_and_with_normal_permissions(tmp_path):
    path = tmp_path / "new" / "a.txt"
    before = os.umask(0o027)
    try:
        with atomic_path(path) as temporary:
            temporary.write_text("done")
            assert not path.exists()
    finally:
        os.umask(before)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "done"
    assert path.stat().st_mode & 0o777 == 0o640


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("ne")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
