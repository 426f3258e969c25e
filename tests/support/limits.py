"""Puts a process under a memory cap, and measures how long it leaves a signal unheard."""

import math
import os
import signal
import sys
import time
import traceback
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

#: What the manual promises. It is processor time, which a loaded machine does not stretch.
PATIENCE_SECONDS = 0.2
#: `processes.run_beside_tests` allows this many.
THREADS = 2
TICK_SECONDS = 0.005
HANG_SECONDS = 120


def in_child(case):
    """Run a case in a forked child. Return "passed", or else what went wrong."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(HANG_SECONDS)
            case()
            os.write(writing, b"passed")
        except BaseException:
            os.write(writing, traceback.format_exc()[-3000:].encode())
        finally:
            os._exit(0)
    os.close(writing)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with open(reading) as pipe:
        return signal.strsignal(-code) if code < 0 else pipe.read()


@contextmanager
def memory_cap(spare_mb):
    """Let the address space grow by only this much."""
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + int(spare_mb * 2**20), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@dataclass
class Hearing:
    #: The longest stretch of work in which a signal had to wait, and the line that ended it.
    longest_wait: float = 0.0
    place: str = ""
    is_cut_short: bool = False


@contextmanager
def listening(seconds):
    """Send signals all through a block, and press Ctrl-C after `seconds` of processor time."""

    def clocks():
        # The second counts a caller that sleeps while its helpers work.
        return time.thread_time(), time.process_time() / THREADS

    def note(place):
        nonlocal last
        before, last = last, clocks()
        wait = max(last[0] - before[0], last[1] - before[1])
        if wait > hearing.longest_wait:
            hearing.longest_wait, hearing.place = wait, place

    def hear(_, frame):
        note(f"{frame.f_code.co_filename}:{frame.f_lineno}")
        if time.process_time() > deadline and not hearing.is_cut_short:
            hearing.is_cut_short = True
            raise KeyboardInterrupt

    def forget_press(_):
        hearing.is_cut_short = False

    hearing, last, deadline = Hearing(), clocks(), time.process_time() + seconds
    signal.signal(signal.SIGPROF, hear)
    # Python drops an interrupt that happens to land in a finaliser.
    hook, sys.unraisablehook = sys.unraisablehook, forget_press
    with suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_PROF, TICK_SECONDS, TICK_SECONDS)
        try:
            yield hearing
        finally:
            deadline, sys.unraisablehook = math.inf, hook
            signal.setitimer(signal.ITIMER_PROF, 0)
    note("the end")


def assert_prompt(call, seconds, expects_press=False):
    """Ctrl-C is heard in time wherever it comes in the first `seconds` of a call.

    With `expects_press`, the call must have been stopped by then. A virtual machine may count time
    that it lost as work, and a press may be lost, so only a failure that recurs counts.
    """
    for _ in range(3):
        with listening(seconds) as hearing:
            call()
        if hearing.longest_wait < PATIENCE_SECONDS and not (expects_press and hearing.is_cut_short):
            return
    raise AssertionError(hearing)
