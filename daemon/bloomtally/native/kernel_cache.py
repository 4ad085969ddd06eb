"""Where compiled kernels are kept. It stands in for numba's own cache, which falls short in three ways.

That one ignores an install that is not writable, misses a change to a constant or kernel of another file,
and loads the whole compiler before its first look-up, which takes a third of a second. This one uses
numba's internals, so pyproject.toml pins numba's minor version.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _ingredients(function: FunctionType) -> Iterator[object]:
    """Its file, and the constants, kernels and intrinsics that it names."""
    yield function.__qualname__, _source(function.__code__.co_filename)
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        inner = getattr(value, "py_func", None) or getattr(value, "_defn", None)
        if inner and inner is not function:
            yield from _ingredients(inner)
        elif hasattr(value, "__float__") or isinstance(value, tuple):
            yield name, value


class KernelCache:
    def __init__(self, function: FunctionType) -> None:
        self._function = function
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        own = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(home, "bloomtally"))
        self._folders = Path(function.__code__.co_filename).with_name("__pycache__"), own
        self.cache_path = str(self._folders[0])

    def _name(self, signature: Any, codegen: Any) -> str:
        build = sys.version_info[:2], numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        key = repr([build, signature, *_ingredients(self._function)])
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._name(signature, context.codegen())
        for folder in self._folders:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                payload = pickle.loads((folder / name).read_bytes())
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *payload)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """In the first folder that takes it. With none, the kernel is compiled again next time."""
        if compiled.library.has_dynamic_globals:
            return
        name, payload = self._name(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    (draft := Path(scratch, name)).write_bytes(payload)
                    draft.replace(folder / name)
                return
