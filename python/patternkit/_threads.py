"""The cap that the environment puts on the default number of threads."""

import os
import sys
from collections.abc import Mapping


def thread_cap() -> int | None:
    """The count in ``OMP_NUM_THREADS``. If it lists one for each level of nesting, the first."""
    setting = _own_environment().get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(setting), sys.maxsize) or None if setting.isdecimal() else None


def _own_environment() -> Mapping[str, str]:
    """A local Dask cluster writes its workers' settings into this process, and leaves them."""
    if "distributed.nanny" in sys.modules:
        import dask.config
        import psutil

        written = dask.config.get("distributed.nanny.pre-spawn-environ", {})
        if all(name in os.environ for name, value in written.items() if value is not None):
            at_start: Mapping[str, str] = psutil.Process().environ()
            return at_start
    return os.environ
