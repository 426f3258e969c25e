"""On large data, no lack of memory ends the process, and Ctrl-C is heard all through a call."""

import pytest

from tests.soak.scenes import GIANTS
from tests.support.pressure import CASES
from tests.support.processes import needs_linux, run_beside_tests

pytestmark = needs_linux


def play(scene, *arguments):
    script = f"from tests.soak import scenes; print(json.dumps(scenes.{scene}(*{arguments!r})))"
    run_beside_tests(script, timeout=600)


@pytest.mark.parametrize("name", CASES)
def test_at_any_depth_a_call_ends_or_is_refused_and_changes_nothing(name, seed):
    play("with_little_memory", name, seed)


@pytest.mark.parametrize("name", CASES)
def test_ctrl_c_is_heard_at_every_stage(name):
    play("with_ctrl_c", name)


@pytest.mark.parametrize("name", GIANTS)
def test_ctrl_c_is_heard_while_a_huge_input_or_output_is_handled(name):
    play("giant_with_ctrl_c", name)
