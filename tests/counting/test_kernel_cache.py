import os
import subprocess
import sys

import numpy as np
import pytest

from bloomtally.native.kernel import kernel

KERNEL = """
import sys
from bloomtally.native.kernel import kernel
from other import FACTOR

@kernel
def scaled(x):
    return x * FACTOR

print(scaled(2), "numba" in sys.modules)
"""


def run(folder):
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "own"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, folder / "main.py"], env=env, text=True).split()


def test_a_kernel_is_cached_until_a_constant_of_another_file_changes(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    assert [run(tmp_path), run(tmp_path)] == [["6", "True"], ["6", "False"]]
    (tmp_path / "other.py").write_text("FACTOR = 4")
    assert run(tmp_path) == ["8", "True"]


def test_an_install_that_cannot_be_written_caches_in_the_users_folder(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    (tmp_path / "__pycache__").touch()  # Permissions would not stop root.
    assert [run(tmp_path), run(tmp_path)] == [["6", "True"], ["6", "False"]]
    assert len(list((tmp_path / "own").iterdir())) == 1


def test_a_damaged_file_is_compiled_again_and_the_wait_is_explained(tmp_path, capfd):
    (tmp_path / "main.py").write_text(KERNEL)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    run(tmp_path)
    (stored,) = (tmp_path / "__pycache__").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert run(tmp_path) == ["6", "True"]
    assert capfd.readouterr().err.count("Compiling the kernels") == 2
    assert run(tmp_path) == ["6", "False"]
    assert capfd.readouterr().err == ""


def test_a_plugins_kernel_may_allocate_and_is_cached_too(tmp_path):
    source = KERNEL.replace("native.kernel", "plugin").replace("import sys", "import numpy as np")
    source = source.replace("x * FACTOR", "np.full(x, FACTOR)").replace(
        '"numba" in sys.modules', "len(scaled.stats.cache_hits)"
    )
    (tmp_path / "main.py").write_text(source)
    (tmp_path / "other.py").write_text("FACTOR = 3")
    assert [run(tmp_path), run(tmp_path)] == [["[3", "3]", "0"], ["[3", "3]", "1"]]


@kernel
def weighted(table, weights, factor, twice, number, into):
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            into[row] += table[row, column] * weights[column] * factor * (2 if twice else 1)
    return number + 1, table.size


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-2, 1::3], np.s_[:0]])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float64])
@pytest.mark.parametrize("twice", [False, np.True_])
def test_arguments_of_every_kind_reach_the_machine_code(view, dtype, twice):
    table = np.arange(35, dtype=dtype).reshape(5, 7)[view]
    weights = np.frombuffer(bytes(range(table.shape[1])), np.uint8)
    into = np.zeros(len(table))
    assert weighted(table, weights, 0.5, twice, np.int64(-(2**40)), into) == (1 - 2**40, table.size)
    assert into.tolist() == (table.astype(float) @ weights * (1 if twice else 0.5)).tolist()


def test_a_kernel_that_raises_is_an_error():
    @kernel
    def failing(number):
        if number:
            raise ValueError

    assert failing(0) is None
    with pytest.raises(RuntimeError, match="failing"):
        failing(1)


def test_a_kernel_that_could_not_run_without_numba_is_refused():
    with pytest.raises(TypeError, match="only int64"):
        kernel(lambda number: number / 2)(1)
    with pytest.raises(TypeError, match="needs numba"):
        kernel(lambda number: np.random.randint(number))(3)
