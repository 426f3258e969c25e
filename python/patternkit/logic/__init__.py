"""Classes described in logic: conjunctions of conditions on the columns of a table."""

from typing import TYPE_CHECKING, Any

from ._description import Description, Range

if TYPE_CHECKING:
    from ._classifier import DescriptionClassifier

__all__ = ["Description", "DescriptionClassifier", "Range"]

# Pickles name the public path, so that private modules are free to move.
Description.__module__ = Range.__module__ = __name__


def __getattr__(name: str) -> Any:
    # Only the classifier needs scikit-learn.
    if name == "DescriptionClassifier":
        from ._classifier import DescriptionClassifier

        return DescriptionClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
