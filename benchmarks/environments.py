"""The virtual environments that hold the peers and the wheel under test."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def prepare(name: str, wheel: Path) -> Path:
    """Bring the environment for `requirements/<name>.txt` up to date; return its Python."""
    requirements = ROOT / "benchmarks" / "requirements" / f"{name}.txt"
    home = ROOT / ".venv-bench" / name
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = home / "installed.txt"
    wanted = f"# Python {sys.version}\n{requirements.read_text()}"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing the {name} peers", flush=True)
        venv.create(home, clear=True, with_pip=True, symlinks=sys.platform != "win32")
        _install(python, "--requirement", requirements)
        stamp.write_text(wanted)  # Last, so that an interrupted install starts again.
    # Forced because a rebuilt wheel keeps its version, and alone so that the pins stand.
    _install(python, "--force-reinstall", "--no-deps", wheel)
    _install(python, wheel)  # Adds only those of its dependencies that no peer brought.
    return python


def _install(python: Path, *arguments: str | Path) -> None:
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([python, *pip, *arguments], check=True)


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]))
