"""Clause 6: rounding against NumPy, Python's `round` and exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from arrays import COMPLEX, FLOATS, INTEGERS, SIMULATED
from ir import assert_identical

import scanfold as sf

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COUNT = 30 if SIMULATED else 150
MODES = {
    "half_even": round,
    "half_away": lambda x: math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1),
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
}


def to_float(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def narrow(values, dtype):
    """Rounds float64 once: ml_dtypes would go through float32."""
    info = ml_dtypes.finfo(dtype)
    values = np.asarray(values, np.float64)
    unit = np.maximum(np.frexp(values)[1] - 1, info.minexp) - info.nmant
    return np.ldexp(np.rint(np.ldexp(values, -unit)), unit).astype(dtype)


def hard_values(dtype, decimals):
    """Short decimals and ties of every length, their neighbours, and values of any size."""
    rng = np.random.default_rng(abs(decimals))
    info = ml_dtypes.finfo(dtype)
    halves = rng.integers(2 ** rng.integers(1, info.nmant + 5, COUNT)).tolist()
    x = narrow([to_float(Fraction(half, 2) / Fraction(10) ** decimals) for half in halves], dtype)
    ties = np.ldexp(rng.integers(2 ** rng.integers(1, 12, COUNT)), -decimals - 1).astype(dtype)
    anywhere = rng.integers(256, size=COUNT * dtype.itemsize, dtype=np.uint8).view(dtype)
    ends = np.array([0, info.smallest_subnormal, info.max, np.inf, np.nan], dtype)
    x = np.concatenate(
        [x, np.nextafter(x, ends[0]), np.nextafter(x, ends[3]), ties, anywhere, ends]
    )
    return np.concatenate([x, -x])


def round_exactly(x, decimals, mode):
    def one(value):
        if not math.isfinite(value):
            return value
        scale = Fraction(10) ** decimals
        return math.copysign(to_float(MODES[mode](Fraction(value) * scale) / scale), value)

    return narrow([one(value) for value in x.astype(np.float64).tolist()], x.dtype)


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
@pytest.mark.parametrize("decimals", [-38, -23, -3, -1, 0, 1, 2, 7, 15, 23, 38])
def test_numpys_bits_unless_there_is_no_digit_to_drop(decimals, dtype):
    x = hard_values(dtype, decimals)
    power = dtype.type(math.prod([10.0] * abs(decimals)))
    scaled = np.abs(x * power if decimals >= 0 else x / power)
    expected = np.where(scaled < 2.0 ** (np.finfo(dtype).nmant + 1), np.round(x, decimals), x)
    assert_identical(sf.round(x, decimals), expected, x)


@pytest.mark.parametrize(
    "decimals",
    [-400, -309, -308, -150, -24, -23, -22, -2, 1, 2, 15, 22, 23, 24, 99, 308, 315, 323, 324],
)
def test_exact_is_pythons_round(decimals):
    x = hard_values(np.dtype("float64"), decimals)
    x = x[~(np.abs(x) > 1e308)]  # Python raises where the result overflows.
    expected = np.array([round(value, decimals) for value in x.tolist()])
    assert_identical(sf.round(x, decimals, exact=True), expected, x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("decimals", [-309, -25, -2, 0, 2, 23, 40, 318])
def test_exact_modes(decimals, dtype):
    x = hard_values(dtype, decimals)
    results = sf.jit(
        lambda x: {mode: sf.round(x, decimals, mode=mode, exact=True) for mode in MODES}
    )
    is_short = round_exactly(x, decimals, "half_even") == x
    for mode, got in results(x).items():
        expected = round_exactly(x, decimals, mode)
        assert_identical(got, expected if "half" in mode else np.where(is_short, x, expected), x)


@pytest.mark.parametrize(
    ("dtype", "decimals"),
    [*((dtype, 2) for dtype in FLOATS[:2]), (FLOATS[2], 39), (FLOATS[2], -39), (FLOATS[3], 309)],
    ids=str,
)
def test_16_bit_floats_and_infinite_powers_are_always_exact(dtype, decimals):
    x = hard_values(dtype, decimals)
    assert_identical(sf.round(x, decimals), round_exactly(x, decimals, "half_even"), x)


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
@pytest.mark.parametrize("decimals", [-2, 2, 5])
def test_directed_modes_keep_short_decimals_and_move_their_neighbours(decimals, dtype):
    counts = np.arange(1, 3000)
    grid = np.array([float(f"{count}e{-decimals}") for count in counts]).astype(dtype)
    x = np.concatenate([grid[1:-1], np.nextafter(grid[1:-1], 0), np.nextafter(grid[1:-1], np.inf)])
    down = np.concatenate([grid[1:-1], grid[:-2], grid[1:-1]])
    up = np.concatenate([grid[1:-1], grid[1:-1], grid[2:]])
    both = np.concatenate([x, -x])
    for mode, halves in {"floor": (down, -up), "ceil": (up, -down), "trunc": (down, -down)}.items():
        assert_identical(sf.round(both, decimals, mode=mode), np.concatenate(halves), both)


def test_half_away_takes_the_scaled_value():
    x = np.array([0.125, -0.125, 0.135, 0.0049999999999999994, -0.001])
    assert_identical(sf.round(x, 2, mode="half_away"), np.array([0.13, -0.13, 0.14, 0, -0.0]))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_integers_round_in_their_own_type(mode, dtype):
    info = np.iinfo(dtype)
    all_decimals = (3, -1, -2, -9, -10, -19, -20, -70)
    values = [info.min, info.max, *range(-30, 30)]
    values += [n * 5 * 10**k + d for n in (-3, -1, 1, 3) for k in (1, 8, 9, 18) for d in (-1, 0, 1)]
    values = [value for value in values if info.min <= value <= info.max]
    x = np.array(values, dtype)
    results = sf.jit(lambda x: [sf.round(x, decimals, mode=mode) for decimals in all_decimals])(x)
    for got, decimals in zip(results, all_decimals, strict=True):
        unit = 10 ** max(-decimals, 0)
        wrapped = [MODES[mode](Fraction(value, unit)) * unit % 2**64 for value in values]
        assert_identical(got, np.array(wrapped, np.uint64).astype(dtype), x)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_parts_round_apart(dtype):
    x = np.array([1.255 - 2.5j, -0.001 + 7.777j], dtype)
    assert_identical(sf.round(x, 2), np.round(x, 2), x)
    assert_identical(sf.rint(x), np.rint(x), x)
