"""The public scans."""

from typing import Any

from ._accumulate import scan
from ._eager import publish


def _running(
    name: str,
    /,
    x: Any,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    """Without an `axis`, `x` is flattened. `dtype` casts each element, and is the result's type.
    `exclusive` leaves each element out of its own result, `reverse` runs from the end, and
    `include_initial` adds the starting value as one more result. That value is `initial`, a
    number or an array of the other axes' shape, or else the identity. Elements at which `where`
    is False act as the identity. `out` may overlap `x`.
    """
    return scan(name, x, axis, dtype, out, exclusive, reverse, include_initial, initial, where)


def _cumulative(
    name: str,
    /,
    x: Any,
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    """The arguments go by keyword, and `axis` is required above rank 1."""
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name} needs an axis for an array of rank {x.ndim}")
    name = name.replace("cumulative_", "cum")
    return scan(name, x, axis, dtype, out, exclusive, reverse, include_initial, initial, where)


cumsum = publish(_running, "cumsum", "The running sum. That of non-negative numbers never falls.")
cumprod = publish(_running, "cumprod", "The running product, with no false overflow.")
cummin = publish(_running, "cummin", "The running minimum. NaN propagates.")
cummax = publish(_running, "cummax", "The running maximum. NaN propagates.")
logcumsumexp = publish(_running, "logcumsumexp", "`log(cumsum(exp(x)))`, without overflow.")
nancumsum = publish(_running, "nancumsum", "`cumsum` with NaN taken as 0.")
nancumprod = publish(_running, "nancumprod", "`cumprod` with NaN taken as 1.")
cumulative_sum = publish(_cumulative, "cumulative_sum", "The Array API's `cumsum`.")
cumulative_prod = publish(_cumulative, "cumulative_prod", "The Array API's `cumprod`.")
