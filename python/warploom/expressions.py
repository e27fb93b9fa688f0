"""Epilogues from Python's operators. These two are the same:

    warploom.linear(x, w, epilogue="gelu(0.5 * acc) + skip", operands={"skip": skip})

    from warploom.expressions import acc, gelu, operand
    warploom.linear(x, w, epilogue=gelu(0.5 * acc) + operand("skip"), operands={"skip": skip})

Building an expression takes longer than a launch, so build it once.
"""

import functools
import numbers
from collections.abc import Callable

from warploom._core import Node
from warploom._errors import InputTypeError


class Expression:
    """A part of an epilogue. It is immutable, and one that is used twice is computed once."""

    # Makes NumPy's scalars leave an operation with an expression to it.
    __array_ufunc__ = None

    def __init__(self, node: Node) -> None:
        self._node = node

    def __add__(self, other: "Value") -> "Expression":
        return Expression(self._node + _node_of(other))

    def __radd__(self, other: float) -> "Expression":
        return Expression(_node_of(other) + self._node)

    def __sub__(self, other: "Value") -> "Expression":
        return Expression(self._node - _node_of(other))

    def __rsub__(self, other: float) -> "Expression":
        return Expression(_node_of(other) - self._node)

    def __mul__(self, other: "Value") -> "Expression":
        return Expression(self._node * _node_of(other))

    def __rmul__(self, other: float) -> "Expression":
        return Expression(_node_of(other) * self._node)

    def __truediv__(self, other: "Value") -> "Expression":
        return Expression(self._node / _node_of(other))

    def __rtruediv__(self, other: float) -> "Expression":
        return Expression(_node_of(other) / self._node)

    def __neg__(self) -> "Expression":
        return Expression(-self._node)

    def __abs__(self) -> "Expression":
        return abs(self)

    @functools.cached_property
    def _epilogue_text(self) -> str:
        return self._node.text([])

    def __str__(self) -> str:
        return self._epilogue_text


Value = Expression | float


def _node_of(value: object) -> Node:
    if isinstance(value, Expression):
        return value._node
    if isinstance(value, numbers.Real):
        return Node(float(value))
    raise InputTypeError(
        f"an expression is made of expressions and numbers, not {type(value).__name__}: "
        "call an array operand(NAME), and give it in operands="
    )


def _call(function: str, *arguments: Value) -> Expression:
    return Expression(Node.call(function, [_node_of(argument) for argument in arguments]))


def _unary(function: str) -> Callable[[Value], Expression]:
    return functools.partial(_call, function)


acc = Expression(Node.acc())
"""The product's element, in f32."""


def operand(name: str) -> Expression:
    """The array or number of that name in `operands=`."""
    return Expression(Node.operand(name))


def with_outputs(result: Value, /, **outputs: Value) -> str:
    """The epilogue that writes `outputs` as well as `result`. A product returns them all, in this order."""
    return _node_of(result).text([(name, _node_of(value)) for name, value in outputs.items()])


def min(x: Value, y: Value) -> Expression:
    return _call("min", x, y)


def max(x: Value, y: Value) -> Expression:
    return _call("max", x, y)


def clamp(x: Value, least: Value, most: Value) -> Expression:
    return _call("clamp", x, least, most)


abs, relu, gelu, gelu_tanh = map(_unary, ("abs", "relu", "gelu", "gelu_tanh"))
silu, sigmoid, tanh, exp = map(_unary, ("silu", "sigmoid", "tanh", "exp"))
gate, up, swiglu, geglu = map(_unary, ("gate", "up", "swiglu", "geglu"))
even, odd = map(_unary, ("even", "odd"))
swiglu_interleaved, geglu_interleaved = map(_unary, ("swiglu_interleaved", "geglu_interleaved"))
row_sum, row_mean, row_max, row_min = map(_unary, ("row_sum", "row_mean", "row_max", "row_min"))
col_sum, col_mean, col_max, col_min = map(_unary, ("col_sum", "col_mean", "col_max", "col_min"))
