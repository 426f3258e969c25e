"""Input that could be read two ways is read by its labels and types, or refused."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline

from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.cluster import KMeans
from patternkit.distance import cdist, paired, pdist
from patternkit.evaluation import confusion
from patternkit.feature_selection import SequentialSelector
from patternkit.logic import Description
from patternkit.preprocessing import LengthNormalizer
from patternkit.series import SeriesIndex, barycenter, dtw
from patternkit.spatial import KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex, deduplicate, join

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.normal(size=(30, 3)) * [1, 5, 25], columns=list("abc"))
BACKWARDS = FRAME[list("cba")]
LABELS = pd.Series(["rare"] * 6 + ["usual"] * 24)


def test_paired_refuses_the_same_rows_in_another_order():
    with pytest.raises(ValueError, match=r"B\.loc\[A\.index\]"):
        paired(FRAME, FRAME.sort_values("a"))
    assert not paired(FRAME, FRAME.sort_values("a").loc[FRAME.index]).any()
    assert paired(FRAME[:-1], FRAME[1:]).all()


def test_columns_in_a_dict_must_be_in_the_order_of_the_rows():
    names, keys = pd.Series(["ab", "ab", "cd"]), pd.Series([1, 2, 3])
    for call in (
        lambda: join(names, names, left_keys={"k": keys[::-1]}, right_keys={"k": keys}),
        lambda: deduplicate(names, keys={"k": keys[::-1]}, max_distance=1),
        lambda: NaiveBayes().fit({"name": names[::-1]}, keys),
        lambda: Description.covering({"name": names, "key": keys[::-1]}),
    ):
        with pytest.raises(ValueError, match="same row labels in different orders"):
            call()


@pytest.mark.parametrize(
    "hold", [pd.MultiIndex.from_frame, lambda keys: list(keys.itertuples(index=False))]
)
def test_keys_with_names_are_matched_by_name(hold):
    keys, names = pd.DataFrame({"region": [1, 2], "trade": [2, 1]}), ["ab", "ab"]
    for left in (keys, hold(keys)):
        found = join(names, names, left_keys=left, right_keys=hold(keys[["trade", "region"]]))
        assert found.right.tolist() == [0, 1]


@pytest.mark.parametrize(
    "rows", [[row for _, row in BACKWARDS.iterrows()], list(BACKWARDS.itertuples(index=False))]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_labelled_rows_are_read_by_name_or_refused(rows):
    model = NaiveBayes().fit(FRAME, LABELS)
    np.testing.assert_array_equal(model.predict_proba(rows), model.predict_proba(FRAME))
    assert Description.covering(FRAME).matches(rows).all()
    with pytest.raises(ValueError, match="row 1 of X has no label 'a'"):
        model.predict([rows[0], (1, 2, 3)])
    with pytest.raises(ValueError, match="order"):
        GaussianBayes().fit(FRAME, LABELS).predict(rows)
    for kind in (KDTree, ScanIndex):
        for queries in (rows, rows[0]):
            with pytest.raises(ValueError, match="order"):
                kind(FRAME).query(queries)


@pytest.mark.parametrize("kind", [GaussianBayes, NaiveBayes])
def test_priors_in_order_of_frequency_are_refused(kind):
    priors = LABELS.value_counts(normalize=True)
    with pytest.raises(ValueError, match=r"classes are \['rare', 'usual'\]"):
        kind(priors=priors).fit(FRAME, LABELS)
    assert kind(priors=priors.sort_index()).fit(FRAME, LABELS).priors_.tolist() == [0.2, 0.8]


def test_a_loss_matrix_in_another_order_is_refused():
    loss = pd.DataFrame([[0, 1], [9, 0]], ["usual", "rare"], ["rare", "usual"])
    for matrix in (loss, loss.T):
        with pytest.raises(ValueError, match="loss is labelled"):
            GaussianBayes(loss=matrix).fit(FRAME, LABELS)


@pytest.mark.parametrize(
    ("metric", "name", "make"),
    [("euclidean", "w", "std"), ("seuclidean", "V", "var"), ("mahalanobis", "VI", "cov")],
)
def test_parameters_in_another_order_than_the_columns_are_refused(metric, name, make):
    right, wrong = getattr(FRAME, make)(), getattr(BACKWARDS, make)()
    for call in (pdist, ScanIndex, KDTree):
        with pytest.raises(ValueError, match=f"{name} is labelled"):
            call(FRAME, metric=metric, **{name: wrong})
    np.testing.assert_array_equal(
        pdist(FRAME, metric, **{name: right}), pdist(FRAME, metric, **{name: right.to_numpy()})
    )


@pytest.mark.parametrize("hold", [pd.Series, pl.Series, pa.array])
def test_a_column_beside_the_ids_is_no_mask_of_them(hold):
    ids, is_open = [2, 0, 7], [True, False, False]
    for index, query in (
        (RTree(np.eye(3), ids=ids), [0, 1, 0]),
        (StringIndex(list("abc"), ids=ids), "b"),
    ):
        with pytest.raises(ValueError, match="indexed by id"):
            index.query(query, allowed=hold(is_open))
        assert index.query(query, allowed=hold([id == 2 for id in range(8)])).indices == [2]


@pytest.mark.parametrize("hold", [pd.Series, pl.Series, pa.array])
def test_a_column_is_not_read_by_ids_that_permute_its_rows(hold):
    ids, is_open, names = [2, 0, 1], [True, False, False], list("abc")
    filled = StringIndex([])
    filled.insert(names, ids=ids)
    for built, query in (
        (RTree(np.eye(3), ids=ids), [1.0, 0.0, 0.0]),
        (StringIndex(names, ids=ids), "a"),
        (filled, "a"),
    ):
        for index in (built, pickle.loads(pickle.dumps(built))):
            with pytest.raises(ValueError, match="row numbers"):
                index.query(query, allowed=hold(is_open))
            with pytest.raises(ValueError, match="row numbers"):
                index.query(query).take(hold(names))
            assert index.query(query, allowed=is_open).indices == [0]
            assert index.query(query).take(hold(list("bca")), by="position") == ["a"]
    in_order = StringIndex(names, ids=[0, 1, 2])
    assert in_order.query("b", allowed=hold(is_open)).take(hold(names)) == ["a"]


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series, pa.array])
def test_values_that_stop_short_of_an_id_are_named(hold):
    found = RTree(np.eye(2), ids=[100, 101]).query([0, 1])
    with pytest.raises(IndexError, match="values has 2 rows, so none at the position of id 101"):
        found.take(hold(["a", "b"]))


def test_a_description_refuses_a_column_that_it_could_never_match():
    with pytest.raises(TypeError, match="column 'zip' of X holds number values"):
        Description(zip={"10115", "10117"}).matches({"zip": [10115]})
    assert Description(zip={"10115", 7}).matches({"zip": [7, None]}).tolist() == [True, False]


def test_an_array_of_numbers_is_no_query_for_text():
    postcodes = pd.Series([10115, 10117]).to_numpy()
    with pytest.raises(TypeError, match=r"X\[0\] must be a str"):
        StringIndex(["10115", "10117"]).query(postcodes)
    assert StringIndex([[10115], [10115, 10117]]).query(postcodes).indices == [1]


def test_a_table_that_holds_vectors_names_the_remedy():
    with pytest.raises(TypeError, match=r"column 'embedding' .* pass the column alone"):
        pdist(pl.DataFrame({"embedding": [[1.0, 2.0], [3.0, 4.0]]}))


def test_one_series_of_one_channel_is_no_collection():
    X = RANDOM.normal(size=(5, 20, 1))
    for call in (lambda one: cdist(one, X, "dtw"), barycenter, SeriesIndex):
        with pytest.raises(ValueError, match="one series"):
            call(X[3])
    assert cdist(X[3][:, :, None], X, "dtw").shape == (20, 5)


@pytest.mark.parametrize("model", [KMeans(1, metric="dtw"), LengthNormalizer()])
def test_estimators_remember_the_order_of_channels(model):
    model.fit([FRAME, FRAME[5:]]).transform([FRAME, FRAME.to_numpy()])
    with pytest.raises(ValueError, match="same columns in different orders"):
        model.transform([BACKWARDS])


def test_first_centres_in_another_order_are_refused():
    with pytest.raises(ValueError, match="init and X have the same columns"):
        KMeans(2, init=BACKWARDS[:2]).fit(FRAME)


def test_one_arrow_tensor_keeps_its_shape():
    X = RANDOM.normal(size=(4, 9, 2))
    column = pa.FixedShapeTensorArray.from_numpy_ndarray(X)
    assert dtw(column[0], column[1]) == dtw(X[0], X[1])
    assert SeriesIndex(column).query(column[2]).indices == [2]


def test_decimals_that_are_large_integers_are_not_rounded():
    with pytest.raises(ValueError, match="would round"):
        pdist(pd.DataFrame({"id": [Decimal(2**60), Decimal(2**60 + 1)]}))
    assert pdist(pd.DataFrame({"price": [Decimal("0.5"), Decimal(2)]})) == [1.5]


def test_categories_survive_a_selector_that_answers_in_another_library():
    frame = FRAME.assign(a=pd.Categorical(np.where(LABELS == "rare", 7, 3)))

    def kinds(table, library):
        selector = SequentialSelector(1, criterion=NaiveBayes(), cv=2).set_output(transform=library)
        return make_pipeline(selector, NaiveBayes()).fit(table, LABELS)[-1].kinds_

    assert list(kinds(pa.Table.from_pandas(frame), "pandas")) == ["categorical"]
    with pytest.raises(TypeError, match="column 'a' from a category"):
        kinds(frame, "polars")


def test_labels_come_in_any_ordered_collection():
    assert confusion(iter("ab"), {1: "a", 2: "b"}.values()).matrix.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(TypeError, match="y must be a collection of labels, not set"):
        NaiveBayes().fit([[1], [2]], {"a", "b"})
