import os
import subprocess
import sys

KERNEL = """
from bloomtally.native.kernel import kernel
from other import FACTOR

@kernel
def scaled(x):
    return x * FACTOR

print(scaled(2), len(scaled.stats.cache_hits))
"""


def run(folder):
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "own"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, folder / "main.py"], env=env, text=True).split()


def test_a_kernel_is_cached_until_a_constant_of_another_file_changes(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    assert [run(tmp_path), run(tmp_path)] == [["6", "0"], ["6", "1"]]
    (tmp_path / "other.py").write_text("FACTOR = 4")
    assert run(tmp_path) == ["8", "0"]


def test_an_install_that_cannot_be_written_caches_in_the_users_folder(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    (tmp_path / "__pycache__").touch()  # Permissions would not stop root.
    assert [run(tmp_path), run(tmp_path)] == [["6", "0"], ["6", "1"]]
    assert len(list((tmp_path / "own").iterdir())) == 1
