"""Every public callable passes numpydoc's validation, and gives its data real types."""

import inspect
import re
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import patternkit

WAIVED = {
    "ES01",  # A summary may be the whole description.
    "SA01",  # "See Also" is optional.
    "GL01",  # The summary starts on the line of the quotes,
    "GL02",  # and may end there.
    "PR03",  # Parameters that are passed on are described together,
    "PR04",  # and have their types in the signature.
    "SS05",  # A summary names the result, so its first word is often a plural noun.
}


def public_callables():
    """Each one once, under the first name that reaches it."""
    exported = [getattr(patternkit, name) for name in patternkit.__all__]
    optional = [import_module(f"patternkit.{name}") for name in ("distributed", "plot")]
    names = {}
    for module in [patternkit, *filter(inspect.ismodule, exported), *optional]:
        for name in module.__all__:
            if callable(value := getattr(module, name)):
                names.setdefault(value, f"{module.__name__}.{name}")
    for owner, path in list(names.items()):
        for name, method in inspect.getmembers(owner, inspect.isroutine):
            is_ours = (getattr(method, "__module__", None) or "").startswith("patternkit")
            if inspect.isclass(owner) and is_ours and not name.startswith("_"):
                names.setdefault(getattr(method, "__func__", method), f"{path}.{name}")
    return {path: value for value, path in names.items()}


CALLABLES = public_callables()


def arguments_of(value):
    arguments = inspect.signature(value).parameters
    return {name: argument for name, argument in arguments.items() if name not in ("self", "cls")}


def is_described_result(value):
    """Users read a result and never build it, so it lists its fields as attributes."""
    if not inspect.isclass(value):
        return False
    sections = NumpyDocString(inspect.getdoc(value))
    listed = {name for entry in sections["Attributes"] for name in entry.name.split(", ")}
    fields = {name for name in arguments_of(value) if not name.startswith("_")}
    return bool(fields) and not sections["Parameters"] and fields <= listed


@pytest.mark.parametrize("path", CALLABLES)
def test_a_docstring_has_parameters_returns_and_an_example(path):
    waived = WAIVED | ({"PR01"} if is_described_result(CALLABLES[path]) else set())
    # An override shows the docstring of the method that it overrides.
    if CALLABLES[path].__doc__ is None and inspect.getdoc(CALLABLES[path]):
        waived.add("GL08")
    assert [message for code, message in validate(path)["errors"] if code not in waived] == []


@pytest.mark.parametrize(
    "path", [path for path, value in CALLABLES.items() if not is_described_result(value)]
)
def test_no_argument_is_typed_any(path):
    untyped = [
        name
        for name, argument in arguments_of(CALLABLES[path]).items()
        if re.match(r"(ForwardRef\(')?(typing\.)?Any\b", str(argument.annotation))
        and not name.startswith("_")
    ]
    assert untyped == []
