import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_fuzzed_inputs_give_only_clean_rejections():
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1"}  # A read out of bounds becomes an error.
    ran = subprocess.run([sys.executable, "-m", "tests.wire.fuzz", "1000000"], env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    outcomes = json.loads(ran.stdout)
    assert sum(sum(counts.values()) for counts in outcomes.values()) == 1_000_000
    assert outcomes["frames"].keys() == {
        "accepted",
        "format",
        "version",
        "key",
        "partition",
        "runs",
        "overfull",
    }
    assert outcomes["control"].keys() == {"accepted", "format", "version", "key"}
