"""The string metrics beyond Levenshtein's: against oracles and peers, through every interface."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz import distance as peer
from rapidfuzz import fuzz
from sklearn.feature_extraction.text import TfidfVectorizer

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex, similarity
from tests.oracles import records
from tests.support.words import families

METRICS = ["jaro", "jaro_winkler", "token_set", "partial", "damerau", "hamming", "tfidf"]
each_metric = pytest.mark.parametrize("metric", METRICS)
texts = st.lists(st.text("ab c\tš中\ud800", max_size=14), min_size=1, max_size=7)


def oracle_matrix(metric, A, B, rows=None, **params):
    measure = records.tfidf(rows or A + B) if metric == "tfidf" else getattr(records, metric)
    return np.array([[measure(a, b, **params) for b in B] for a in A])


@each_metric
@given(texts, texts)
def test_matrices_and_single_calls_equal_the_oracle(metric, A, B):
    assert_allclose(cdist(A, B, metric), oracle_matrix(metric, A, B), atol=1e-12)
    above = np.triu_indices(len(A), 1)
    assert_allclose(pdist(A, metric), oracle_matrix(metric, A, A, A)[above], atol=1e-12)
    assert_allclose(
        paired(A, A[::-1], metric), oracle_matrix(metric, A, A[::-1]).diagonal(), atol=1e-12
    )
    params = {"normalize": True} if metric in ("damerau", "hamming") else {}
    expected = 1 - oracle_matrix(metric, A[:1], B[:1], **params).item()
    assert similarity(A[0], B[0], metric=metric) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("metric", "measure"),
    [
        ("jaro", peer.Jaro.distance),
        ("jaro_winkler", peer.JaroWinkler.distance),
        ("damerau", peer.DamerauLevenshtein.distance),
        ("hamming", peer.Hamming.distance),
        ("token_set", lambda a, b: 1 - fuzz.token_set_ratio(a, b) / 100),
    ],
)
def test_values_are_those_of_rapidfuzz(rng, simd_level, metric, measure):
    spans = [(0, 17), (14, 34), (30, 66), (62, 130), (250, 262)]
    A = [
        text
        for span in spans
        for text in families(rng, 70 if span[1] < 200 else 3, span, "abcd 中")
    ]
    expected = [[measure(a, b) for b in A] for a in A[::14]]
    assert_allclose(cdist(A[::14], A, metric), expected, atol=1e-12)


@pytest.mark.parametrize("metric", METRICS[1:-1])
@pytest.mark.parametrize("span", [(60, 100), (120, 136), (130, 262), (500, 800)])
def test_long_strings_in_lanes_give_the_bits_of_single_pairs(rng, simd_level, metric, span):
    B = families(rng, 70, span, "abcd 中", edits=30)
    A = [*B[:2], B[2][20:-20], B[3][::-1], "", "ab", B[4] + B[5]]
    expected = np.array([paired([a] * len(B), B, metric) for a in A])
    assert_array_equal(cdist(A, B, metric), expected)
    allowed = rng.random(len(B)) < 0.7
    found = ScanIndex(B, metric).query(A, 3, allowed=allowed)
    ranked = np.argsort(np.where(allowed, expected, np.inf), kind="stable")
    assert_array_equal(found.indices, ranked[:, :3])


def test_queries_with_more_symbols_than_there_are_codes():
    A = ["".join(map(chr, range(first, first + 1100))) for first in range(70_000, 140_400, 1100)]
    B = [text[500:570] + "?" for text in A[::2]]
    expected = np.ones((len(A), len(B)))
    np.fill_diagonal(expected[::2], 1 / 71)
    assert_array_equal(cdist(A, B, "partial", n_jobs=1), expected)


def test_a_single_call_takes_nothing_over_from_the_last():
    a, b = "MARTHA", "MARHTA"
    calls = [("jaro_winkler", {}), ("jaro_winkler", {"prefix_weight": 0.2}), ("jaro", {})]
    for metric, params in (calls[at] for at in (0, 0, 1, 0, 2, 2, 0)):
        assert similarity(a, b, metric=metric, **params) == 1 - cdist([a], [b], metric, **params)
    assert [similarity(a, b, metric="hamming") for _ in range(2)] == [1 - 2 / 6] * 2


def test_tfidf_is_that_of_scikit_learn(rng):
    A, B = families(rng, 70, (0, 40), "abcD 中"), families(rng, 90, (0, 40), "abcD 中")
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), lowercase=False).fit(A + B)
    cosines = vectorizer.transform(A) @ vectorizer.transform(B).T
    assert_allclose(cdist(A, B, "tfidf"), 1 - cosines.toarray(), atol=1e-12)


@each_metric
@pytest.mark.parametrize("lengths", [(0, 20), (25, 140)])
def test_searches_give_the_bits_of_the_matrix(rng, simd_level, metric, lengths):
    words = families(rng, 1130, lengths, "abcdefg 中")
    queries, stored = words[:12], words
    index = ScanIndex(stored, metric)
    everything = index.query(queries, len(stored))
    matrix = np.take_along_axis(everything.distances, np.argsort(everything.indices), 1)
    if metric != "tfidf":
        assert_array_equal(matrix, cdist(queries, stored, metric))
        assert_array_equal(matrix[5], paired(queries[5:6] * len(stored), stored, metric))
    for k in (1, 7):
        assert_array_equal(index.query(queries, k).indices, everything.indices[:, :k])
    for radius in np.quantile(matrix, [0, 0.003, 0.05, 0.6], method="lower"):
        found = index.query_radius(queries, radius)
        assert_array_equal(found.indices, everything.indices[everything.distances <= radius])


@each_metric
def test_a_changed_index_answers_as_the_oracle_does(rng, metric, tmp_path):
    words = families(rng, 60, (3, 16), "abcd ")
    index = StringIndex([*words[:30], None], metric=metric)
    index.insert(words[31:50])
    index.delete([3, 40])
    index.update(7, words[50])
    held = dict(enumerate(words[:50])) | {7: words[50]}
    ids = sorted(held.keys() - {3, 30, 40})
    # The weights of TF-IDF stay those of the first strings.
    expected = oracle_matrix(metric, words[51:], [held[id_] for id_ in ids], words[:30])
    index.save(tmp_path / "index")
    for copy in (index, pickle.loads(pickle.dumps(index)), StringIndex.load(tmp_path / "index")):
        found = copy.query(words[51:], 4)
        assert_allclose(found.distances, np.sort(expected)[:, :4], atol=1e-12)
        chosen = np.take_along_axis(expected, np.searchsorted(ids, found.indices), 1)
        assert_allclose(found.distances, chosen, atol=1e-12)


@each_metric
def test_neighbours_classify(metric):
    names = ["acme tools", "acme tool", "globex bank", "globex banks"]
    model = KNeighborsClassifier(1, metric=metric, metric_params={"fold_case": True})
    assert model.fit(names, [0, 0, 1, 1]).predict(["GLOBEX BANC", "ACME TOLL"]).tolist() == [1, 0]


@each_metric
def test_equal_strings_are_exactly_equal_however_long(metric):
    text = "a" * 70_000 + " b"
    assert ScanIndex(["b", text, "a" * 9], metric).query(text).distances.tolist() == [0]


def test_counts_are_integers_and_hamming_tells_strings_from_vectors():
    assert cdist(["ca"], ["abc"], "damerau").tolist() == [[2]]
    assert cdist(["ca"], ["abc"], "levenshtein", transpose=True).tolist() == [[3]]
    assert cdist(["abc"], ["abde"], "hamming").dtype == np.int32
    assert cdist([[0, 1, 1, 1]], [[0, 1, 0, 1]], "hamming").tolist() == [[0.25]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: similarity("a", "b", metric="jaro_winkler", prefix_weight=0.3),
            ValueError,
            "0.25",
        ),
        (lambda: similarity("a", "b", metric="jaro", weights=(1, 1, 2)), TypeError, "weights"),
        (lambda: similarity("a", "b", metric="euclidean"), ValueError, "jaro_winkler"),
        (lambda: similarity("a", None, metric="jaro"), ValueError, "b is missing"),
        (lambda: cdist(["a"], ["b", ["two", "words"]], "tfidf"), ValueError, "sequence of tokens"),
        (lambda: similarity(["an", "ox"], "b", metric="token_set"), ValueError, "of tokens"),
    ],
)
def test_bad_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
