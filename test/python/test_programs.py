"""Whole programs in the style that users write, and random ones, against NumPy."""

import numpy as np
import pytest
from arrays import LAYOUTS, SIMULATED, assert_traces, in_layout, pick, sample

PROGRAMS = []


def program(*shapes, dtype=np.float32):
    def register(function):
        PROGRAMS.append(pytest.param(function, shapes, dtype, id=function.__name__))
        return function

    return register


@program((5, 701), (5,))
def nucleus_choice(logits, noise, keep=0.85):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    weights = np.where(weights.cumsum(-1) < keep, weights, 0)
    threshold = weights.sum(-1) / (1 + np.exp(noise))
    return (np.cumsum(weights, -1) >= threshold[:, None]).argmax(-1)


@program((2, 9, 130), (130,))
def rms_norm(x, gain):
    return gain * x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-6)


@program((3, 12, 5, 7), (12,))
def grouped_norm_to_channels_last(x, gain, groups=3):
    grouped = x.reshape(len(x), groups, -1, *x.shape[2:])
    axes = (2, 3, 4)
    normal = (grouped - grouped.mean(axes, keepdims=True)) / grouped.std(axes, keepdims=True)
    return np.moveaxis(np.tanh(normal.reshape(x.shape) * gain.reshape(1, -1, 1, 1)), 1, -1)


@program((10, 96))
def four_bit_blocks(w, width=16):
    blocks = w.reshape(len(w), -1, width)
    low = blocks.min(-1, keepdims=True)
    step = (blocks.max(-1, keepdims=True) - low) / 15
    codes = np.round((blocks - low) / step).clip(0, 15).astype(np.uint8).reshape(w.shape)
    return codes[:, ::2] | codes[:, 1::2] << 4, step.squeeze(-1).astype(np.float16)


@program((24, 40))
def shared_exponent_tiles(w, side=8):
    tiles = w.reshape(len(w) // side, side, -1, side)
    _, exponent = np.frexp(np.abs(tiles).max((1, 3), keepdims=True))
    return np.ldexp(np.rint(np.ldexp(tiles, 5 - exponent)), exponent - 5), exponent[:, 0, :, 0]


@program((60, 5), dtype=np.float64)
def discounted_returns(rewards, rate=0.97):
    weights = np.cumprod(np.full_like(rewards, rate), 0)
    returns = np.flip(np.flip(rewards * weights, 0).cumsum(0), 0) / weights
    return (returns - returns.mean()) / returns.std(ddof=1), returns[1:] - returns[:-1]


@program((2, 45, 6), (2, 45, 6), dtype=np.float64)
def gated_state_in_log_space(gate, value):
    decay = np.add.accumulate(-np.logaddexp(0, gate), 1)
    return decay + np.logaddexp.accumulate(value - decay, 1)


@program((17, 33), (33,), (2, 3, 4, 5), (1,), (), dtype=np.float16)
def global_norm(*tensors):
    norm = sum(np.square(t, dtype=np.float32).sum() for t in tensors) ** 0.5
    return norm, [(t / np.maximum(norm, 1)).astype(t.dtype) for t in tensors]


@program((56, 4, 9), dtype=np.float64)
def weekly_anomalies(days):
    weeks = np.where(days > 0.8, np.nan, days).reshape(-1, 7, *days.shape[1:])
    usual = np.nanmean(weeks, 0)
    scores = (weeks - usual) / np.nanstd(weeks, 0, ddof=1)
    return scores.reshape(days.shape), np.nanmax(usual, 0), np.isnan(weeks).sum(0)


@program((30, 41, 3), dtype=np.uint8)
def box_sums(image, side=4):
    table = np.cumsum(np.cumsum(image, 0), 1)
    rows = table[side:] - table[:-side]
    return rows[:, side:] - rows[:, :-side]


@program((14, 37), (14,), dtype=np.float64)
def padded_groups(values, sizes):
    valid = np.arange(values.shape[1]) < 20 * sizes[:, None]
    count = np.count_nonzero(valid, 1)
    centred = values - (values.sum(1, where=valid) / count.clip(1))[:, None]
    return np.sum(centred**2, 1, where=valid), values.min(1, where=valid, initial=np.inf)


@pytest.mark.parametrize(("function", "shapes", "dtype"), PROGRAMS)
@pytest.mark.parametrize("order", "CF")
def test_program(function, shapes, dtype, order):
    rng = np.random.default_rng(0)
    assert_traces(function, *(sample(rng, shape, dtype).copy(order) for shape in shapes), ulps=256)


def random_step(rng, rank):
    """A function of two arrays that keeps their rank. Integers wrap, so any order is exact."""
    axis = int(rng.integers(rank))
    axes = tuple(rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist())
    return pick(
        rng,
        [
            lambda a, b: a + b,
            lambda a, b: a * b - 3,
            lambda a, b: np.where(a > b, a, b // 3),
            lambda a, b: a.astype(np.int8) ^ b,
            lambda a, b: a.sum(axes, keepdims=True),
            lambda a, b: b - a.max(axes, keepdims=True),
            lambda a, b: a.argmin(axis, keepdims=True),
            lambda a, b: a.cumsum(axis),
            lambda a, b: np.maximum.accumulate(a, axis) + b,
            lambda a, b: np.flip(a, axis),
            lambda a, b: a[(slice(None),) * axis + (slice(-1, None),)],
            lambda a, b: a.T.reshape(a.shape),
        ],
    )


@pytest.mark.parametrize("seed", range(10 if SIMULATED else 100))
def test_random_program(seed):
    rng = np.random.default_rng(seed)
    rank = int(rng.integers(1, 4))
    steps = [(random_step(rng, rank), count - 1, rng.integers(count)) for count in range(2, 9)]
    returned = rng.integers(2, 9)

    def function(*inputs):
        values = list(inputs)
        for step, last, other in steps:
            values.append(step(values[last], values[other]))
        return values[-1], values[returned]

    for longest in (9, 300 if SIMULATED else 70_000 // 5 ** (rank - 1)):
        shape = rng.permutation([longest, *rng.integers(1, 20, rank - 1)])
        layouts = ["c", pick(rng, LAYOUTS)]
        assert_traces(function, *(in_layout(rng, sample(rng, shape, "i8"), one) for one in layouts))
