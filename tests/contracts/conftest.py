"""The catalogue's classes overlap, so a solver may stop at its cap."""

import pytest

from tests.support.estimators import may_not_converge


def pytest_itemcollected(item: pytest.Item):
    item.add_marker(may_not_converge)
