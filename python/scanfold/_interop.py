"""Takes in other libraries' arrays, and gives results back in the same library."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._graph import Buffer

_DLPACK_HOST_DEVICES = (1, 3, 11)  # the CPU, and memory pinned by CUDA or by ROCm


def is_array_like(value: object) -> bool:
    """Whether an argument is an array. Like a Python number, a NumPy scalar is not."""
    kind = type(value)
    return not issubclass(kind, np.generic) and (
        hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
    )


def _is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we do not import: if nobody has, the answer is no."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _library_of(value: object) -> str | None:
    """The module whose `from_dlpack` makes arrays like this one, unless that is NumPy."""
    if _is_instance(value, "torch", "Tensor"):
        return "torch"
    return "jax.numpy" if _is_instance(value, "jax", "Array") else None


def _hold(tensor: Any, *, writable: bool) -> _native.Tensor:
    """The one place where a tensor's device and stream are decided."""
    if tensor.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
        raise TypeError(f"an array on {tensor.device} is not supported: move it to the CPU")
    return _native.Tensor(tensor.__dlpack__(), writable)


def import_array(value: Any) -> Buffer:
    """Views anything like an array, with no copy if it has memory of its own."""
    if _is_instance(value, "numpy.ma", "MaskedArray"):
        raise TypeError("a masked array is not supported: pass x.data with where=~x.mask")
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    library = _library_of(value)
    if library == "torch":
        if value.requires_grad:
            raise TypeError(
                "a tensor that requires grad is not supported: detach it, or use "
                'torch.compile(model, backend="scanfold")'
            )
        resolved = value.resolve_conj().resolve_neg()
        return _hold(resolved, writable=resolved is value)
    if library:
        return _hold(value, writable=False)
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    # This may be a copy, so what `out=` wrote to it would be lost.
    array = np.asarray(value).view()
    array.flags.writeable = False
    return array


def call_with_buffers(run: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Calls `run`, which takes only NumPy arrays and `Tensor`s, on any arrays."""
    libraries: set[str] = set()
    originals: dict[int, object] = {}

    def take(leaf: object) -> object:
        if type(leaf) is np.ndarray or not is_array_like(leaf):
            originals[id(leaf)] = leaf
            return leaf
        if library := _library_of(leaf):
            libraries.add(library)
        buffer = import_array(leaf)
        originals[id(buffer)] = leaf
        return buffer

    def give(leaf: object) -> object:
        if id(leaf) in originals:
            return originals[id(leaf)]
        if libraries and is_array_like(leaf):
            return originals.setdefault(id(leaf), sys.modules[min(libraries)].from_dlpack(leaf))
        return leaf

    args, kwargs = _native.map_tree(take, (args, kwargs))
    if len(libraries) > 1:
        raise TypeError("one call cannot mix PyTorch and JAX arrays")
    return _native.map_tree(give, run(*args, **kwargs))
