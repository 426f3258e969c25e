"""Random strings, near copies of them, and the costs that reach each edit kernel."""

import pytest

KEYS = {("a", "b"): 0.25, ("b", "a"): 0.25, ("c", "中"): 3, ("中", "c"): 3}

COSTS = {
    "unit": {},
    "indel": {"weights": (1, 1, 2)},
    "(1, 2, 2)": {"weights": (1, 2, 2)},
    "(2, 1, 1)": {"weights": (2, 1, 1)},
    "(3, 1, 4)": {"weights": (3, 1, 4)},
    "halves": {"weights": (1, 1, 1.5)},
    "decimals": {"weights": (0.3, 0.3, 0.7)},
    "free substitution": {"weights": (1, 1, 0)},
    "transpose": {"transpose": True},
    "cheap transpose": {"weights": (2, 2, 3), "transpose": 0.5},
    "table": {"substitutions": KEYS},
    "one-way table": {"substitutions": {("a", "c"): 0.1}, "transpose": True},
    "normalized": {"normalize": True},
    "normalized weights": {"weights": (1, 2, 1.5), "substitutions": KEYS, "normalize": True},
}
each_cost = pytest.mark.parametrize("costs", COSTS.values(), ids=COSTS)


def is_symmetric(costs):
    insert, delete, _ = costs.get("weights", (1, 1, 1))
    table = costs.get("substitutions", {})
    return insert == delete and all(table.get(pair[::-1]) == cost for pair, cost in table.items())


def word(rng, length, alphabet="abc中"):
    return "".join(alphabet[letter] for letter in rng.integers(len(alphabet), size=length))


def mutated(rng, string, edits, alphabet="abc中"):
    """The string after some random insertions, deletions, substitutions and transpositions."""
    letters = list(string)
    for kind in rng.integers(4, size=edits):
        at = rng.integers(len(letters) + 1)
        if kind == 3:
            letters[at : at + 2] = letters[at : at + 2][::-1]
        else:
            letters[at : at + (kind > 0)] = word(rng, int(kind < 2), alphabet)
    return "".join(letters)


def families(rng, count, lengths, alphabet="abc中", edits=4):
    """Strings that come in groups of near copies, and some exact ones."""
    parents = [word(rng, rng.integers(*lengths), alphabet) for _ in range(count // 5 + 1)]
    picks = rng.integers(len(parents), size=count)
    return [mutated(rng, parents[pick], rng.integers(edits), alphabet) for pick in picks]
