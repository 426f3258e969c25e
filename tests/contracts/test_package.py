"""What importing costs, and the names at the top of the package."""

import pytest

import patternkit
from tests.support.processes import run_python

MODULES = ["classifiers", "distance", "series", "spatial", "strings"]


@pytest.mark.parametrize("module", ["strings", "distance", "series", "spatial"])
def test_a_light_module_loads_no_heavy_library(module):
    loaded = run_python(f"import json, sys, patternkit.{module}; print(json.dumps([*sys.modules]))")
    assert {"scipy", "sklearn", "pandas", "polars", "tqdm"}.isdisjoint(loaded)


def test_each_module_is_an_attribute_that_loads_on_first_use():
    names = [f"patternkit.{module}" for module in MODULES]
    script = f"""
        import json, sys, patternkit
        early = [name for name in {names} if name in sys.modules]
        print(json.dumps([early, [getattr(patternkit, name).__name__ for name in {MODULES}]]))
    """
    assert run_python(script) == [[], names]


def test_dir_lists_the_modules():
    assert set(MODULES) <= set(dir(patternkit))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="nothing"):
        _ = patternkit.nothing


def test_the_simd_level_that_was_set_is_in_use(simd_level):
    assert patternkit.simd_level() == simd_level


def test_an_unknown_simd_level_is_refused_and_changes_nothing():
    before = patternkit.simd_level()
    with pytest.raises(ValueError, match=before):
        patternkit.set_simd_level("abacus")
    assert patternkit.simd_level() == before
