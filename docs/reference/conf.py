"""Sphinx's settings for the API reference, which `make reference` builds from docstrings."""

project = "patternkit"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"
toc_object_entries_show_parents = "hide"
napoleon_use_ivar = True
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "set_fit_request, set_partial_fit_request, set_score_request",
    # Indexes and estimators get most of their methods from private bases.
    "inherited-members": "BaseEstimator, _MetadataRequester, tuple",
}
# Inherited docstrings link to scikit-learn's own manual, and words in a shape look like names.
suppress_warnings = ["ref.ref", "ref.term", "ref.python"]
