"""Hot loops, compiled by numba and free of the GIL, so that threads can share them out.

Importing numba takes longer than most commands' work, so only a kernel's first call ever does that. Later processes
load its machine code and call it directly. So a kernel takes arrays and numbers, allocates nothing, and returns
nothing or whole numbers. One that only other kernels call may return anything.
"""

import ctypes
import logging
import marshal
import os
import threading
from collections.abc import Callable, Hashable
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any, cast

import numpy as np

from bloomtally.native.kernel_cache import KernelCache

_NUMBERS = {bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}

_loading = threading.Lock()  # A fork waits for it, since the child could never finish what another thread began.
os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)

logger = logging.getLogger(__name__)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, update_wrapper(Kernel(cast(FunctionType, function)), function))


class Kernel:
    def __init__(self, function: FunctionType) -> None:
        self.py_func = function
        self._loaded: dict[tuple[Hashable, ...], _Loaded] = {}

    def __call__(self, *arguments: Any) -> Any:
        kinds = tuple(map(_kind, arguments))
        if kinds not in self._loaded:
            with _loading:
                if kinds not in self._loaded:
                    self._loaded[kinds] = _Loaded(kinds, *marshal.loads(self._machine_code(kinds)))
        return self._loaded[kinds].call(arguments)

    def _machine_code(self, kinds: tuple[Hashable, ...]) -> bytes:
        stored = KernelCache(self.py_func, kinds)
        if (code := stored.read()) is None:
            _say_why_it_waits()
            from bloomtally.native.compiler import machine_code

            stored.write(code := marshal.dumps(machine_code(self, kinds)))
        return code


@cache
def _say_why_it_waits() -> None:
    logger.warning("Compiling the kernels for this processor. That takes a few seconds, the first time only.")


def _kind(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.ndim, "C" if argument.flags.c_contiguous else "A"
    return type(argument.item() if isinstance(argument, np.generic) else argument)


class _Loaded:
    """Machine code, called by numba's own convention. It returns a status, and writes its results through a pointer."""

    def __init__(self, kinds: tuple[Any, ...], code: bytes, symbol: str, results: int) -> None:
        from llvmlite import binding

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(jit=True)
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)  # It owns the code.
        self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

        types: list[Any] = [ctypes.c_void_p, ctypes.c_void_p]
        for kind in kinds:
            types += [_NUMBERS[kind]] if kind in _NUMBERS else [ctypes.c_int64] * (5 + 2 * kind[1])
        self._function = ctypes.CFUNCTYPE(ctypes.c_int32, *types)(self._engine.get_function_address(symbol))
        self._symbol = symbol
        self._results = results
        self._room = ctypes.c_int64 * (results + 1)

    def call(self, arguments: tuple[Any, ...]) -> Any:
        results = self._room()
        words: list[Any] = [results, self._room()]  # The second would point to an exception.
        for value in arguments:
            if isinstance(value, np.ndarray):
                words += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
            else:
                words.append(value)
        if self._function(*words) not in (0, -2):  # The statuses of a result, and of None.
            raise RuntimeError(f"a kernel failed: {self._symbol}")
        return results[0] if self._results == 1 else tuple(results[: self._results]) or None
