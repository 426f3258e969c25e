"""Sphinx's settings. `make docs` builds one site from the Markdown pages and the docstrings.

The source folder is the repository, so the links between its files need no rewriting.
"""

import re
import shutil

from docutils import nodes
from sphinx.addnodes import pending_xref

import patternkit

project = "patternkit"
release = patternkit.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst"]
exclude_patterns = [".*", "target", "fuzz"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = f"patternkit {release}"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = False
html_show_copyright = False

default_role = "code"
toc_object_entries_show_parents = "hide"
# The usual style of this section misreads two names on one line.
napoleon_custom_sections = [("Attributes", "params_style")]
autosummary_generate = False
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    # Indexes and estimators get most of their methods from private bases.
    "inherited-members": "BaseEstimator, _MetadataRequester, tuple",
}
# Inherited docstrings link to scikit-learn's own manual, and words in a shape look like names.
suppress_warnings = ["ref.ref", "ref.term", "ref.python"]


def add_navigation(app, name, source):
    """Make a group in the sidebar of each row of the README's table of pages."""
    if name == root_doc:
        manual = source[0].partition("\n## Manual\n")[2]
        for task, links in re.findall(r"^\| (.+?) \| (\[.+) \|$", manual, re.MULTILINE):
            pages = "\n".join(re.findall(r"\]\((.+?)\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {task}\n\n{pages}\n```\n"


def link_names(app, tree):
    """Link a name such as `strings.join` to the reference. A bare name may be another library's."""
    for code in list(tree.findall(nodes.literal)):
        name = re.fullmatch(r"(?:patternkit\.)?(\w+\.\w+)|patternkit\.(\w+)", code.astext())
        if name and isinstance(code.parent, nodes.paragraph):
            target = f"patternkit.{name[1] or name[2]}"
            link = pending_xref("", code.deepcopy(), refdomain="py", reftype="obj")
            link["reftarget"] = target
            code.parent.replace(code, link)


def unlink_words(app, tree):
    """In a docstring's type, such as "sequences of numbers", a word does not name a module."""
    for link in list(tree.findall(pending_xref)):
        if link.get("refspecific") and link["reftarget"].islower():
            link.replace_self(link.children)


def skip_generated(app, kind, name, member, skip, options):
    """Leave out a tuple's fields, which its class lists, and scikit-learn's routing methods."""
    is_field = (member.__doc__ or "").startswith("Alias for field")
    return True if is_field or re.fullmatch(r"set_\w+_request", name) else None


def keep_colons(app, kind, name, member, options, lines):
    """Napoleon takes a property's words up to the first colon for its type, so give it none."""
    if kind in ("property", "attribute") and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def add_home_page(app, error):
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("doctree-read", link_names)
    app.connect("doctree-read", unlink_words)
    app.connect("autodoc-skip-member", skip_generated)
    app.connect("autodoc-process-docstring", keep_colons, priority=100)
    app.connect("build-finished", add_home_page)
