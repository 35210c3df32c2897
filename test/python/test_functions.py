"""The eager functions take NumPy's arguments, and give its shapes, types and values."""

import inspect
import itertools
import pickle

import numpy as np
import pytest
from arrays import ALL, COMPLEX, REAL, assert_like, bfloat16, quietly, sample
from numpy.exceptions import AxisError

import scanfold as sf

ORDERED = ["min", "max", "argmin", "argmax", "nanmin", "nanmax", "nanargmin", "nanargmax"]
UNORDERED = [
    *("sum", "prod", "mean", "var", "std", "any", "all", "count_nonzero", "cumsum", "cumprod"),
    *("nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nancumsum", "nancumprod"),
]
ROUNDINGS = ["round", "around", "rint", "floor", "ceil", "trunc", "fix"]
SCANS = {
    "cumsum": (np.add, 0),
    "cumprod": (np.multiply, 1),
    "cummin": (np.minimum, np.inf),
    "cummax": (np.maximum, -np.inf),
    "logcumsumexp": (np.logaddexp, -np.inf),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def x(rng):
    return sample(rng, (3, 4, 5), np.float64)


@pytest.mark.parametrize("name", ORDERED + UNORDERED)
def test_types(name, rng):
    dtypes = REAL if name in ORDERED else ALL
    for dtype in dtypes[len(name) % 2 :: 2] if name.startswith("nan") else dtypes:
        x = sample(rng, (3, 7), dtype)
        if name.startswith("nan") and dtype.kind not in "biu":
            x[1, 2] = np.nan
        if dtype == bfloat16:  # NumPy's own statistics of it lose their type, or NaN.
            expected = getattr(np, name)(x.astype(np.float32), 1)
            expected = expected.astype(dtype) if expected.dtype.kind == "f" else expected
        else:
            expected = quietly(getattr(np, name), x, 1)
        assert_like(getattr(sf, name)(x, 1), expected, ulps=8)


@pytest.mark.parametrize("name", ROUNDINGS)
def test_types_of_roundings(name, rng):
    for dtype in ["bool", "int8", "uint64", "float16", "float32"]:
        x = sample(rng, 9, dtype) * np.array(3, dtype)
        assert_like(getattr(sf, name)(x), quietly(getattr(np, name), x), ulps=0)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_has_no_order(dtype, rng):
    z = sample(rng, 9, dtype) * 10
    assert_like(sf.round(z, 1), np.round(z, 1), ulps=0)
    assert_like(sf.rint(z), np.rint(z), ulps=0)
    for name in [*ORDERED, "cummin", "cummax", "logsumexp", "floor", "ceil", "trunc", "fix"]:
        with pytest.raises(TypeError, match="complex"):
            getattr(sf, name)(z)


@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0), (), (0, 1, 2), np.int64(1)], ids=str)
@pytest.mark.parametrize("keepdims", [False, True])
def test_axes(axis, keepdims, x):
    for name in ("sum", "max", "std"):
        expected = getattr(np, name)(x, axis, keepdims=keepdims)
        assert_like(getattr(sf, name)(x, axis, keepdims=keepdims), expected)
    expected = np.log(np.sum(np.exp(x), axis, keepdims=keepdims))
    assert_like(sf.logsumexp(x, axis, keepdims=keepdims), expected)


def test_numpys_positional_arguments(x):
    mask = x > 0
    for name, args in [
        ("sum", (1, np.float32, None, True, 5, mask)),
        ("max", (1, None, True, 0.5, mask)),
        ("mean", (1, np.float32, None, True)),
        ("var", (1, None, None, 1, True)),
        ("any", (1, None, True)),
        ("cumsum", (1, np.float32, None)),
        ("round", (1, None)),
    ]:
        assert_like(getattr(sf, name)(x, *args), getattr(np, name)(x, *args))


@pytest.mark.parametrize(
    ("name", "source", "dtype"),
    [
        ("sum", "float64", "int32"),
        ("sum", "int64", "int8"),
        ("sum", "int8", "bool"),
        ("sum", "float32", "complex64"),
        ("prod", "int16", "float32"),
        ("mean", "int8", "float32"),
        ("var", "float32", "float64"),
        ("cumsum", "int32", "uint8"),
        ("cumprod", "float32", "float64"),
    ],
)
def test_dtype(name, source, dtype, rng):
    x = (sample(rng, (4, 6), "int8") * 7.3).astype(source)
    assert_like(getattr(sf, name)(x, 0, dtype), getattr(np, name)(x, 0, dtype))


def test_correction(x):
    for correction in (1, 0.5, -2):
        assert_like(sf.var(x, 1, correction=correction), np.var(x, 1, ddof=correction))
    assert_like(sf.std(x, 1, ddof=1), np.std(x, 1, ddof=1))
    assert_like(sf.var(x, 1, ddof=9), quietly(np.var, x, 1, ddof=9))


