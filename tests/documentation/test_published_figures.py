"""The pages on speed say what was measured, and one area can be measured again alone."""

import shutil
from dataclasses import replace

from benchmarks import measured, report
from tests.support.inputs import ROOT


def test_the_pages_hold_the_stored_figures(tmp_path):
    names = ["performance.md", "benchmarks.md"]
    (tmp_path / "pictures").mkdir()
    for name in names:
        shutil.copy(ROOT / "docs" / name, tmp_path)
    report.publish(measured.load(), tmp_path)
    for name in names:
        assert (tmp_path / name).read_text("utf-8") == (ROOT / "docs" / name).read_text("utf-8")


def test_a_run_replaces_only_the_cases_that_it_names(tmp_path):
    model = measured.load()["strings"][0]

    def record(name, seconds):
        return replace(model, all_cores=replace(model.all_cores, name=name, our_seconds=seconds))

    first, gone, other = record("a/matrix", 1), record("a/pair-old", 1), record("b/pair", 1)
    measured.save("a", "", [first, gone], tmp_path)
    measured.save("b", "", [other], tmp_path)
    measured.save("a", "pair", [record("a/pair-new", 2)], tmp_path)
    assert measured.load(tmp_path) == {"a": [first, record("a/pair-new", 2)], "b": [other]}
    measured.save("a", "matrix", [record("a/matrix", 3)], tmp_path)
    assert measured.load(tmp_path)["a"] == [record("a/matrix", 3), record("a/pair-new", 2)]
