"""Each component against values worked out by hand, or by a plain reference."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envs.commands import Command
from envs.example import Example
from envs.household.grammar import GRAMMAR
from envs.protocol import Verdict
from rewards import similarity
from rewards.components import COMPONENTS
from rewards.protocol import Attempts

NOUNS = {"fridge": frozenset({"fridge", "freezer"}), "milk": frozenset({"milk"}), "morning": frozenset()}


def program(*lines):
    return tuple(map(GRAMMAR.read, lines))


EXPERT = program("[Walk] <kitchen>", "[Open] <fridge>", "[Grab] <milk> (2)", "[Close] <fridge>", "[Walk] <kitchen>")


DONE = Verdict(changes={"added": ["character HOLDS milk"]})


def value(name, predicted, nouns=NOUNS, verdict=None):
    attempts = Attempts([predicted], [Example("a", "", EXPERT)], [nouns], [verdict or Verdict()], [DONE])
    (score,) = COMPONENTS[name].score(attempts)
    return score


def test_recall_from_description_counts_nouns_and_both_arguments():
    assert value("recall_description", program("[Open] <freezer>", "[Close] <fridge>")) == pytest.approx(1 / 3)
    assert value("recall_description", program("[PutIn] <milk> <freezer>")) == pytest.approx(2 / 3)
    assert value("recall_description", EXPERT, nouns={}) == 0


def test_irrelevance_counts_each_command_once_and_spares_those_with_no_object():
    predicted = program("[Walk] <sofa>", "[StandUp]", "[PutIn] <milk> <oven>", "[PutIn] <cat> <oven>", "[Grab] <milk>")
    assert value("irrelevance", predicted) == pytest.approx(-3 / 5)


def test_repetition_counts_pairs_seen_before():
    a, b, c = program("[Open] <fridge>", "[Close] <fridge>", "[Sleep]")
    assert value("repetition", (a, b, c, a)) == 0
    assert value("repetition", (a, b, a, b, a)) == pytest.approx(-2 / 5)
    assert value("repetition", (c, c, c, c)) == pytest.approx(-2 / 4)


def test_comparisons_with_the_expert_ignore_instance_numbers():
    predicted = program("[Grab] <milk>", "[Open] <fridge>", "[Close] <fridge>")
    assert value("lcs", predicted) == pytest.approx(2 / 5)
    assert value("recall_program", predicted) == pytest.approx(3 / 4)
    assert value("lcs", similarity.bare(EXPERT) * 2) == pytest.approx(1 / 2)


def test_executability_follows_the_verdict():
    assert value("executability", EXPERT) == 1
    assert value("executability", EXPERT, verdict=Verdict(0, "the fridge is closed")) == 0


def test_the_empty_program_earns_only_executability():
    assert {name: value(name, ()) for name in COMPONENTS} == dict.fromkeys(COMPONENTS, 0) | {"executability": 1}


programs = st.lists(st.builds(Command, st.sampled_from("abc"), st.tuples(st.sampled_from("xy"))), max_size=8).map(tuple)


@given(programs, programs)
def test_lcs_and_edit_distance_match_their_recursive_definitions(first, second):
    @cache
    def common(a, b):
        if not (a and b):
            return 0
        return common(a[1:], b[1:]) + 1 if a[0] == b[0] else max(common(a[1:], b), common(a, b[1:]))

    @cache
    def edits(a, b):
        if not (a and b):
            return len(a) + len(b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    longer = max(len(first), len(second))
    assert similarity.lcs(first, second) == pytest.approx(common(first, second) / longer if longer else 1)
    assert similarity.edit_distance(first, second) == pytest.approx(edits(first, second) / longer if longer else 0)


def test_items_with_equal_hashes_stay_different():
    assert hash((-1,)) == hash((-2,))
    assert similarity.lcs([(-1,)], [(-2,)]) == 0
