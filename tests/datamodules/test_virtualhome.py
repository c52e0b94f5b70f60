import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pooch
import pytest

from datamodules.corpus import download, open_corpus
from envs.commands import Command
from envs.errors import InputError
from envs.example import Example
from envs.household import Household
from envs.protocol import World

PROGRAMS = {
    "withoutconds/set/a.txt": "Wash\nWash the [red] hair.\n\n\n[Find] <shampoo> (2)\n",
    "initstate/set/a.json": '[{"dirty": ["hair", "1"]}]',
    "withoutconds/set/b.txt": "Put\nPut it away.\n\n\n[put] <cup> (1)\n",
    "initstate/set/b.json": "[]",
}
SCENES = {"example_graphs/TrimmedTestScene1_graph.json": "{}", "resources/properties_data.json": "{}"}


@pytest.fixture
def root(tmp_path):
    for name, text in ({f"programs/{name}": text for name, text in PROGRAMS.items()} | SCENES).items():
        (tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "root" / name).write_text(text)
    return tmp_path / "root"


def corpus_of(root, **splits):
    (root / "splits.json").write_text(json.dumps(splits))
    return open_corpus("virtualhome", root, root / "splits.json")


def test_a_task_is_read_without_opening_other_splits(root, environment):
    corpus = corpus_of(root, train=[["set/a", 3]], val=[["set/absent", 1]])
    assert corpus.splits == ("train", "val")
    world = World.of({"scene": 3, "preconditions": [{"dirty": ["hair", "1"]}]})
    assert corpus.examples("train", environment) == [
        Example("set/a", "Wash the [red] hair.", (Command("find", ("shampoo",), ("2",)),), world, "Wash")
    ]
    with pytest.raises(InputError, match=r"absent\.txt"):
        corpus.examples("val", environment)
    with pytest.raises(InputError, match="no 'test' split"):
        corpus.examples("test", environment)


def test_an_invalid_command_matters_only_if_programs_are_read(root, environment):
    corpus = corpus_of(root, train=[["set/a", 1], ["set/b", 1]])
    with pytest.raises(InputError, match=r"b\.txt:5: unknown action 'put'"):
        corpus.examples("train", environment)
    [example] = corpus.examples("train", environment, start=1, programs=False)
    assert (example.description, example.program) == ("Put it away.", None)


def test_a_bad_world_names_its_file(root, environment):
    with pytest.raises(InputError, match=r"a\.json.*no scene 99"):
        corpus_of(root, train=[["set/a", 99]]).examples("train", environment)


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ({}, "no splits"),
        ({"train": ["set/a"]}, "Expected `array`"),
        ({"valid": []}, "Did you mean 'val'"),
        ({"train": [["set/a", 1], ["set/a", 2]]}, "twice"),
        ({"train": [["set/a", 1]], "val": [["set/a", 2]]}, "both train and val"),
        ({"test": [["set/a", 1]], "train": [["set/a", 1]]}, "both train and test"),
        ({"train": [["../set/a", 1]]}, "not a task id"),
    ],
)
def test_a_bad_splits_file_is_refused(root, splits, message):
    with pytest.raises(InputError, match=rf"splits\.json: .*{message}"):
        corpus_of(root, **splits)


def test_the_real_corpus_has_the_pinned_hash_and_the_papers_sizes(virtualhome_root):
    assert download.content_hash(virtualhome_root) == download.CONTENT_HASH
    corpus = open_corpus("virtualhome", virtualhome_root, None)
    household = Household(corpus.root)
    sizes = {split: len(corpus.examples(split, household)) for split in corpus.splits}
    assert sizes == {"train": 697, "val": 185, "test": 500}


def publish(server, archive, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"virtualhome-{archive.commit}/{archive.source}{name}")
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "a.txt"
            else:
                member.size = len(text)
            tar.addfile(member, io.BytesIO((text or "").encode()))
    server.files[f"/{archive.commit}"] = buffer.getvalue()


@pytest.fixture
def mirror(server, root, monkeypatch):
    """Serves the files of `root` in place of the real archives, among others that must not be extracted."""
    unwanted = {"README.md": "x", "withoutconds/../../c.txt": "x", "withoutconds/set/link.txt": None}
    publish(server, download.ARCHIVES[0], PROGRAMS | unwanted)
    publish(server, download.ARCHIVES[1], SCENES)
    monkeypatch.setattr(download, "ARCHIVE_URL", server.url + "/{commit}")
    monkeypatch.setattr(download, "CONTENT_HASH", download.content_hash(root))
    return server


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder): path.read_text() for path in files}


def test_concurrent_callers_download_only_the_needed_files_once(mirror, root, cache):
    abandoned = cache / "virtualhome" / ".killed.partial"
    abandoned.mkdir(parents=True)
    with ThreadPoolExecutor(3) as pool:
        [found] = set(pool.map(lambda _: open_corpus("virtualhome", None, None).root, range(3)))
    assert files_in(found) == files_in(root)
    assert len(files_in(cache)) == len(files_in(root))
    assert len(mirror.requests) == 2
    assert not abandoned.exists()


@pytest.mark.parametrize("fault", ["missing", "cut short", "not an archive", "changed"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(mirror, cache, fault):
    last = download.ARCHIVES[1]
    match fault:
        case "missing":
            del mirror.files[f"/{last.commit}"]
        case "cut short":
            mirror.short_by = 50
        case "not an archive":
            mirror.files[f"/{last.commit}"] = b"<html>Please sign in</html>"
        case "changed":
            publish(mirror, last, SCENES | {"resources/properties_data.json": "[]"})
    with pytest.raises(InputError, match=r"data\.root=FOLDER"):
        open_corpus("virtualhome", None, None)
    assert not list(cache.glob("virtualhome/*/"))


def test_an_interrupted_download_leaves_nothing_and_says_what_to_do(mirror, cache, monkeypatch, capsys):
    fetch = pooch.HTTPDownloader.__call__

    def interrupt_the_second(*arguments):
        if mirror.requests:
            raise KeyboardInterrupt
        fetch(*arguments)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        open_corpus("virtualhome", None, None)
    assert "data.root=FOLDER" in capsys.readouterr().err
    assert not list(cache.glob("virtualhome/*/"))


def test_a_download_holds_all_that_the_household_reads(mirror, virtualhome_root, monkeypatch):
    real = [*virtualhome_root.glob("example_graphs/*"), *virtualhome_root.glob("resources/*")]
    files = {path.relative_to(virtualhome_root).as_posix(): path.read_text() for path in real}
    publish(mirror, download.ARCHIVES[1], files)
    monkeypatch.setattr(download, "content_hash", lambda root: download.CONTENT_HASH)
    assert Household(download.downloaded_root()).info == Household(virtualhome_root).info
