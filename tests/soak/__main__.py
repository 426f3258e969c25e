"""Run the properties and the tests of this folder under new seeds, until time is up or one fails.

Usage: python -m tests.soak SECONDS [PYTEST ARGUMENTS]
"""

import secrets
import subprocess
import sys
import time


def main(seconds, *arguments):
    deadline = time.time() + float(seconds)
    while time.time() < deadline:
        seed = f"--hypothesis-seed={secrets.randbits(32)}"
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "tests.soak.plugin"]
        # A seed among the arguments comes later, and so prevails.
        if code := subprocess.call([*pytest, f"--until={deadline}", seed, *arguments]):
            sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
