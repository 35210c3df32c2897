"""Each piece of NumPy that can be traced gives what NumPy gives."""

import operator

import numpy as np
import pytest
from arrays import assert_like, assert_traces, bfloat16, quietly, sample

import scanfold as sf

UNARY = """negative positive absolute fabs sign square reciprocal conjugate sqrt cbrt exp exp2 expm1
    log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh
    isnan isinf isfinite signbit invert logical_not frexp rint floor ceil trunc radians degrees"""
BINARY = """add subtract multiply divide floor_divide remainder fmod divmod float_power
    maximum minimum fmax fmin copysign hypot arctan2 logaddexp ldexp bitwise_and bitwise_or
    bitwise_xor left_shift right_shift logical_and logical_or logical_xor equal not_equal
    less less_equal greater greater_equal"""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def accepts(function, *args):
    try:
        quietly(function, *args)
    except (TypeError, OverflowError):
        return False
    return True


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint32", "float16", "float32"])
def test_unary_ufuncs(dtype, rng):
    x = sample(rng, 40, dtype)
    x = np.where(x == 0, x.dtype.type(1), x)  # NumPy's reciprocal of integer 0 is undefined.
    ufuncs = [getattr(np, name) for name in UNARY.split() if accepts(getattr(np, name), x)]
    assert_traces(lambda x: {ufunc.__name__: ufunc(x) for ufunc in ufuncs}, x, ulps=4)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("bool", "bool"),
        ("int8", "uint8"),
        ("int64", "uint64"),
        ("uint64", "int8"),
        ("float32", "int16"),
        ("float64", "float16"),
    ],
)
def test_binary_ufuncs(first, second, rng):
    x, y = sample(rng, (9, 1), first), sample(rng, 20, second)
    ufuncs = [getattr(np, name) for name in BINARY.split() if accepts(getattr(np, name), x, y)]
    assert_traces(lambda x, y: {ufunc.__name__: ufunc(x, y) for ufunc in ufuncs}, x, y, ulps=4)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "float16", bfloat16, "float32", "complex64"], ids=str
)
def test_python_numbers_are_weak_and_numpys_are_not(dtype, rng):
    x = sample(rng, 20, dtype)
    numbers = [True, 3, 0.1, 2j, np.int64(3), np.float64(0.1), np.array(0.5, np.float32), [2]]
    operators = (operator.add, operator.truediv, operator.eq)
    pairs = [(op, number) for op in operators for number in numbers if accepts(op, x, number)]
    assert_traces(lambda x: [op(x, number) for op, number in pairs] + [2.5 * x], x, ulps=2)


def test_integers_beyond_the_type():
    x = np.uint8([0, 7, 255])
    assert_traces(lambda x: (x < -1, x < 300, 2**70 > x, x == -1, x != 256, np.clip(x, -5, 300)), x)
    with pytest.raises(OverflowError, match="300"):
        sf.jit(lambda x: x + 300)(x)
    with pytest.raises(ValueError, match="negative"):
        sf.jit(lambda x: x.astype(int) ** -1)(x)


def test_casts_saturate():
    x = np.float32([np.nan, -1e20, -3.7, 3.7, 1e20])
    got = sf.jit(lambda x: (x.astype(np.int8), x.astype(np.uint32)))(x)
    assert_like(got, (np.int8([0, -128, -3, 3, 127]), np.uint32([0, 0, 0, 3, 2**32 - 1])))


def namespace(x):
    xp = x.__array_namespace__()
    y = xp.astype(xp.permute_dims(xp.asarray(x), (2, 0, 1)), xp.float64) * xp.arange(4)
    return xp.cumulative_sum(y, axis=0, include_initial=True), xp.std(y, correction=1), xp.pow(y, 2)


