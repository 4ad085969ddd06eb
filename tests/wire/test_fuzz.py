import json
import os
import subprocess
import sys

import pytest

from tests.support.faults import LONG

INPUTS = 1_000_000 if LONG else 40_000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_fuzzed_inputs_give_only_clean_rejections():
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1"}  # A read out of bounds becomes an error.
    ran = subprocess.run(
        [sys.executable, "-m", "tests.wire.fuzz", str(INPUTS)], env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    outcomes = json.loads(ran.stdout)
    assert sum(sum(counts.values()) for counts in outcomes.values()) == INPUTS
    assert outcomes["frames"].keys() == {
        "accepted",
        "format",
        "version",
        "key",
        "seal",
        "partition",
        "runs",
        "overfull",
    }
    assert outcomes["control"].keys() == {"accepted", "format", "version", "key", "seal"}
