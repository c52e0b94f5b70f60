import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from envs.cache import Detail, VerdictCache
from envs.errors import EnvironmentFailure, InputError
from envs.protocol import Verdict, World
from envs.remote import wire
from envs.remote.caching.store import Store, read_report
from tests.remote.toy import WORLD, Shelf, ask, puts

SEEN = Detail(False, True)


def known(store, names, world="w", detail=None):
    *prefix, last = puts(names)
    return store.look_up("rules", world, tuple(prefix), [last], detail)[0]


def add(store, names, verdict=None, world="w", detail=None):
    with store.writing():
        store.add("rules", world, puts(names), detail, verdict or Verdict())


@pytest.fixture
def store(services):
    return services.own(Store(services.store, 10**8))


def test_it_knows_exactly_what_the_cache_in_memory_knows(store):
    memory, shelf, chance, hits = VerdictCache(10**6), Shelf(), random.Random(0), 0
    for _ in range(1500):
        names, detail = chance.choices("abcd", k=chance.randint(1, 5)), chance.choice([None, SEEN])
        fingerprint, world, program = chance.choice(["old", "new"]), chance.choice("vw"), puts(names)
        query = (fingerprint, world, program[:-1], program[-1:], detail)
        truth = ask(shelf, names, observation=bool(detail))
        assert store.look_up(*query) == memory.look_up(*query) in ([None], [truth])
        hits += store.look_up(*query) == [truth]
        memory.store(*query, [truth])
        with store.writing():
            store.add(fingerprint, world, program, detail, truth)
    assert 300 < hits < 1400 and store.report().entries == memory.size


def test_the_first_value_is_kept_and_a_contradiction_adds_nothing(store):
    add(store, "ab")
    add(store, "ab", Verdict(1, "no", None, "a"), detail=SEEN)
    add(store, "c", Verdict(0, "no"))
    add(store, "c", Verdict(observation="c"), detail=SEEN)
    assert (known(store, "ab"), known(store, "c"), store.report().entries) == (Verdict(), Verdict(0, "no"), 3)


def test_a_write_that_fails_leaves_nothing_and_the_store_goes_on(store):
    with pytest.raises(EnvironmentFailure, match=r"cannot write .* disk is full"), store.writing():
        store.add("rules", "w", puts("a"), None, Verdict())
        raise sqlite3.OperationalError("the disk is full")
    add(store, "b")
    assert (known(store, "a"), known(store, "b")) == (None, Verdict())


def test_the_bound_holds_and_the_world_used_longest_ago_goes_first(services):
    with closing(Store(services.store, 300_000)) as store:
        for number in range(200):
            add(store, "a", Verdict(observation="x" * 5000), f"world {number}", SEEN)
            assert known(store, "a", "world 0") and store.report().bytes <= 300_000
        assert known(store, "a", "world 199") and not known(store, "a", "world 1") and store.counts.evicted
    assert services.store.stat().st_size < 330_000
    with closing(Store(services.store, 100_000)) as store:
        assert known(store, "a", "world 199")
    assert services.store.stat().st_size <= 100_000


def test_a_single_world_that_outgrows_the_bound_stays_a_true_tree(services):
    store, shelf, chance = services.own(Store(services.store, 120_000)), Shelf(), random.Random(0)
    programs = [chance.choices("abcdefghijklmnop", k=6) for _ in range(1500)]
    for names in programs:
        add(store, names, ask(shelf, names))
    kept = [names for names in programs if known(store, names)]
    assert programs[0] in kept and len(kept) < len(programs) and store.counts.evicted
    assert all(known(store, names) == ask(shelf, names) for names in kept)


def test_files_that_are_not_ours_to_open_are_refused_and_left_alone(store, tmp_path):
    text, foreign, newer = tmp_path / "text", tmp_path / "foreign", tmp_path / "newer"
    text.write_text("some notes\n" * 100)
    Store(newer, 10**6).close()
    for path, script in ((foreign, "CREATE TABLE people (name)"), (newer, "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    for path, message in ((text, "not a database"), (foreign, "some other program"), (newer, "has format 2")):
        before = path.read_bytes()
        for opener in (read_report, lambda path: Store(path, 10**6)):
            with pytest.raises(InputError, match=message):
                opener(path)
        assert path.read_bytes() == before
    with pytest.raises(InputError, match="Another cache is using"):
        Store(store.path, 10**6)


def test_a_store_of_format_1_still_answers(services):
    with closing(sqlite3.connect(services.store)) as database:
        database.executescript(Path(__file__).with_name("store-format-1.sql").read_text())
    assert read_report(services.store).counts.misses == 2
    learner = services.learner(services.cache(), patience=0)
    assert learner.info == Shelf().info
    assert ask(learner, "ab", observation=True) == Verdict(observation="ab")
    assert ask(learner, "aab") == Verdict(1, "a is already there")
    assert learner.inquire(wire.Validate(WORLD.value)) is None
    with pytest.raises(EnvironmentFailure, match="no environment in service"):
        ask(learner, "ab", World.of("another"))
