"""Sixteen 32-bit integers or floats that numba keeps in vector registers.

LLVM lowers the same operations to one AVX-512 register, two of AVX2, or four of SSE or NEON.
Arrays must be contiguous and are indexed flat. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 16
_WORD = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.real = isinstance(element, types.Float)
        self.element = types.float32 if self.real else types.uint32
        self.vector = ir.VectorType(ir.FloatType() if self.real else _WORD, LANES)
        super().__init__(f"lanes of {self.element}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, from which lanes load twice as fast."""
    room = np.empty(values.size + LANES, values.dtype)
    copy = room[-room.ctypes.data % 64 // values.itemsize :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _operation(emit: Callable[..., Any], result: Any, *arguments: Any) -> tuple[Any, Any]:
    return result(*arguments), lambda context, builder, signature, values: emit(builder, *values)


def _access(emit: Callable[..., Any], result: Any, array: Any, *rest: Any) -> tuple[Any, Any]:
    """An operation whose first two arguments, an array and an index, give it an address."""

    def addressed(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(
            builder.gep(data, [values[1]]), _Lanes(array.dtype).vector.as_pointer()
        )
        return emit(builder, address, *values[2:])

    return result(array, types.intp, *rest), addressed


def _has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


@intrinsic
def has_avx512(typing: Any) -> Any:
    """Whether lanes take one register of 32, rather than two or more. It compiles to a constant."""
    return types.boolean(), lambda context, *_: ir.IntType(1)(int(_has(context, "avx512f")))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    return _access(lambda b, address: b.load(address, align=4), _Lanes(array.dtype), array)


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(builder: ir.IRBuilder, address: ir.Value, value: ir.Value) -> None:
        builder.store(value, address, align=4)

    return _access(emit, types.void, array, lanes)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch a cache line. It is harmless past the array's end."""

    def emit(builder: ir.IRBuilder, address: ir.Value) -> None:
        line = builder.bitcast(address, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, _WORD(0), _WORD(3), _WORD(1))

    return _access(emit, types.void, array)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    lanes = _Lanes(value)

    def emit(builder: ir.IRBuilder, scalar: ir.Value) -> ir.Value:
        first = builder.insert_element(lanes.vector(None), scalar, _WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)(None))

    return _operation(emit, lanes, lanes.element)


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The set bits of one 32-bit word."""
    return _operation(lambda b, v: _call(b, "llvm.ctpop.i32", _WORD, v), types.int32, types.int32)


@intrinsic
def popcount64(typing: Any, word: Any) -> Any:
    return _operation(
        lambda b, v: _call(b, "llvm.ctpop.i64", v.type, v), types.uint64, types.uint64
    )


@intrinsic
def popcounts(typing: Any, *terms: Any) -> Any:
    """The set bits of each lane, summed over up to seven terms."""
    lanes, octets = terms[0], ir.VectorType(ir.IntType(8), 4 * LANES)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        vectors = cgutils.unpack_tuple(builder, values[0])
        if _has(context, "avx512vpopcntdq"):
            counts = [_call(builder, "llvm.ctpop.v16i32", v.type, v) for v in vectors]
            return reduce(builder.add, counts)
        # Other processors count by bytes, and gathering those into lanes is best done once.
        counts = [
            _call(builder, "llvm.ctpop.v64i8", octets, builder.bitcast(v, octets)) for v in vectors
        ]
        sums = builder.bitcast(reduce(builder.add, counts), lanes.vector)
        return builder.lshr(builder.mul(sums, lanes.vector(0x01010101)), lanes.vector(24))

    return lanes(types.StarArgTuple.from_types(terms)), emit


@intrinsic
def pair_products(typing: Any, lanes: Any, other: Any) -> Any:
    """The dot product of each lane's two signed 16-bit halves with `other`'s: one instruction."""
    halves, wide = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(_WORD, 2 * LANES)

    def emit(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        products = builder.mul(*(builder.sext(builder.bitcast(v, halves), wide) for v in values))
        places = (lanes.vector(list(range(half, 2 * LANES, 2))) for half in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, at) for at in places))

    return _operation(emit, lanes, lanes, lanes)


@intrinsic
def at_least(typing: Any, lanes: Any, floor: Any, otherwise: Any) -> Any:
    """Each lane where it reaches `floor`'s, and `otherwise`'s where not. Integers are signed."""

    def emit(builder: ir.IRBuilder, value: ir.Value, limit: ir.Value, other: ir.Value) -> ir.Value:
        compare = builder.fcmp_ordered if lanes.real else builder.icmp_signed
        return builder.select(compare(">=", value, limit), value, other)

    return _operation(emit, lanes, lanes, lanes, lanes)


@intrinsic
def which_at_least(typing: Any, lanes: Any, floor: Any) -> Any:
    """A bit for each lane, from the lowest: whether it reaches `floor`'s. Integers are signed."""

    def emit(builder: ir.IRBuilder, value: ir.Value, limit: ir.Value) -> ir.Value:
        compare = builder.fcmp_ordered if lanes.real else builder.icmp_signed
        bits = builder.bitcast(compare(">=", value, limit), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation(emit, types.uint64, lanes, lanes)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit of 64. There must be one."""
    name, undefined_for_none = "llvm.cttz.i64", ir.IntType(1)(1)
    return _operation(
        lambda b, v: _call(b, name, v.type, v, undefined_for_none), types.uint64, types.uint64
    )


@intrinsic
def row_distances(typing: Any, array: Any, index: Any, row: Any, mask: Any) -> Any:
    """The bits by which each of 16 rows of 64-bit words differs from `row`, under `mask`.

    Both are tuples, as long as a row. `index` counts words.
    """
    width = len(row)
    words = ir.VectorType(ir.IntType(64), width * LANES)

    def repeated(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
        vector = words(None)
        for place, value in enumerate(cgutils.unpack_tuple(builder, values)):
            vector = builder.insert_element(vector, value, _WORD(place))
        places = ir.VectorType(_WORD, words.count)(list(range(width)) * LANES)
        return builder.shuffle_vector(vector, vector, places)

    def emit(builder: ir.IRBuilder, address: ir.Value, own: ir.Value, kept: ir.Value) -> ir.Value:
        loaded = builder.load(builder.bitcast(address, words.as_pointer()), align=8)
        differing = builder.and_(
            builder.xor(loaded, repeated(builder, own)), repeated(builder, kept)
        )
        counts = _call(builder, f"llvm.ctpop.v{words.count}i64", words, differing)
        counts = builder.trunc(counts, ir.VectorType(_WORD, words.count))
        columns = (list(range(word, words.count, width)) for word in range(width))
        places = map(ir.VectorType(_WORD, LANES), columns)
        return reduce(builder.add, (builder.shuffle_vector(counts, counts, at) for at in places))

    return _access(emit, _Lanes(types.uint32), array, row, mask)


def _define(name: str) -> None:
    @intrinsic
    def apply(typing: Any, lanes: Any, other: Any) -> Any:
        def emit(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
            if lanes.real:
                return getattr(builder, f"f{name}")(*values, flags=["contract"])
            return getattr(builder, name)(*values)

        return _operation(emit, lanes, lanes, lanes)

    @overload(getattr(operator, name))
    def typed(first, second):  # type: ignore[no-untyped-def]
        if isinstance(first, _Lanes) and first == second:
            return lambda first, second: apply(first, second)


for _name in ("add", "sub", "mul", "xor"):
    _define(_name)
