"""The one scheme by which stored indexes, estimators and reports outlive a release."""

from collections.abc import Callable
from typing import Any, TypeAlias

State: TypeAlias = dict[str, Any]


class LaterFormatError(ValueError):
    """What was stored comes from a later release."""


class Format:
    """The history of one kind of state. Migration ``i`` takes version ``i + 1`` to the next.

    To change what is stored, append a migration, and keep a sample of the old version in the tests.
    """

    def __init__(self, *migrations: Callable[[State], State]) -> None:
        self._migrations = migrations
        self.version = len(migrations) + 1

    def stamped(self, state: State) -> State:
        """The state, marked with today's version."""
        return {**state, "format": self.version}

    def upgraded(self, state: State, name: str) -> State:
        """A stamped state of any release so far, in today's form. `name` describes it in errors."""
        self.require_readable(state["format"], name)
        for migrate in self._migrations[state["format"] - 1 :]:
            state = migrate(dict(state))
        return self.stamped(state)

    def require_readable(self, version: int, name: str) -> None:
        if version > self.version:
            raise LaterFormatError(
                f"{name} was stored by a later patternkit, in format {version}, which is newer "
                f"than this one reads (up to {self.version}); upgrade patternkit"
            )