@pytest.mark.parametrize("shape", [(3, 4, 5), (5,), (3, 1, 5), (1, 4, 1), ()], ids=str)
def test_where(shape, x, rng):
    mask = rng.random(shape) < 0.7
    x = np.where(mask, x, np.nan)
    for name in ("sum", "mean", "var", "all"):
        expected = quietly(getattr(np, name), x, 1, where=mask)
        assert_like(getattr(sf, name)(x, 1, where=mask), expected)
    assert_like(sf.min(x, 1, where=mask, initial=9), np.min(x, 1, where=mask, initial=9))
    assert_like(sf.cumprod(x, 1, where=mask), np.nancumprod(x, 1))
    assert_like(sf.cumsum(x, where=mask), np.nancumsum(x))
    with pytest.raises(ValueError, match="where needs an initial value"):
        sf.min(x, 1, where=mask)
    assert sf.argmax(x, where=mask) == np.nanargmax(x)


def test_where_as_python_values():
    assert sf.sum([1, 2, 4], where=[True, False, True]) == 5
    assert sf.sum([1, 2, 4], where=False) == 0
    assert sf.sum([1, 2, 4], where=None) == 7
    assert [sf.sum(np.ones(n), where=(True,)) for n in (1, 3)] == [1, 3]


@pytest.mark.parametrize("axis", [0, 2])
def test_initial_resumes(axis, x):
    first, second = np.split(x, [2], axis)
    for name in ("sum", "prod", "min", "max"):
        function = getattr(sf, name)
        for keepdims in (False, True):
            partial = function(first, axis, keepdims=keepdims)
            whole = getattr(np, name)(x, axis, keepdims=keepdims)
            assert_like(function(second, axis, initial=partial, keepdims=keepdims), whole)
    resumed = sf.cumsum(second, axis, initial=first.sum(axis))
    assert_like(resumed, np.split(np.cumsum(x, axis), [2], axis)[1])


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("axis", [0, 2, None])
def test_options_of_scans(name, axis, x):
    ufunc, identity = SCANS[name]
    options = itertools.product([None, "exclusive", "include_initial"], [False, True], [None, 0.5])
    for option, reverse, initial in list(options)[:: 1 if name == "cumsum" else 5]:
        y = x.ravel() if axis is None else np.moveaxis(x, axis, 0)
        start = np.full_like(y[:1], identity if initial is None else initial)
        steps = ufunc.accumulate(np.concatenate([start, y[::-1] if reverse else y]))
        steps = {None: steps[1:], "exclusive": steps[:-1], "include_initial": steps}[option]
        flags = {option: True} if option else {}
        got = getattr(sf, name)(x, axis, reverse=reverse, initial=initial, **flags)
        assert_like(got, np.moveaxis(steps[::-1] if reverse else steps, 0, axis or 0))


def test_array_api_scans(x):
    assert_like(
        sf.cumulative_sum(x, axis=1, include_initial=True),
        np.cumulative_sum(x, axis=1, include_initial=True),
    )
    assert_like(sf.cumulative_prod(x[0, 0]), np.cumprod(x[0, 0]))
    assert_like(sf.cumsum(np.ones((2, 0)), 1, include_initial=True), np.zeros((2, 1)))
    with pytest.raises(ValueError, match="axis"):
        sf.cumulative_sum(x)
    with pytest.raises(TypeError, match="cumulative_sum"):
        sf.cumulative_sum(x, 0)


@pytest.mark.parametrize(
    "value",
    [2.5, 3, True, 1j, np.float32(2), np.array(2.5), [[1, 2], [3, 4]], (1.5, 2), range(4), []],
    ids=repr,
)
def test_scalars_and_lists(value):
    for name in ("sum", "cumsum"):
        assert_like(getattr(sf, name)(value), getattr(np, name)(value))
    assert_like(sf.sum(x=value, axis=0), np.sum(value, axis=0))


def test_the_highest_rank():
    x = np.arange(6.0).reshape(2, *[1] * 30, 3)
    assert_like(sf.sum(x, -1), x.sum(-1))
    with pytest.raises(ValueError, match="32"):
        sf.sum(x[None])


def test_out(x):
    for out in (
        np.zeros((3, 5)),
        np.zeros((5, 3), np.float32).T,
        np.zeros((3, 10), ">f8")[::-1, ::2],
    ):
        assert sf.sum(x, 1, out=out) is out
        assert_like(out.astype(np.float32), x.sum(1).astype(np.float32))
    out = np.zeros(())
    assert sf.max(x, out=(out,)) is out
    assert out == x.max()
    assert sf.sum(np.float32([2**24, 1]), out=out) == 2**24 + 1


