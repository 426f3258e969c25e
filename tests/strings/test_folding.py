"""The fold options: what each ignores, what it keeps, and that every call applies them."""

import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.distance import cdist, paired, pdist
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex, align, deduplicate, join, levenshtein, similarity

OPTIONS = ["fold_case", "fold_accents", "fold_unicode", "fold_punctuation", "sort_words"]
ALL = dict.fromkeys(OPTIONS, True)
# Characters that Python and the library both know, whatever their versions of Unicode.
old_text = st.text(
    st.characters(max_codepoint=0x3FF, exclude_categories=["Cn"])
    | st.sampled_from("ﬁ㎒Ａ한ᾴ\ud800")
)


@pytest.mark.parametrize(
    ("option", "a", "b"),
    [
        ("fold_unicode", "Ko\u0308hler", "Köhler"),
        ("fold_unicode", "10\u00a0kg", "10 kg"),
        ("fold_unicode", "\uff21\uff22\uff23", "ABC"),
        ("fold_case", "STRASSE", "Straße"),
        ("fold_case", "İSTANBUL", "istanbul"),
        ("fold_case", "DİYARBAKIR", "Diyarbak\u0131r"),
        ("fold_case", "ΟΔΥΣΣΕΥΣ", "Οδυσσεύς"),
        ("fold_case", "\u03b1\u0345\u0301", "\u1fb4"),
        ("fold_accents", "Łódź", "Lodz"),
        ("fold_accents", "Ærø, cœur", "Aero, coeur"),
        ("fold_accents", "Diyarbak\u0131r", "Diyarbakir"),
        ("fold_accents", "O\u2019Brien", "O'Brien"),
        ("fold_punctuation", "O\u2019Brien", "O'Brien"),
        ("fold_punctuation", " Acme  Co.,Ltd. ", "Acme Co Ltd"),
        ("fold_punctuation", "Rolls-Royce S.A.", "Rolls Royce SA"),
        ("sort_words", "Smith  John", "John Smith"),
    ],
)
def test_each_option_ignores_its_difference(option, a, b):
    assert levenshtein(a, b) > 0
    assert levenshtein(a, b, **{option: True}) == 0


@pytest.mark.parametrize(
    ("a", "b"),
    [("≠", "="), ("कि", "क"), ("が", "か"), ("1.5", "15"), ("C++", "C"), ("\ud800", "\ud801")],
)
def test_no_option_merges_what_differs_in_meaning(a, b):
    assert levenshtein(a, b, **ALL) > 0


def test_options_leave_each_other_alone():
    assert levenshtein("É", "e", fold_case=True) == levenshtein("É", "e", fold_accents=True) == 1


@given(old_text)
def test_unicode_folding_is_nfkc(text):
    assert align(text, "", fold_unicode=True).a == unicodedata.normalize("NFKC", text)


@given(old_text, st.sampled_from(["NFC", "NFD"]))
def test_case_folding_equates_all_that_caseless_matching_does(text, form):
    folded = unicodedata.normalize(form, unicodedata.normalize("NFD", text).casefold())
    assert levenshtein(text, folded, fold_case=True) == 0


@pytest.mark.parametrize("metric", ["levenshtein", "jaro", "tfidf", "hamming"])
def test_every_call_folds(metric):
    a, b = "MÜLLER,  Hans", "hans muller"
    assert similarity(a, b, metric=metric, **ALL) == 1
    for count in (1, 100):
        assert not cdist([a] * count, [b], metric, **ALL).any()
    assert not paired([a], [b], metric, **ALL).any()
    assert not pdist([a, b], metric, **ALL).any()
    assert join([a], [b], metric=metric, **ALL).distances.tolist() == [0]
    assert deduplicate([a, b], metric=metric, max_distance=0, **ALL).labels.tolist() == [0, 0]
    changed = StringIndex(["other"], metric=metric, **ALL)
    changed.insert(a)
    for index in (changed, ScanIndex(["other", a], metric, **ALL)):
        found = pickle.loads(pickle.dumps(index)).query(b.upper())
        assert (found.distances.tolist(), found.indices.tolist()) == ([0], [1])


def test_only_joins_and_clusters_fold_unicode_unasked():
    decomposed = "Ko\u0308hler"
    assert join([decomposed], ["Kohler", "Köhler"]).right.tolist() == [1]
    assert join([decomposed], ["Kohler", "Köhler"], fold_unicode=False).right.tolist() == [0]
    assert deduplicate([decomposed, "Köhler"], max_distance=0).labels.tolist() == [0, 0]
    assert cdist([decomposed], ["Köhler"], "levenshtein").item() == 2


def test_folding_applies_to_the_table_of_substitutions():
    options = {"fold_case": True, "substitutions": {("0", "O"): 0.25}}
    assert join(["0K"], ["OK"], **options).distances.tolist() == [0.25]
    assert levenshtein("0K", "OK", **options) == align("0K", "OK", **options).distance == 0.25


def test_bytes_and_tokens_are_never_read_as_text():
    assert join([b"\xb5\xbd"], [b"\xb5\xbe"]).distances.tolist() == [1]
    assert join([["½", "cup"]], [["1", "cup"]]).distances.tolist() == [1]
    for item in (b"A", ["The", "cat"]):
        with pytest.raises(TypeError, match="only str can be folded"):
            cdist([item], [item], "jaro", fold_case=True)
        with pytest.raises(TypeError, match="only str can be folded"):
            levenshtein(item, item, sort_words=True)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="fold_cases"):
        levenshtein("a", "A", fold_cases=True)
    with pytest.raises(TypeError, match="True or False"):
        similarity("a", "A", fold_case="yes")
