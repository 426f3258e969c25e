"""Every example that a user can read runs, and gives what it says."""

import doctest
import re

import pytest

import patternkit
from docs.tools import pages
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

MODULES = [classifiers, cluster, distance, sequences, series, spatial, strings]
MODULES += [evaluation, feature_selection, logic, plot, preprocessing, projection, prototypes]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
PUBLIC |= {
    name: value for name in patternkit.__all__ if callable(value := getattr(patternkit, name))
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_examples_that_hold(name):
    transcripts = doctest.DocTestFinder().find(PUBLIC[name], name, module=False, globs=PUBLIC)
    assert any(transcript.examples for transcript in transcripts)
    for transcript in transcripts:
        pages.check(transcript)


@pytest.mark.parametrize(
    "page",
    [page for page in pages.PAGES if pages.PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_the_python_blocks_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    if map_reads.EXAMPLES.as_posix() in text and not map_reads.EXAMPLES.is_dir():
        pytest.skip("it needs Debian's bowtie2-examples")
    pages.run(page)
    assert set(pages.pictures(page)) == {path.name for path in tmp_path.glob("*.png")}


@pytest.mark.parametrize(("band", "errors"), [(0, 13), (None, 14)])
def test_gunpoint_gives_the_known_errors(simd_level, band, errors):
    assert demo.classify_gunpoint(band)[:2] == (errors, 150)


def test_the_demo_recognises_digits_and_misspelt_words():
    assert demo.classify_digits().accuracy > 0.97
    assert demo.correct_spelling().accuracy > 0.8


def test_the_demo_joins_invoices_and_names_the_nearest_towns():
    assert demo.join_invoices()[0]["country"].dropna().tolist() == ["TW", "KR", "US", "US", "DE"]
    assert demo.find_nearest_towns()[0]["town"].tolist() == ["Amesbury", "Zermatt", "Santa Teresa"]


def test_the_demo_prints_a_time_for_each_task(capsys):
    demo.main()
    assert len(re.findall(r"\d ms\n", capsys.readouterr().out)) == 6
