"""Lowers the views that fuse: those that only permute, add, drop or repeat axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._graph import NEW, DType
from .._tracer import Tracer, graph, lift
from ._lowering import DeclinedError, lowers
from ._sweeps import get_axes


@lowers("alias", "detach")
def _same(_: DType, x: Any) -> Any:
    return x


@lowers("t")
def _t(_: DType, x: Any) -> Any:
    return x.T


@lowers("transpose.int")
def _transpose(_: DType, x: Any, first: int, second: int) -> Any:
    return np.swapaxes(x, first, second) if x.ndim else x


@lowers("permute")
def _permute(_: DType, x: Any, dims: Sequence[int]) -> Any:
    return np.transpose(x, dims)


@lowers("unsqueeze")
def _unsqueeze(_: DType, x: Any, dim: int) -> Any:
    return np.expand_dims(x, dim)


@lowers("squeeze.dim", "squeeze.dims")
def _squeeze(_: DType, x: Any, dim: int | Sequence[int]) -> Any:
    axes = get_axes(x, dim, empty_means_all=False)
    return np.squeeze(x, tuple(axis for axis in axes if x.shape[axis] == 1))


@lowers("expand")
def _expand(_: DType, x: Any, size: Sequence[int], *, implicit: bool = False) -> Any:
    shape = [x.shape[axis - len(size)] if n == -1 else n for axis, n in enumerate(size)]
    return np.broadcast_to(x, shape)


@lowers("view", "_unsafe_view")
def _view(_: DType, x: Any, size: Sequence[int]) -> Any:
    shape = x.reshape(size).shape
    kept = [axis for axis, n in enumerate(x.shape) if n != 1]
    if [x.shape[axis] for axis in kept] != [n for n in shape if n != 1]:
        raise DeclinedError("it splits or joins axes")
    return Tracer(graph().rearrange(lift(x), [NEW if n == 1 else kept.pop(0) for n in shape]))
