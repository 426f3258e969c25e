"""Every call of the catalogue on very many patterns, with too little memory at every depth."""

import pickle
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from patternkit import distance, spatial
from patternkit._native import list_metrics
from tests.support.answers import assert_alike, noting, parts
from tests.support.catalogue import CATALOGUE, Entry, alone, answer, patterns_for
from tests.support.limits import listening, memory_cap
from tests.support.samples import NUMERIC, sample

#: A cap for work that is not under test. The machine is spared what a call may want.
ROOMY_MB = 1000
FEW = 12
BOOLEAN = {"jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
WIDENED = {"vectors", "series", "strings", "dna"}


def searched(call, X, y):
    return call(X).query(X, 3)


def in_bits(use):
    return lambda call, X, y: use(call, X > 5, y)


#: An entry, and whether its data is "many" short patterns, or a few "long" ones.
CASES = {
    f"{entry.name}-{layout}": (entry, layout)
    for entry in [
        *CATALOGUE,
        *(
            Entry(
                public,
                kind.replace("tables", "vectors"),
                in_bits(use) if name in BOOLEAN else use,
                metric=name,
            ).named(name)
            for kind, (name, *_) in list_metrics()
            for public, use in [(distance.pdist, alone), (spatial.build_index, searched)]
        ),
    ]
    for layout in (["many", "long"] if entry.data in WIDENED else ["many"])
}


@cache
def crowd(kind, layout, count):
    """Like `sample`, but quickly made, and with few patterns alike."""
    if kind in ("text", "signal", "labels"):
        rows, width = 16 * count if kind == "text" else count, 1
    else:
        rows, width = (count, 4) if layout == "many" else (FEW, count // 3)
    if kind in ("strings", "dna"):
        letters, step = sample("text", 4 * width * rows)[0], 4 * width
        return [letters[at : at + step] for at in range(0, len(letters), step)], np.arange(rows) % 3
    X, y = sample(kind, rows, width)
    if kind in NUMERIC:
        X += np.random.default_rng(0).random((rows, 1) if kind == "boxes" else X.shape)
    return X, y


def refusals(X):
    """Some calls take no long patterns, or need more rows than features."""
    return [ValueError] if len(X) == FEW else []


def changes(entry, index, X):
    items, named = patterns_for(index, X)
    ids = np.arange(len(X))
    return {
        "insert": partial(index.insert, *items, **named),
        "update": partial(index.update, ids, *items, **named),
        "delete": partial(index.delete, ids),
    }


def steps(entry, X, y, build_seconds):
    """Each thing that can be done with an entry: its name, the object if any, and the call.

    An object that cannot be made in `build_seconds` is asked no questions.
    """
    yield "make", None, partial(entry.make, X, y)
    # A model is fitted to a few patterns, and then meets all.
    made, size = None, len(X) if entry.has("query") else 300
    if entry.questions:
        with listening(build_seconds), memory_cap(ROOMY_MB), suppress(MemoryError, *refusals(X)):
            made = entry.make(X[:size], y[:size])
    if made is None:
        return
    with TemporaryDirectory() as folder:
        calls = {name: partial(answer, made, name, X) for name in entry.questions}
        if entry.has("save"):
            made.save(path := Path(folder, "index"))
            calls["save"], calls["load"] = partial(made.save, path), partial(entry.kind.load, path)
            calls["pickle"] = lambda: pickle.loads(pickle.dumps(made))
        if entry.has("insert"):
            calls |= changes(entry, made, X)
        for name, call in calls.items():
            yield name, made, call


def state(entry, made, X):
    """Which items an index holds, and what it says of one pattern."""
    if made is None or not entry.has("insert"):
        return {}
    # Even one query of long patterns would take minutes.
    return parts([made.ids, [] if len(X) == FEW else answer(made, "query", X[:1], max_distance=0)])


def squeeze(entry, X, y, caps_mb, seconds, build_seconds):
    """Raise the cap on each step until it ends or runs out of time. A refusal changes nothing."""
    for name, made, call in steps(entry, X, y, build_seconds):
        before = state(entry, made, X)
        for cap in caps_mb:
            with noting(f"{name} with {cap:.1f} MB to spare"):
                with suppress(MemoryError):
                    with listening(seconds), memory_cap(cap), suppress(*refusals(X)):
                        call()
                    break
                assert_alike(state(entry, made, X), before)
