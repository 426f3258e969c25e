"""Run the Python blocks of a Markdown page, for the tests and for the page's pictures."""

import doctest
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def check(transcript: doctest.DocTest) -> None:
    """Raise an `AssertionError` that shows each example whose output differs."""
    report: list[str] = []
    outcome = doctest.DocTestRunner().run(transcript, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)


def run(page: Path) -> dict[str, object]:
    """Run the blocks in order, in the current folder, and return the names that they define."""
    text = page.read_text(encoding="utf-8")
    namespace: dict[str, object] = {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        transcript = doctest.DocTestParser().get_doctest(block[1], {}, page.name, str(page), line)
        if transcript.examples:
            transcript.globs = namespace
            check(transcript)
        else:
            exec(compile("\n" * line + block[1], page, "exec"), namespace)
    return namespace


def pictures(page: Path) -> list[str]:
    """The files that the page shows and that its own code must save."""
    return re.findall(r"\]\(pictures/([\w-]+\.png)\)", page.read_text(encoding="utf-8"))
