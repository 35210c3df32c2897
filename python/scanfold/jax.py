"""Compiles functions written in `jax.numpy`, by way of StableHLO."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
from jax.custom_batching import custom_vmap
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from . import _native

__all__ = ["jit", "to_mlir"]

# A function of arrays that closes over none, and returns a list of them.
_Flat = Callable[..., list[jax.Array]]

_TARGET = "scanfold_call"
jax.ffi.register_ffi_target(_TARGET, _native.xla_handler(), platform="cpu")


def _describe(array: Any) -> jax.ShapeDtypeStruct:
    """Leaves out the sharding, which would add ops to the program."""
    kind = jax.typeof(array)
    return jax.ShapeDtypeStruct(  # type: ignore[no-untyped-call]
        kind.shape, kind.dtype, weak_type=kind.weak_type
    )


def _import(traced: jax.stages.Traced) -> str:
    module = traced.lower(lowering_platforms=("cpu",)).compiler_ir("stablehlo")
    return _native.import_stablehlo(
        module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    )


def _call(function: _Flat, *arrays: jax.Array) -> list[jax.Array]:
    """Stages one call of Scanfold, which JAX can batch and differentiate."""

    @custom_vmap
    def run(*arrays: jax.Array) -> list[jax.Array]:
        traced = jax.jit(function, keep_unused=True).trace(*map(_describe, arrays))
        results = [_describe(result) for result in traced.out_info]
        return list(jax.ffi.ffi_call(_TARGET, results)(*arrays, program=_import(traced)))

    @run.def_vmap
    def run_batch(size: int, is_batched: Sequence[bool], *arrays: jax.Array) -> tuple[Any, Any]:
        axes = tuple(0 if flag else None for flag in is_batched)
        results = _call(jax.vmap(function, in_axes=axes, axis_size=size), *arrays)
        return results, [True] * len(results)

    differentiable = jax.custom_jvp(lambda *arrays: run(*arrays))

    @differentiable.defjvp
    def differentiate(primals: Any, tangents: Any) -> tuple[Any, Any]:
        return differentiable(*primals), jax.jvp(function, primals, tangents)[1]

    return list(differentiable(*arrays))


def jit(
    f: Callable[..., Any],
    *,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
) -> Callable[..., Any]:
    """As `jax.jit`, but Scanfold compiles the function, for the CPU.

    The result works on its own and inside `jax.jit`, `vmap` and `grad`. Under `grad` XLA
    computes the derivative; `jit(jax.grad(f))` gives that to Scanfold too. An operation that
    Scanfold lacks raises `scanfold.CompileError`, with its name and the line that used it.
    """

    @functools.wraps(f)
    def staged(*args: Any, **kwargs: Any) -> Any:
        # The arguments become constants of the trace, like all else that f closes over.
        closed, tree = jax.make_jaxpr(lambda: f(*args, **kwargs), return_shape=True)()
        jaxpr = closed.jaxpr

        def flat(*arrays: jax.Array) -> list[jax.Array]:
            return list(jaxpr_as_fun(ClosedJaxpr(jaxpr, arrays))())

        return jax.tree.unflatten(jax.tree.structure(tree), _call(flat, *closed.consts))

    return jax.jit(staged, static_argnums=static_argnums, static_argnames=static_argnames)


def to_mlir(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """Returns `f` in the scanfold dialect, for arguments of these shapes and types.

    The function `main` takes the arguments' leaves, and returns the result's.
    """
    return _import(jax.jit(f, keep_unused=True).trace(*args, **kwargs))
