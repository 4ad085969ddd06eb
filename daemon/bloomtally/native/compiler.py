"""From a kernel to machine code that needs nothing of numba. It uses numba's internals, so its version is pinned."""

from functools import cache
from types import FunctionType
from typing import Any

import numba

from bloomtally.native import lowering
from bloomtally.native.instructions import Instruction
from bloomtally.native.kernel import Kernel

_NUMBERS = {bool: numba.boolean, int: numba.int64, float: numba.float64}
_OF_NUMBA = ("numba_", "NRT_", "Py", "_Py")  # Functions that only a process with numba has.


@cache
def dispatcher(kernel: Kernel) -> Any:
    """The kernel for numba, with the kernels and instructions that it names in the forms that numba knows."""
    function = kernel.py_func
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(value := names.get(name), Kernel):
            names[name] = dispatcher(value)
        elif isinstance(value, Instruction):
            names[name] = getattr(lowering, value.name)
    bare = numba.njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    compiled = bare(FunctionType(function.__code__, names))
    # Or numba compiles it again for each constant, and each width of number, that another kernel calls it with.
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, keywords: template(tuple(map(_widened, types)), keywords)
    return compiled


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    return numba.int64 if kind == numba.int32 else kind


def machine_code(kernel: Kernel, kinds: tuple[Any, ...]) -> tuple[bytes, str, int]:
    """An object file, the kernel's symbol in it, and how many numbers it returns."""
    types = tuple(_NUMBERS.get(kind) or numba.types.Array(numba.from_dtype(kind[0]), *kind[1:]) for kind in kinds)
    dispatcher(kernel).compile(types)
    compiled = dispatcher(kernel).overloads[types]
    library = compiled.library

    returned = compiled.signature.return_type
    results = (
        [] if returned == numba.void else list(returned) if isinstance(returned, numba.types.BaseTuple) else [returned]
    )
    if any(numba.types.unliteral(result) != numba.int64 for result in results):
        raise TypeError(f"{kernel.py_func.__name__} returns {returned}, and a kernel may return only int64")
    needed = [function.name for function in library._final_module.functions if function.is_declaration]
    if library.has_dynamic_globals or any(name.startswith(_OF_NUMBA) for name in needed):
        raise TypeError(f"{kernel.py_func.__name__} needs numba as it runs: {needed}")
    return library._get_compiled_object(), compiled.fndesc.mangled_name, len(results)
