"""Every example that a user can read runs, and gives what it says."""

import doctest
import re
from dataclasses import is_dataclass

import pytest

from examples import demo, map_reads
from patternkit import (
    classifiers,
    cluster,
    distance,
    evaluation,
    feature_selection,
    logic,
    plot,
    preprocessing,
    projection,
    prototypes,
    sequences,
    series,
    spatial,
    strings,
)
from tests.support.inputs import ROOT

MODULES = [classifiers, cluster, distance, sequences, series, spatial, strings]
MODULES += [evaluation, feature_selection, logic, plot, preprocessing, projection, prototypes]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def assert_transcript_holds(transcript):
    report = []
    outcome = doctest.DocTestRunner().run(transcript, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_examples_that_hold(name):
    transcripts = doctest.DocTestFinder().find(PUBLIC[name], name, module=False, globs=PUBLIC)
    is_result = isinstance(PUBLIC[name], type) and (
        issubclass(PUBLIC[name], tuple) or is_dataclass(PUBLIC[name])
    )
    assert is_result or any(transcript.examples for transcript in transcripts)
    for transcript in transcripts:
        assert_transcript_holds(transcript)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_the_python_blocks_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    if map_reads.EXAMPLES.as_posix() in text and not map_reads.EXAMPLES.is_dir():
        pytest.skip("it needs Debian's bowtie2-examples")
    for block in PYTHON_BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        transcript = doctest.DocTestParser().get_doctest(block[1], {}, page.name, str(page), line)
        if transcript.examples:
            transcript.globs = namespace
            assert_transcript_holds(transcript)
        else:
            exec(compile("\n" * line + block[1], page, "exec"), namespace)


@pytest.mark.parametrize(("band", "errors"), [(0, 13), (None, 14)])
def test_gunpoint_gives_the_known_errors(simd_level, band, errors):
    assert demo.classify_gunpoint(band)[:2] == (errors, 150)


def test_the_demo_recognises_digits_and_misspelt_words():
    assert demo.classify_digits().accuracy > 0.97
    assert demo.correct_spelling().accuracy > 0.8


def test_the_demo_prints_an_accuracy_and_a_time_for_each_task(capsys):
    demo.main()
    assert len(re.findall(r"\d% .* ms\n", capsys.readouterr().out)) == 4
