"""The public roundings."""

import builtins
import operator
import warnings
from typing import Any, Literal

import numpy as np

from ._eager import publish
from ._tracer import as_output, deliver, graph, lift

Mode = Literal["half_even", "half_away", "floor", "ceil", "trunc"]

#: More decimals than this, on either side of the point, change nothing further in any type.
_MAX_DECIMALS = 2000


def _to_decimals(
    name: str,
    /,
    x: Any,
    decimals: int = 0,
    out: Any = None,
    *,
    mode: Mode = "half_even",
    exact: bool = False,
) -> Any:
    """`decimals` may be negative. `mode` is "half_even", "half_away", "floor", "ceil" or "trunc".
    By default a float is scaled, rounded and scaled back, as in NumPy; with `exact` its true
    value is rounded, as by Python's `round`. Integers round exactly. `out` may overlap `x`.
    """
    if not isinstance(mode, str):
        raise TypeError(f"mode must be a string, not {type(mode).__name__}")
    decimals = builtins.max(-_MAX_DECIMALS, builtins.min(operator.index(decimals), _MAX_DECIMALS))
    value = lift(x)
    if value.dtype == bool:
        value = graph().cast(value, np.dtype(np.float16))
    return _store(name, graph().round(value, decimals, mode, bool(exact)), out)


def _to_whole(name: str, /, x: Any, out: Any = None) -> Any:
    """`out` may overlap `x`."""
    value = lift(x)
    if name == "rint":
        value = graph().cast(value, np.rint.resolve_dtypes((value.dtype, None))[0])
    mode = {"rint": "half_even", "fix": "trunc"}.get(name, name)
    return _store(name, graph().round(value, mode=mode), out)


def _store(name: str, value: Any, out: Any) -> Any:
    out = as_output(out)
    if out is None:
        return deliver(value, None)
    if not np.can_cast(value.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot cast the {value.dtype} result of {name} to {out.dtype}")
    fits = value.shape == out.shape
    return deliver(value if fits else graph().broadcast_to(value, out.shape), out)


round = publish(_to_decimals, "round", "Rounds to a number of decimals.")
around = publish(_to_decimals, "around", "Another name for `round`.")
rint = publish(_to_whole, "rint", "The nearest whole number; ties go to the even one.")
floor = publish(_to_whole, "floor", "The whole number at or below. Integers are unchanged.")
ceil = publish(_to_whole, "ceil", "The whole number at or above. Integers are unchanged.")
trunc = publish(_to_whole, "trunc", "The whole part. Integers are unchanged.")
fix = publish(_to_whole, "fix", "Another name for `trunc`.")


def round_(
    x: Any, decimals: int = 0, out: Any = None, *, mode: Mode = "half_even", exact: bool = False
) -> Any:
    """A deprecated name for `round`."""
    warnings.warn("scanfold.round_ is deprecated: use round", DeprecationWarning, stacklevel=2)
    return round(x, decimals, out, mode=mode, exact=exact)
