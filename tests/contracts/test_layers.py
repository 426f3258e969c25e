"""The layering that import-linter cannot state: private modules, and the Rust core."""

import graphlib
import re

import grimp

from tests.support.inputs import ROOT

RUST_LAYERS = ["error", "data", "runtime", "kernels", "metric", "search"]


def test_no_package_imports_the_private_modules_of_another():
    graph = grimp.build_graph("patternkit", cache_dir=None)
    trespasses = [
        (importer, module)
        for module in graph.modules
        if (private := re.match(r"(patternkit\.[a-z]\w*)\._", module))
        for importer in graph.find_modules_that_directly_import(module)
        if not f"{importer}.".startswith(f"{private[1]}.")
    ]
    assert trespasses == []


def product_code(path):
    """Without comments, and without the unit tests at the end."""
    return re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\s*mod tests \{", path.read_text())[0])


def test_each_layer_of_the_core_uses_only_those_before_it():
    source = ROOT / "rust/core/src"
    for rank, layer in enumerate(RUST_LAYERS):
        for path in (source / layer).rglob("*.rs"):
            if not path.stem.startswith("test"):
                used = set(re.findall(r"crate::(\w+)", product_code(path)))
                assert used <= set(RUST_LAYERS[: rank + 1]), path


def test_sibling_rust_files_do_not_import_each_other_in_a_circle():
    circles = []
    for folder in {path.parent for path in (ROOT / "rust").rglob("*.rs")}:
        files = {path.stem: path for path in folder.glob("*.rs") if path.stem not in ("mod", "lib")}
        parent = "crate" if folder.name == "src" else "super"
        uses = {
            stem: set(re.findall(rf"{parent}::(\w+)", product_code(path))) & files.keys() - {stem}
            for stem, path in files.items()
        }
        try:
            graphlib.TopologicalSorter(uses).prepare()
        except graphlib.CycleError as error:
            circles.append(f"{folder.relative_to(ROOT)}: {' -> '.join(error.args[1])}")
    assert not circles, circles
