"""Explicit vector instructions for the two window kernels.

LLVM vectorises a plain loop over filters, but keeps the running sums in memory. These types keep a
block of filters in registers for a whole text. They lower to portable LLVM vectors, so AVX2,
AVX-512 and NEON each get their own instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

intrinsic: Callable[[Callable[..., Any]], Any] = _intrinsic
LANES = {types.int16: 64, types.int32: 16, types.float32: 16}


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES[vector.element]))


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, lanes: int) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    block = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(start, block.as_pointer()), block


def _greater(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if vector.element == types.float32 else builder.icmp_signed
    return compare(">", left, right)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """A block from the flat position `at` of a contiguous array; int8 widens to int16."""
    vector = Vector(types.int16 if array.dtype == types.int8 else array.dtype)

    def emit(context: Any, builder: Any, __: Any, values: Any) -> Any:
        address, block = _address(
            context, builder, array, values[0], values[1], LANES[vector.element]
        )
        loaded = builder.load(address, align=1, typ=block)
        wide = context.get_value_type(vector)
        return builder.sext(loaded, wide) if array.dtype == types.int8 else loaded

    return vector(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, __: Any, values: Any) -> Any:
        address, _ = _address(context, builder, array, values[0], values[1], LANES[vector.element])
        builder.store(values[2], address, align=1)
        return context.get_dummy_value()

    return (types.void(array, types.intp, vector), emit) if array.dtype == vector.element else None


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A block with `value` in every lane."""
    vector = Vector(value)

    def emit(context: Any, builder: Any, __: Any, values: Any) -> Any:
        empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES[value]), None)
        first = builder.insert_element(empty, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, zeros)

    return vector(value), emit


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    def emit(__: Any, builder: Any, ___: Any, values: Any) -> Any:
        return builder.fadd(*values) if left.element == types.float32 else builder.add(*values)

    return left(left, left), emit


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def emit(__: Any, builder: Any, ___: Any, values: Any) -> Any:
        return builder.select(_greater(builder, left, *values), *values)

    return left(left, left), emit


@intrinsic
def where_greater(_: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(__: Any, builder: Any, ___: Any, values: Any) -> Any:
        return builder.select(_greater(builder, left, *values[:2]), *values[2:])

    return chosen(left, left, chosen, chosen), emit


@intrinsic
def add_scaled(_: Any, target: Any, to: Any, scale: Any, source: Any, at: Any) -> Any:
    """A block of target[to:] += scale * source[at:], in float32."""

    def emit(context: Any, builder: Any, __: Any, values: Any) -> Any:
        lanes = LANES[types.float32]
        written, block = _address(context, builder, target, values[0], values[1], lanes)
        read, _ = _address(context, builder, source, values[3], values[4], lanes)
        product = builder.fmul(values[2], builder.load(read, align=1, typ=block))
        total = builder.fadd(builder.load(written, align=1, typ=block), product)
        builder.store(total, written, align=1)
        return context.get_dummy_value()

    return types.void(target, types.intp, scale, source, types.intp), emit


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """In float32."""

    def emit(__: Any, builder: Any, ___: Any, values: Any) -> Any:
        return builder.fmul(*values)

    return left(left, left), emit
