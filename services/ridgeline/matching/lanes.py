"""Sixteen 32-bit integers that numba keeps in vector registers.

LLVM lowers the same operations to one AVX-512 register, two of AVX2, or four of SSE or NEON.
Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _operation(result: Any, emit: Callable[..., ir.Value], *arguments: Any) -> tuple[Any, Any]:
    return result(*arguments), lambda context, builder, signature, values: emit(builder, *values)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 16 words from a flat index of a contiguous 32-bit array."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch the cache line at a flat index. It is harmless past the array's end."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _WORD(0), _WORD(3), _WORD(1))

    return types.void(array, types.intp), emit


@intrinsic
def splat(typing: Any, word: Any) -> Any:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        first = builder.insert_element(_VECTOR(None), value, _WORD(0))
        return builder.shuffle_vector(first, first, _VECTOR(None))

    return _operation(_lanes, emit, types.uint32)


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    """The set bits of each lane, or of one 32-bit word."""
    kind, name = (_lanes, "v16i32") if value == _lanes else (types.int32, "i32")
    return _operation(kind, lambda b, v: _call(b, f"llvm.ctpop.{name}", v.type, v), kind)


@intrinsic
def highest(typing: Any, first: Any, second: Any) -> Any:
    """The greater of each two lanes."""
    return _operation(
        _lanes, lambda b, *v: _call(b, "llvm.smax.v16i32", _VECTOR, *v), _lanes, _lanes
    )


def _reduction(name: str) -> Any:
    def typed(typing: Any, lanes: Any) -> Any:
        function = f"llvm.vector.reduce.{name}.v16i32"
        return _operation(types.int32, lambda b, v: _call(b, function, _WORD, v), _lanes)

    return intrinsic(typed)


total = _reduction("add")
peak = _reduction("smax")


def _define(python: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, first: Any, second: Any) -> Any:
        return _operation(_lanes, lambda b, *v: getattr(b, instruction)(*v), _lanes, _lanes)

    @overload(python)
    def typed(first, second):  # type: ignore[no-untyped-def]
        return (lambda first, second: apply(first, second)) if first == second == _lanes else None


for _python, _instruction in (
    (operator.add, "add"),
    (operator.sub, "sub"),
    (operator.mul, "mul"),
    (operator.xor, "xor"),
):
    _define(_python, _instruction)
