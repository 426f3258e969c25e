"""An Arrow table's `columns` are its data, so whatever reads names or types must ask otherwise."""

import numpy as np
import pyarrow as pa
import pytest

from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.distance import cdist
from patternkit.feature_selection import SequentialSelector
from patternkit.plot import decision_regions

Y = np.arange(30) % 2
TABLE = pa.table(list(np.random.default_rng(0).normal(size=(3, 30)) + Y), names=["a", "b", "c"])


def test_a_selector_finds_columns_by_name():
    selector = SequentialSelector(2, excluded=["b"]).fit(TABLE, Y)
    assert selector.subset_ == (0, 2)
    assert selector.transform(TABLE).shape == (30, 2)


def test_a_dictionary_of_numbers_is_categorical():
    table = pa.table({"code": pa.array(Y).dictionary_encode(), "number": Y, "flag": Y > 0})
    assert list(NaiveBayes().fit(table, Y).kinds_) == ["categorical", "gaussian", "bernoulli"]


def test_a_null_in_a_dictionary_is_missing():
    table = pa.table({"code": pa.array([5, None, 7] * 10).dictionary_encode()})
    model = NaiveBayes().fit(table, [0, 1, 1] * 10)
    assert model.predict_proba(table)[1, 0] == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="missing value at row 1"):
        cdist(table, table)


def test_a_plot_names_its_axes():
    table = TABLE.select(["a", "b"])
    assert decision_regions(GaussianBayes().fit(table, Y), table, Y).get_xlabel() == "a"


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_batch_with_its_columns_in_another_order_is_refused():
    (batch,) = TABLE.select(["c", "b", "a"]).to_batches()
    with pytest.raises(ValueError, match="order"):
        GaussianBayes().fit(TABLE, Y).predict(batch)
