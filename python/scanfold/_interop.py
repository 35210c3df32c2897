"""Takes in other libraries' arrays, and gives results back in the same library."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._graph import Buffer

_DLPACK_HOST_DEVICES = (1, 3, 11)  # the CPU, and memory pinned by CUDA or by ROCm
_DEFAULT_STREAMS = {2: 1, 10: 0}  # by DLPack device type: CUDA's, and ROCm's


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
    if _is_instance(value, "cupy", "ndarray"):
        return "cupy"
    return "jax.numpy" if _is_instance(value, "jax", "Array") else None


def _is_on_host(value: Any) -> bool:
    locate = getattr(value, "__dlpack_device__", None)
    return locate is None or locate()[0] in _DLPACK_HOST_DEVICES


def _hold(tensor: Any, *, writable: bool) -> _native.Tensor:
    """The one place where a tensor's device and stream are decided."""
    if _is_on_host(tensor):
        return _native.Tensor(tensor.__dlpack__(), writable)
    stream = _DEFAULT_STREAMS.get(tensor.__dlpack_device__()[0])
    if stream is None:
        raise TypeError(f"an array on {tensor.device} is not supported: move it to the CPU")
    if _library_of(tensor) != "torch":
        return _native.Tensor(tensor.__dlpack__(stream=stream), writable, stream)
    torch = sys.modules["torch"]
    stream = torch.cuda.current_stream(tensor.device).cuda_stream
    return _native.Tensor(torch.to_dlpack(tensor), writable, stream)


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
    if library or not _is_on_host(value):
        return _hold(value, writable=library == "cupy")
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
    # Only PyTorch's work is known to be on the stream that ours goes on.
    unordered: list[_native.Tensor] = []

    def take(leaf: object) -> object:
        if type(leaf) is np.ndarray or not is_array_like(leaf):
            originals[id(leaf)] = leaf
            return leaf
        if library := _library_of(leaf):
            libraries.add(library)
        buffer = import_array(leaf)
        if library != "torch" and isinstance(buffer, _native.Tensor):
            unordered.append(buffer)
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
        raise TypeError("one call cannot mix PyTorch and JAX arrays, or either and CuPy's")
    results = run(*args, **kwargs)
    if unordered:
        unordered[0].synchronize()
    return _native.map_tree(give, results)
