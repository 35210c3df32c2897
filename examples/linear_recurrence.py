"""`h[t] = a[t] * h[t-1] + b[t]` as a scan: vectorized and threaded, though it looks serial."""

from typing import Any

import numpy as np

import scanfold as sf


def compose(earlier: Any, later: Any) -> Any:
    """A step is the map h -> a*h + b. Two steps in a row are another such map."""
    (a1, b1), (a2, b2) = earlier, later
    return a1 * a2, a2 * b1 + b2


@sf.jit
def moving_average(x: Any, rate: float) -> Any:
    _, h = sf.scan(compose, (1 - rate, rate * x), identity=(1, 0), axis=-1)
    return h


if __name__ == "__main__":
    signal = np.random.default_rng(0).standard_normal(100_000)
    smoothed = moving_average(signal, 0.05)

    h = 0.0
    for sample in signal:
        h = 0.95 * h + 0.05 * sample
    print(f"by a scan {smoothed[-1]:.12f}\nby a loop {h:.12f}")
    assert abs(smoothed[-1] - h) < 1e-12
