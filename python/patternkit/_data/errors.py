"""Errors that name a row of users' data, and keep it as a field so that it can be renumbered."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

#: Stands for the row number in a message. `repr` escapes it, so quoted data cannot imitate it.
ROW = "\0row\0"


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
