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
    # Indexes and estimators get most of their methods from private bases.
    "inherited-members": "BaseEstimator, _MetadataRequester, tuple",
}