@pytest.mark.parametrize("shift", [-3, 0, 1])
def test_out_may_overlap(shift, rng):
    for function, expected in [(sf.cumsum, np.cumsum), (sf.floor, np.floor)]:
        memory = rng.integers(0, 99, 5000) / 4
        x, out = memory[3:-3], memory[3 + shift : len(memory) - 3 + shift]
        right = expected(x)
        assert_like(function(x, out=out), right, ulps=0)
    square = sample(rng, (40, 40), "int64")
    right = square.sum(1)
    assert_like(sf.sum(square, 1, out=square[-1]), right)


def test_results_are_ordinary_arrays(x):
    first, second = sf.cumsum(x, 0), sf.cumsum(x, 0)
    assert first.flags.writeable and first.flags.aligned and first.flags.c_contiguous
    assert not np.shares_memory(first, second)
    assert sf.cumsum(x.T, 0).flags.f_contiguous
    integers = np.arange(5)
    assert not np.shares_memory(sf.floor(integers), integers)


READ_ONLY = np.broadcast_to(0.0, 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: sf.sum(x, 2), AxisError, "axis 2"),
        (lambda x: sf.cumsum(x, -3), AxisError, "axis -3"),
        (lambda x: sf.mean(1.0, 0), AxisError, "axis 0"),
        (lambda x: sf.sum(x, (0, -2)), ValueError, "repeated"),
        (lambda x: sf.sum(x, 1.0), TypeError, "float"),
        (lambda x: sf.sum(x, True), TypeError, "bool"),
        (lambda x: sf.cumsum(x, (0, 1)), TypeError, "tuple"),
        (lambda x: sf.cumsum(x, exclusive=True, include_initial=True), ValueError, "both be set"),
        (lambda x: sf.sum(x.astype(object)), TypeError, "object"),
        (lambda x: sf.sum(x.astype("M8[s]")), TypeError, "datetime64"),
        (lambda x: sf.sum("text"), TypeError, "element type"),
        (lambda x: sf.sum(None), TypeError, "object"),
        (lambda x: sf.sum(x, dtype=str), TypeError, "element type"),
        (lambda x: sf.sum(), TypeError, "sum"),
        (lambda x: sf.min(x, dtype=float), TypeError, "min.*dtype"),
        (lambda x: sf.sum(x, 0, out=np.zeros(2)), ValueError, r"shape \(2,\)"),
        (lambda x: sf.sum(x, 0, out=READ_ONLY), ValueError, "read-only"),
        (lambda x: sf.sum(x, 0, out=[0, 0, 0]), TypeError, "list|must be an array"),
        (lambda x: sf.floor(x, out=x.astype(int)), TypeError, "cast"),
        (lambda x: sf.argmax(x, 0, out=np.zeros(3)), TypeError, "integers"),
        (lambda x: sf.sum(x, where=x), TypeError, "where must be bool"),
        (lambda x: sf.sum(x, where=np.ones(2, bool)), ValueError, "where of shape"),
        (lambda x: sf.sum(x, 0, initial=np.ones(2)), ValueError, "initial of shape"),
        (lambda x: sf.max(x.astype("u1"), initial=-1), OverflowError, "-1"),
        (lambda x: sf.var(x, ddof=1, correction=1), ValueError, "both"),
        (lambda x: sf.var(x, correction="1"), TypeError, "real"),
        (lambda x: sf.round(x, 1.5), TypeError, "float"),
        (lambda x: sf.round(x, mode="up"), ValueError, "'up'"),
        (lambda x: sf.sum(np.ma.array(x)), TypeError, "where="),
        (lambda x: sf.set_num_threads(0), ValueError, "at least 1"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((2, 3)))


def test_round_with_an_underscore_is_deprecated():
    with pytest.warns(DeprecationWarning, match="round_") as caught:
        assert sf.round_(1.26, 1) == 1.3
    assert caught[0].filename == __file__


def test_no_floating_point_warnings():
    with np.errstate(all="raise"):
        assert sf.sum(np.float32([3e38, 3e38]), initial=1e300) == np.inf
        assert np.isnan(sf.mean([]))


@pytest.mark.parametrize("name", [*ORDERED, *UNORDERED, *ROUNDINGS, *SCANS, "logsumexp"])
def test_they_look_like_functions(name):
    function = getattr(sf, name)
    assert name in sf.__all__
    assert function.__name__ == name
    assert "`" in function.__doc__
    assert next(iter(inspect.signature(function).parameters)) == "x"
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_new_shape_is_not_traced_again():
    sf.nanprod._plans.clear()
    for n in range(1, 20):
        assert_like(sf.nanprod(np.full((n, 2), 2.0), axis=(0,)), np.full(2, 2.0**n))
    assert len(sf.nanprod._plans) == 1
