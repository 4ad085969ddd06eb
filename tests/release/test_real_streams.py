"""Real data, fed to a worker as a shop would."""

import pytest

from tests.release.feeding import feed
from tests.support.faults import LONG
from tests.support.shared import needs_shared

RUNS = [
    ("retail", ["0.01"], 0),
    ("completejourney-types", ["0.01"], 0),
    ("bms-webview-2", ["0.01"], 0),
    ("retail", ["0.001"], 0),
    ("completejourney-types", ["0.001"], 0),
    ("retail", ["0.01", "0.002"], 0.02),
]


@needs_shared
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("name", "supports", "taken_back"), RUNS if LONG else [RUNS[1], RUNS[-1]])
def test_releases_go_out_and_together_prove_nothing(tmp_path, name, supports, taken_back):
    for support, fed in feed(tmp_path, name, supports, taken_back, None if LONG else 7000).items():
        assert fed.releases >= 0.8 * fed.allowed, (support, fed)
        print(f"\n{name} at {support}: {fed}")
        assert not fed.proved and fed.rare <= 0.04 * fed.shown > 0
