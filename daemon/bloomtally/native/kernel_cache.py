"""Where compiled kernels are kept: beside their source, or in the user's cache where an install is not writable.

numba's own cache ignores such an install, misses a change to a constant or kernel of another file,
and loads the whole compiler before its first look-up.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType

_CHECKSUM_BYTES = 32
_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_ENABLE_AVX", "NUMBA_OPT")


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _ingredients(function: FunctionType) -> Iterator[object]:
    """Its file, and the constants and kernels that it names."""
    yield function.__qualname__, _source(function.__code__.co_filename)
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        inner = getattr(value, "py_func", None) or getattr(value, "_defn", None)
        if inner and inner is not function:
            yield from _ingredients(inner)
        elif hasattr(value, "__float__") or isinstance(value, tuple):
            yield name, value


@cache
def _build() -> str:
    """All else that machine code depends on."""
    import llvmlite
    from llvmlite import binding

    processor = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    if (features := os.environ.get("NUMBA_CPU_FEATURES")) is None:
        features = binding.get_host_cpu_features().flatten()
    compiler = [_source(str(Path(__file__).with_name(name))) for name in ("compiler.py", "lowering.py")]
    versions = sys.version_info[:2], llvmlite.__version__
    return repr([versions, compiler, binding.get_process_triple(), processor, features, *map(os.getenv, _SETTINGS)])


class KernelCache:
    """Of one function, compiled for one kind of arguments."""

    def __init__(self, function: FunctionType, arguments: object) -> None:
        key = repr([_build(), arguments, *_ingredients(function)])
        name = f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        own = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(home, "bloomtally"))
        self._paths = Path(function.__code__.co_filename).with_name("__pycache__") / name, own / name

    def read(self) -> bytes | None:
        """A file that is damaged, or half written, counts as absent."""
        for path in self._paths:
            with suppress(OSError):
                stored = path.read_bytes()
                if hashlib.sha256(payload := stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
                    return payload
        return None

    def write(self, payload: bytes) -> None:
        """In the first folder that takes it. With none, the kernel is compiled again next time."""
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(hashlib.sha256(payload).digest() + payload)
                return