EXPRESSIONS = [
    lambda x: (x**2, x**3, abs(x) ** 0.5, x**-1, abs(x) ** 1.7, 2**x, x**0, x.astype(int) ** 5),
    lambda x: (
        -x,
        +x,
        ~(x > 0),
        (x > 0) & (x < 1) | (x < -1),
        x // 0.3,
        x % 0.3,
        round(x.sum(), 1),
    ),
    lambda x: (
        x.sum(1),
        x.prod(0),
        x.min(),
        x.mean((0, 2)),
        x.var(ddof=1),
        x.argmin(1),
        x.any(),
        x.round(1),
    ),
    lambda x: (
        np.amax(x, 1),
        np.nanmean(a=x),
        np.count_nonzero(x > 0, 1),
        np.around(x, 1),
        np.fix(x),
    ),
    lambda x: (
        np.add.reduce(x),
        np.maximum.reduce(x, (0, 1)),
        np.logaddexp.reduce(x, 2, keepdims=True),
    ),
    lambda x: (
        np.fmin.reduce(x, None),
        np.logical_or.reduce(x > 1, 1),
        np.add.reduce(x, 1, initial=3, where=x > 0),
    ),
    lambda x: (
        np.multiply.accumulate(x, 1),
        np.minimum.accumulate(x),
        np.fmax.accumulate(np.log(x), 2),
    ),
    lambda x: (
        np.bitwise_and.reduce((x * 9).astype("i1"), 0, where=x > 0),
        np.logical_xor.accumulate(x > 0, 2),
    ),
    lambda x: (
        np.add(x, 1, dtype=np.float64),
        np.where(x > 0, x, 0),
        np.where(x, 1, 2.5),
        np.where(True, x[0], x),
    ),
    lambda x: (
        np.clip(x, -1, 1),
        x.clip(min=0),
        np.clip(x, None, x[0]),
        x.astype("i2").clip(0.5, 1),
    ),
    lambda x: (
        np.diff(x),
        np.diff(x, 2, 1),
        np.diff(x > 0, axis=0),
        np.diff(x, prepend=0, append=x),
        np.diff(x, 9),
    ),
    lambda x: (
        np.zeros_like(x),
        np.ones_like(x, int),
        np.full_like(x, x.max(), shape=(2, 2)),
        np.full_like(x[0, 0, 0], 2) + 1,
    ),
    lambda x: (
        x * np.arange(5),
        np.arange(9, 0, -2, like=x),
        np.arange(0, 1, 0.3, like=x),
        np.arange(0, like=x),
    ),
    lambda x: (
        x.reshape(-1),
        x.reshape(6, 10),
        np.reshape(x, (5, -1), order="F"),
        x.T.ravel(),
        x.flatten(),
    ),
    lambda x: (
        x.sum(0, keepdims=True).reshape(4, 1, 5),
        x[:1, :1, :1].reshape(()) + 1,
        x[:0].reshape(5, 0),
    ),
    lambda x: (
        x.T,
        x.mT,
        x.transpose(1, 2, 0),
        np.transpose(x, [0, -1, 1]),
        x.swapaxes(0, 1),
        np.moveaxis(x, 0, -1),
    ),
    lambda x: (
        np.flip(x),
        np.flip(x, 1).cumsum(1),
        x[:1].squeeze(),
        x[:, 2:3].squeeze(1),
        np.expand_dims(x, (0, -1)),
    ),
    lambda x: (np.broadcast_to(x[:, :1], (2, 3, 7, 5)).sum(2), np.broadcast_to(x.sum(), (2, 3))),
    lambda x: (
        x[1],
        x[-1, 2, 3],
        x[..., 0],
        x[None, 1:, None, ::2],
        x[:, ::-1],
        x[:, 3:0:-2],
        x[5:],
        x[:, -99:99],
        x[()],
    ),
    lambda x: (x[np.int64(1)], x[:: 10**30], x[1:1:-1], [row.sum() for row in x]),
    lambda x: (
        np.concatenate([x, x[:, :1] > 0], 1),
        np.stack([x, -x], -1),
        np.concatenate([x, [1]], None),
    ),
    lambda x: ((x + 2j * x).real, (x * 1j).imag, abs(x + 1j), (x + 1j).conj(), x.real, x.imag),
    lambda x: (
        len(x),
        x.ndim,
        x.size,
        x.nbytes,
        x.dtype,
        np.shape(x),
        np.result_type(x, 1.0),
        np.iscomplexobj(x),
    ),
    namespace,
]


@pytest.mark.parametrize(
    "expression", EXPRESSIONS, ids=lambda f: f"line{f.__code__.co_firstlineno}"
)
def test_expressions(expression, rng):
    assert_traces(expression, sample(rng, (3, 4, 5), np.float32))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: x[3],
        lambda x: x[0, 0, 0],
        lambda x: x[..., ...],
        lambda x: x[1.5],
        lambda x: x[::0],
        lambda x: x.reshape(4, -1),
        lambda x: x.reshape(-1, -1),
        lambda x: x.transpose(0),
        lambda x: x.squeeze(0),
        lambda x: np.flip(x, 2),
        lambda x: np.broadcast_to(x, (3,)),
        lambda x: np.concatenate([x, x.T]),
        lambda x: x + x.T,
        lambda x: x << 1,
        lambda x: np.add(x, x, out=x[0]),
        lambda x: np.add(x, x, out=np.broadcast_to(x[0], x.shape)),
        lambda x: operator.iadd(x.astype(int), 0.5),
        lambda x: x.astype(int, casting="safe"),
    ],
)
def test_mistakes_raise_what_numpy_raises(expression):
    with pytest.raises((TypeError, ValueError, IndexError)) as numpys:
        expression(np.ones((2, 3)))
    with pytest.raises(numpys.type):
        sf.jit(expression)(np.ones((2, 3)))
