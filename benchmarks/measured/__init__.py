"""The published figures: a file for each area, and in it a line of JSON for each case."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.results import Result

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Record:
    """One case, as it was last measured."""

    all_cores: Result
    # None where the case was not run on one thread.
    one_thread_ratio: float | None
    machine: str


def load(folder: Path = FOLDER) -> dict[str, list[Record]]:
    """The records of each area."""
    return {path.stem: _read(path) for path in sorted(folder.glob("*.jsonl"))}


def save(area: str, prefix: str, records: Sequence[Record], folder: Path = FOLDER) -> None:
    """Put `records` in place of all the area's cases whose names start with `prefix`."""
    path = folder / f"{area}.jsonl"
    old = _read(path) if path.exists() else []
    fresh = {each.all_cores.name: each for each in records}
    kept = {
        name: each
        for each in old
        if (name := each.all_cores.name) in fresh or not name.startswith(f"{area}/{prefix}")
    }
    # A case may read "The same, ...", so a partial run leaves each in its place.
    lines = [json.dumps(asdict(each)) for each in (kept | fresh if prefix else fresh).values()]
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _read(path: Path) -> list[Record]:
    lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Record(**line | {"all_cores": Result(**line["all_cores"])}) for line in lines]
