"""The work on one chunk: the steps of Transforms/Piecewise.h, on NumPy arrays.

Nothing here knows one statistic from another. Each step traces the public function, and has the
compiler take the named op apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._graph import Shape, Value
from .._jit import jit
from .._native import Step
from .._tracer import Tracer, graph, lift

Array = np.ndarray[Any, Any]
#: The state of a monoid, as one array for each of its parts.
State = tuple[Array, ...]


@dataclass(frozen=True)
class Operation:
    """A public function with all its arguments but the arrays."""

    function: Any
    options: dict[str, Any]
    dtype: np.dtype[Any]
    is_masked: bool
    #: The axes that it reduces or scans, in order.
    axes: tuple[int, ...] = ()

    def along(self, axes: Sequence[int], **options: Any) -> "Operation":
        return replace(self, axes=tuple(sorted(axes)), options=self.options | options)

    def run(self, x: Array, where: Array | None = None, initial: Array | None = None) -> Array:
        return np.asarray(self.function(x, **self._keywords(where, initial)))

    def step(
        self,
        step: Step,
        x: Array,
        operands: Sequence[Array] = (),
        *,
        where: Array | None = None,
        initial: Array | None = None,
        carries: Sequence[State] = (),
    ) -> State:
        """`carries`, nearest first, go before the state that `operands` are."""
        if self.is_masked and where is None:
            where = np.array(True)
        keywords = self._keywords(where, initial)
        parts = _step(self.function, keywords, self.axes, step, x, operands, carries)
        return tuple(map(np.asarray, parts))

    def _keywords(self, where: Array | None, initial: Array | None) -> dict[str, Any]:
        arrays = {"where": where, "initial": initial}
        return self.options | {name: a for name, a in arrays.items() if a is not None}


@jit
def _step(
    function: Any,
    keywords: dict[str, Any],
    axes: tuple[int, ...],
    step: Step,
    x: Any,
    operands: Sequence[Any],
    carries: Sequence[Sequence[Any]],
) -> list[Tracer]:
    result = lift(function(x, **keywords))
    state: list[Value] = [lift(part) for part in operands]
    for carry in carries:
        state = graph().piecewise(result, Step.CARRY, [*map(lift, carry), *state], x.shape)

    shape = result.shape
    if step is Step.MERGE or (step is Step.START and "keepdims" in keywords):
        shape = tuple(size for axis, size in enumerate(x.shape) if axis not in axes)
    elif step is Step.START:
        shape = tuple(size + (axis in axes) for axis, size in enumerate(shape))
    return [Tracer(part) for part in graph().piecewise(result, step, state, shape)]


def stand_in(shape: Shape, dtype: np.dtype[Any]) -> Array:
    """An array that takes no memory, for a step that reads only its shape and type."""
    return np.broadcast_to(np.zeros((), dtype), shape)
