"""A running sum that starts again at each flag, as a scan of pairs."""

from typing import Any

import numpy as np

import scanfold as sf


def add_within_segment(earlier: Any, later: Any) -> Any:
    """A state is a sum, and whether a segment starts among the elements that it covers."""
    (total, started), (more, restarts) = earlier, later
    return np.where(restarts, more, total + more), started | restarts


@sf.jit
def segmented_cumsum(values: Any, starts: Any) -> Any:
    sums, _ = sf.scan(add_within_segment, (values, starts), identity=(0, False))
    return sums


if __name__ == "__main__":
    values = np.array([3, 1, 4, 1, 5, 9, 2, 6])
    starts = np.array([1, 0, 0, 1, 0, 1, 0, 0], bool)
    sums = segmented_cumsum(values, starts)
    print(f"values {values}\nstarts {starts.astype(int)}\nsums   {sums}")
    assert sums.tolist() == [3, 4, 8, 1, 6, 9, 11, 17]
