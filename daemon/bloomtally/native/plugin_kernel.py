"""Kernels for audits. They run with all of numba, so they may allocate, draw random numbers and return arrays."""

import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from bloomtally.native.kernel_cache import KernelCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function over arrays and numbers on its first call."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _Cache(cast(FunctionType, function))
    return cast(Function, compiled)


class _Cache:
    """What a numba dispatcher asks of its cache."""

    cache_path = None

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    def _stored(self, signature: Any) -> KernelCache:
        return KernelCache(self._function, (numba.__version__, signature))

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (payload := self._stored(signature).read()) is None:
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:
            self._stored(signature).write(serialize.dumps(compiled._reduce()))
