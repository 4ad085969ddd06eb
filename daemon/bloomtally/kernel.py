"""How hot loops are compiled: cached on disk, and free of the GIL so that threads can share them out."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function over arrays and numbers on its first call."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def _popcount(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


def _trailing_zeros(_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


# Single instructions on a 64-bit word, for use inside kernels.
popcount: Callable[[Any], int] = intrinsic(_popcount)
trailing_zeros: Callable[[Any], int] = intrinsic(_trailing_zeros)
