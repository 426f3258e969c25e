"""Errors that name a row of users' data, and keep it as a field so that it can be renumbered."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

#: Stands for the row number in a message. `repr` escapes it, so quoted data cannot imitate it.
ROW = "\0row\0"
#: The same, for the second row of a pair.
TARGET = "\0target\0"


class RowError(Exception):
    """A fault in row `row` of the argument called `argument`."""

    def __init__(self, template: str, argument: str, row: Any) -> None:
        self.template, self.argument = template, argument
        self.move_to(row)

    def move_to(self, row: Any) -> None:
        self.row = int(row)
        self.args = (self.template.replace(ROW, str(self.row)),)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template, self.argument, self.row), vars(self)


class RowValueError(RowError, ValueError):
    pass


class RowTypeError(RowError, TypeError):
    pass


class PairError(RowValueError):
    """A fault in the distance from row `row` of the queries to row `target` of the targets."""

    def __init__(self, template: str, argument: str, row: Any, target: Any) -> None:
        self.target = int(target)
        super().__init__(template, argument, row)

    def move_to(self, row: Any) -> None:
        super().move_to(row)
        self.args = (self.args[0].replace(TARGET, str(self.target)),)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template, self.argument, self.row, self.target), vars(self)


@contextmanager
def pairs_renumbered(
    place_query: Callable[[int], int], place_target: Callable[[int], int]
) -> Iterator[None]:
    """Make an error about a pair give the places of its two rows in larger wholes."""
    try:
        yield
    except PairError as error:
        error.target = int(place_target(error.target))
        error.move_to(place_query(error.row))
        raise


def pairs_from(first_query: int, first_target: int) -> AbstractContextManager[None]:
    """`pairs_renumbered`, for two pieces that start at these rows."""
    return pairs_renumbered(lambda row: first_query + row, lambda row: first_target + row)


@contextmanager
def renumbered(place: Callable[[int], int], name: str = "") -> Iterator[None]:
    """Make an error about `name`, or any argument, give its row's `place` in a larger whole."""
    try:
        yield
    except RowError as error:
        if name in ("", error.argument):
            error.move_to(place(error.row))
        raise


def rows_from(start: int, name: str = "") -> AbstractContextManager[None]:
    """`renumbered`, for a piece whose first row is `start`."""
    return renumbered(lambda row: start + row, name)


def in_column(column: Any) -> str:
    """The words that go before an argument's name in a message about one of its columns."""
    return f"column {column!r} of "
