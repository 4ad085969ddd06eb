"""The LLVM code of each of `instructions`."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

from bloomtally.native.instructions import LANES

_VECTOR = ir.VectorType(ir.IntType(64), LANES)
_BYTES = ir.VectorType(ir.IntType(8), 64)


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Of element args[1] of the contiguous array args[0], counted flat and never checked."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def _load(_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _VECTOR), align=1)

    return _lanes(array, numba.int64), emit


def _store(_context: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, _VECTOR), align=1)

    return numba.void(array, numba.int64, _lanes), emit


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, flag = _address(context, builder, signature, args, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # To read, to keep, of data.

    return numba.void(array, numba.int64), emit


def _word_at(_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, ir.IntType(64)), align=1)

    return numba.uint64(array, numba.int64), emit


def _bytes_like(_context: Any, array: Any, index: Any, byte: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        text = builder.load(_address(context, builder, signature, args, _BYTES), align=1)
        return builder.bitcast(builder.icmp_unsigned("==", text, _repeated(builder, args[2], _BYTES)), ir.IntType(64))

    return numba.uint64(array, numba.int64, numba.uint8), emit


def _beyond(_context: Any, array: Any, index: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(array.dtype), 64)
        numbers = builder.load(_address(context, builder, signature, args, vector), align=1)
        above, below = (_repeated(builder, bound, vector) for bound in (args[2], builder.neg(args[2])))
        flags = builder.or_(builder.icmp_signed(">=", numbers, above), builder.icmp_signed("<=", numbers, below))
        return builder.bitcast(flags, ir.IntType(64))

    return numba.uint64(array, numba.int64, array.dtype), emit


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None))


def _spread(_context: Any, word: Any) -> Any:
    return _lanes(numba.int64), lambda context, builder, signature, args: _repeated(builder, args[0], _VECTOR)


def _of_two(instruction: str) -> Any:
    def typed(_context: Any, one: Any, other: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, args: getattr(builder, instruction)(*args)

    return intrinsic(typed)


def _occupied(_context: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], ir.Constant(_VECTOR, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return numba.uint64(_lanes), emit


def _of_one(name: str, result: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(context.get_value_type(result), [_VECTOR])
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}.v8i64", fnty=kind), args)

    def typed(_context: Any, value: Any) -> Any:
        return result(_lanes), emit

    return intrinsic(typed)


def _popcount(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


def _trailing_zeros(_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


popcount: Callable[[Any], int] = intrinsic(_popcount)
trailing_zeros: Callable[[Any], int] = intrinsic(_trailing_zeros)
load = intrinsic(_load)
store = intrinsic(_store)
prefetch = intrinsic(_prefetch)
word_at = intrinsic(_word_at)
bytes_like = intrinsic(_bytes_like)
beyond = intrinsic(_beyond)
spread = intrinsic(_spread)
both = _of_two("and_")
either = _of_two("or_")
occupied = intrinsic(_occupied)
plus = _of_two("add")
lane_ones = _of_one("ctpop", _lanes)
summed = _of_one("vector.reduce.add", numba.int64)
