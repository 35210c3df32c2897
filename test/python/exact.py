"""The numerical contract's bounds, checked against arithmetic on Python's integers."""

import math

import ml_dtypes
import numpy as np

#: Bits kept below the binary point by divisions, roots and long products.
GUARD = 256

SUM_TOLERANCE = {2: 2.0**-16, 4: 2.0**-32, 8: 2.0**-44}


def _integers(x):
    """Returns integers `n` and one `exponent` such that x = n * 2**exponent."""
    mantissa, exponent = np.frexp(x.astype(np.float64))
    least = int(exponent.min(initial=0))
    whole = np.ldexp(mantissa, 53).astype(np.int64).astype(object)
    return whole << (exponent - least).astype(object), least - 53


def _split(n, exponent):
    """n * 2**exponent as the sum of two floats, whose error is far below any ulp."""
    extra = max(n.bit_length() - 106, 0)
    n >>= extra
    high = float(n)
    if n and n.bit_length() + exponent + extra > 1024:
        return math.copysign(math.inf, high), 0.0
    return math.ldexp(high, exponent + extra), math.ldexp(n - int(high), exponent + extra)


def _to_floats(n, exponent):
    return (np.asarray(part, np.float64) for part in np.frompyfunc(_split, 2, 2)(n, exponent))


def _ulp(value, dtype):
    info = ml_dtypes.finfo(dtype)
    exponent = np.frexp(np.maximum(np.abs(value), float(info.smallest_normal)))[1]
    return np.ldexp(float(info.eps), exponent - 1)


def _assert_within(got, n, exponent, *, ulps, absolute=0.0, relative=0.0):
    high, low = _to_floats(n, exponent)
    assert got.shape == high.shape
    wide = np.asarray(got).astype(np.float64)
    with np.errstate(all="ignore"):
        error = np.abs((wide - high) - low)
        bound = ulps * _ulp(high, got.dtype) + absolute + relative * np.abs(high)
        overflows = np.isinf(high.astype(got.dtype).astype(np.float64)) & (wide * high > 0)
        wrong = np.argwhere(~(np.isfinite(high) & (error <= bound) | overflows & np.isinf(wide)))
    assert not len(wrong), f"{wide[tuple(wrong[0])]} for {high[tuple(wrong[0])]} at {wrong[0]}"


def _count(x, axis):
    return math.prod(
        np.take(x.shape, range(x.ndim) if axis is None else np.atleast_1d(axis)).tolist()
    )


def check_sum(got, x, axis, add=np.sum):
    """Also checks a scan, given the function that does that scan."""
    n, exponent = _integers(x)
    slack = SUM_TOLERANCE[x.itemsize] * add(np.abs(x.astype(np.float64)), axis)
    _assert_within(got, add(n, axis), exponent, ulps=1, absolute=slack)


def check_mean(got, x, axis):
    n, exponent = _integers(x)
    count = _count(x, axis)
    slack = SUM_TOLERANCE[x.itemsize] * np.sum(np.abs(x.astype(np.float64)), axis) / count
    _assert_within(
        got, (np.sum(n, axis) << GUARD) // count, exponent - GUARD, ulps=1, absolute=slack
    )


def check_variance(got, x, axis, *, root=False):
    n, exponent = _integers(x)
    count = _count(x, axis)
    spread = ((count * np.sum(n * n, axis) - np.sum(n, axis) ** 2) << 2 * GUARD) // count**2
    if root:
        spread = np.frompyfunc(math.isqrt, 1, 1)(spread)
    exponent = (exponent - GUARD) * (1 if root else 2)
    is_double = x.itemsize == 8
    _assert_within(got, spread, exponent, ulps=0 if is_double else 2, relative=1e-12 * is_double)


class _Factor:
    """A number with GUARD bits of mantissa and an exponent of any size."""

    __slots__ = ("exponent", "n")

    def __init__(self, n, exponent):
        extra = max(n.bit_length() - GUARD, 0)
        self.n, self.exponent = n >> extra, exponent + extra

    def __mul__(self, other):
        return _Factor(self.n * other.n, self.exponent + other.exponent)


def check_product(got, x, axis, multiply=np.prod):
    """Also checks a scan, given the function that does that scan."""
    products = multiply(np.frompyfunc(_Factor, 2, 1)(*_integers(x)), axis)
    n, exponent = np.frompyfunc(lambda factor: (factor.n, factor.exponent), 1, 2)(products)
    _assert_within(got, n, exponent, ulps=1, relative=_count(x, axis) * 2.0**-52)
