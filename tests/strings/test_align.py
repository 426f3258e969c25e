"""An alignment turns one string into the other, at the cost of their distance."""

import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.strings import Alignment, align, levenshtein
from tests.oracles import bulk, strings
from tests.support.processes import run_python
from tests.support.words import COSTS, mutated, word

RAW_COSTS = {label: costs for label, costs in COSTS.items() if "normalize" not in costs}
each_cost = pytest.mark.parametrize("costs", RAW_COSTS.values(), ids=RAW_COSTS)


def assert_is_cheapest(a, b, costs, distance):
    alignment = align(a, b, **costs)
    insert, delete, substitute = costs.get("weights", (1, 1, 1))
    rebuilt, used, total = "", 0, 0
    for operation, i, j in alignment.edits:
        rebuilt += a[used:i]
        assert len(rebuilt) == j
        added, taken, cost = {
            "insert": (b[j : j + 1], 0, insert),
            "delete": ("", 1, delete),
            "substitute": (
                b[j : j + 1],
                1,
                costs.get("substitutions", {}).get((a[i : i + 1], b[j : j + 1]), substitute),
            ),
            "transpose": (
                a[i : i + 2][::-1],
                2,
                substitute if costs.get("transpose") is True else costs.get("transpose"),
            ),
        }[operation]
        rebuilt, used, total = rebuilt + added, i + taken, total + cost
    assert rebuilt + a[used:] == b
    assert total == pytest.approx(distance)
    assert alignment.distance == distance
    runs = re.findall(r"(\d+)(\D)", alignment.cigar)
    assert sum(int(count) for count, letter in runs if letter in "=XI") == len(a)
    assert sum(int(count) for count, letter in runs if letter in "=XD") == len(b)


@each_cost
@given(a=st.text("abc中", max_size=60), b=st.text("abc中", max_size=60))
def test_a_script_is_a_cheapest_one(costs, a, b):
    assert_is_cheapest(a, b, costs, strings.levenshtein(a, b, **costs))


@each_cost
@pytest.mark.parametrize(("length", "edits"), [(300, 5), (1500, 200), (2100, 3000)])
def test_a_long_script_is_a_cheapest_one(simd_level, rng, costs, length, edits):
    a = word(rng, length)
    b = mutated(rng, a[length // 7 :], edits)
    assert_is_cheapest(a, b, costs, levenshtein(a, b, **costs))
    assert_is_cheapest(b, a, costs, levenshtein(b, a, **costs))


@pytest.mark.parametrize(("cut", "edits"), [(0, 40), (0, 700), (900, 100), (2500, 2000)])
def test_the_band_of_a_long_pair_loses_no_path(simd_level, rng, cut, edits):
    a = word(rng, 6000, "ACGT")
    b = mutated(rng, a[cut:] + word(rng, cut // 2, "ACGT"), edits, "ACGT")
    distance = int(bulk.levenshtein_matrix([a], [b])[0, 0])
    assert_is_cheapest(a, b, {}, distance)
    assert levenshtein(b, a, max_distance=distance) == distance
    assert levenshtein(b, a, max_distance=distance - 1) is None


def test_a_million_bases_are_aligned_without_their_table(rng):
    a = word(rng, 1_000_000, "ACGT")
    b = a[:300_000] + "N" + a[300_001:700_000] + a[700_003:]
    assert_is_cheapest(a, b, {}, 4)


def test_an_alignment_is_an_ordinary_tuple_of_its_own_strings():
    alignment = align("ab", "b")
    assert type(alignment) is Alignment
    assert {alignment, pickle.loads(pickle.dumps(alignment))} == {("ab", "b", 1, "D=")}
    assert align(bytearray(b"ab"), b"b") == (b"ab", b"b", 1, "D=")
    assert align([1, 2], [2]) == ((1, 2), (2,), 1, "D=")


def test_the_first_alignment_ignores_a_stand_in_for_its_class():
    script = """
        from unittest import mock
        from patternkit import strings

        with mock.patch.object(strings, "Alignment", type("StandIn", (), {})):
            alignment = strings.align("kitten", "sitting")
        print(int(type(alignment) is strings.Alignment))
    """
    assert run_python(script)


def test_an_alignment_prints_in_columns():
    assert str(align("form中", "from", transpose=True)) == "form中\n|xx|\nfrom-"
    assert str(align(["the", "cat"], ["a", "cat"])) == "the cat\n.   |\na   cat"
    assert str(align(b"a\n\x1b", b"a")) == "a\\n\\x1b\n|\na- -"
    assert max(map(len, str(align("a" * 500, "b" * 500)).splitlines())) == 80
    assert (str(align("", "")), align("", "").cigar) == ("", "")
