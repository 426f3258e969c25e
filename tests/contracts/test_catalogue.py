"""No public name or method escapes the contracts unnoticed."""

import inspect

import patternkit
from tests.support.catalogue import CATALOGUE, EXEMPT, QUESTIONS, each_object

#: Methods that are not questions about a collection of patterns.
OTHER_METHODS = {
    *["fit", "score", "save", "load", "insert", "update", "delete", "from_boxes", "covering"],
    # The tests of each module cover these.
    *["partial_fit", "from_parameters", "boundary", "likelihood_ratio", "log_likelihood_ratio"],
    *["fit_transform", "inverse_transform", "iter_nearest", "levels", "generalize", "subsumes"],
    *["read_schema", "summarise", "merge"],
}


def public_names(module, *more):
    for name in [*module.__all__, *more]:
        if name not in EXEMPT and inspect.ismodule(value := getattr(module, name)):
            yield from public_names(value)
        else:
            yield module, name


def test_every_public_name_is_in_the_catalogue_or_exempt_for_a_reason():
    listed, names = (
        [entry.kind for entry in CATALOGUE],
        list(public_names(patternkit, *patternkit._OPTIONAL)),
    )
    absent = [
        name for module, name in names if name not in EXEMPT and getattr(module, name) not in listed
    ]
    assert absent == [], "add these to tests/support/catalogue.py"
    assert EXEMPT.keys() <= {name for _, name in names}


@each_object()
def test_every_method_is_accounted_for(entry):
    own = {
        name
        for name, method in inspect.getmembers(entry.kind, inspect.isroutine)
        if not name.startswith(("_", "get_", "set_")) and method.__module__.startswith("patternkit")
    }
    assert own <= QUESTIONS.keys() | OTHER_METHODS
