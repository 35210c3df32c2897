"""Looks for slow shapes: the same bytes, split between the axes in many ways.

A cell is named as "sum float32 axis 0 of Nx3", where N takes up the rest of the bytes.
"""

import math
import re
import statistics
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import report
import workloads
from harness import OURS, PEERS, Bandwidth, Case, Harness, fastest_peer, noise

OPERATIONS = ["sum", "min", "argmax", "var", "cumsum", "cumprod", "softmax"]
DTYPES = ["uint8", "int32", "float16", "float32", "float64"]
INNER = [1, 2, 3, 5, 8, 16, 17, 33, 64, 127, 128, 1000, 4096, 2**16, 2**20]


@dataclass(frozen=True)
class Geometry:
    #: -1 stands for N.
    shape: tuple[int, ...]
    axis: int
    order: str = "C"

    def __str__(self) -> str:
        sizes = "x".join("N" if size < 0 else str(size) for size in self.shape)
        return f"axis {self.axis} of {sizes}" + " Fortran" * (self.order == "F")


GEOMETRIES = [
    *(Geometry((-1, inner), axis) for axis in (0, 1) for inner in INNER),
    *(
        Geometry((-1, *rest), 1)
        for rest in [(3, 3), (100, 3), (4, 17), (64, 64), (3, 4096), (1024, 1024)]
    ),
    *(Geometry((-1, inner), axis, "F") for axis in (0, 1) for inner in (3, 4096)),
]


@dataclass(frozen=True)
class Cell(Case):
    """Only the last line along the axis is checked, as NumPy is too slow for all of them."""

    axis: int = 0
    rank: int = 2

    def _line(self, x: np.ndarray) -> np.ndarray:
        return x[
            tuple(
                slice(None) if axis == self.axis else slice(-1, None) for axis in range(self.rank)
            )
        ]

    def sample(self, result: np.ndarray) -> np.ndarray:
        if result.ndim < self.rank:
            result = np.expand_dims(result, self.axis)
        return super().sample(self._line(result))

    def expected(self) -> list[np.ndarray]:
        line = self._line(self.inputs()[0])
        return [
            self.sample(self.numpy(np)(line.astype(np.float64) if line.dtype.kind == "f" else line))
        ]


def _softmax(xp: Any, x: Any, axis: int) -> Any:
    """A long sum overflows float16, so that works in float32, as PyTorch's own softmax does."""
    if x.dtype != "float16":
        return workloads.softmax(xp, x, axis)
    return workloads.softmax(xp, x.astype("float32"), axis).astype("float16")


def make_cell(op: str, dtype: str, geometry: Geometry, total: int) -> Cell:
    elements = total // np.dtype(dtype).itemsize
    shape = (max(elements // math.prod(geometry.shape[1:]), 1), *geometry.shape[1:])
    axis = geometry.axis

    def inputs() -> list[np.ndarray]:
        flat = noise([max(elements, math.prod(shape))], dtype, near_one=op == "cumprod")
        return [flat[: math.prod(shape)].reshape(shape, order=geometry.order)]  # type: ignore[call-overload]

    def function(xp: Any) -> Any:
        return partial(partial(_softmax, xp) if op == "softmax" else getattr(xp, op), axis=axis)

    # PyTorch has no variance of integers.
    peers = [name for name in PEERS if op != "var" or "float" in dtype or "orch" not in name]
    return Cell(
        f"{op} {dtype} {geometry}",
        inputs,
        function,
        torch=partial(workloads.in_torch, op, axis),
        is_fused=op == "softmax",
        peers=peers,
        axis=axis,
        rank=len(shape),
    )


Key = tuple[str, str, Geometry]


def draw(shares: dict[Key, float], path: Path) -> None:
    rows = list(dict.fromkeys(key[:2] for key in shares))
    columns = [geometry for geometry in GEOMETRIES if any(key[2] == geometry for key in shares)]
    grid = np.array(
        [[100 * shares.get((*row, column), np.nan) for column in columns] for row in rows]
    )
    figure, axes = report.new_chart(3 + 0.27 * len(columns), 2.2 + 0.22 * len(rows))
    image = axes.imshow(grid, cmap="RdYlBu", vmin=0, vmax=100, aspect="auto", interpolation="none")
    for (y, x), share in np.ndenumerate(grid):
        if not np.isnan(share):
            color = "black" if 15 < share < 85 else "white"
            axes.text(x, y, f"{share:.0f}", ha="center", va="center", fontsize=7, color=color)
    axes.set_xticks(range(len(columns)), map(str, columns), rotation=90)
    axes.set_yticks(range(len(rows)), map(" ".join, rows))
    figure.colorbar(image, label="% of memory bandwidth", fraction=0.03, pad=0.01)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = report.make_parser(__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex on the names of cells")
    parser.add_argument("--megabytes", type=float, default=48, help="the size of each input")
    parser.add_argument("--worst", type=int, default=12, help="how many cells to list beside peers")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["NumPy", "PyTorch", "JAX"])
    options = parser.parse_args()

    def cell(key: Key) -> "partial[Cell]":
        return partial(make_cell, *key, int(options.megabytes * 2**20))

    keys = [
        (op, dtype, geometry)
        for op in OPERATIONS
        for dtype in DTYPES
        for geometry in GEOMETRIES
        if (op != "softmax" or "float" in dtype)
        and re.search(options.pattern, f"{op} {dtype} {geometry}")
    ]
    if not keys:
        parser.error(f"no cell matches {options.pattern!r}")

    bandwidth = Bandwidth()
    shares: dict[Key, float] = {}
    rows = []
    with Harness(empty_cache=False) as harness:
        timings = {}
        for row in dict.fromkeys(key[:2] for key in keys):
            bandwidth.sample()
            own = [key for key in keys if key[:2] == row]
            timings |= {key: harness.measure(cell(key), [OURS], 1, 0.012)[OURS] for key in own}
            print(
                f"{' '.join(row):16}",
                *(f"{100 * bandwidth.share(timings[key]):3.0f}" for key in own),
                flush=True,
            )
        shares = {key: bandwidth.share(timing) for key, timing in timings.items()}
        for key in sorted(keys, key=shares.__getitem__)[: options.worst]:
            again = harness.measure(cell(key), [OURS, *options.peers], 1)
            ours, peer = again[OURS].seconds or math.nan, fastest_peer(again)
            shares[key] = bandwidth.share(again[OURS])
            versus = [peer[1], f"{peer[0] / ours:.2f}"] if peer else ["", ""]
            rows.append(
                [cell(key)().name, report.microseconds(ours), f"{shares[key]:.0%}", *versus]
            )

    report.write(
        options.output / "sweep.md",
        f"{len(keys)} cells of {options.megabytes:g} MiB. The median reaches "
        f"{statistics.median(shares.values()):.0%} of the memory bandwidth, and "
        f"{sum(share < 0.4 for share in shares.values())} are under 40%.",
        report.table(
            [
                "The worst cells, timed again",
                "Microseconds",
                "Of bandwidth",
                "Fastest peer",
                "Score",
            ],
            rows,
        ),
        str(bandwidth),
    )
    draw(shares, options.output / "sweep.png")


if __name__ == "__main__":
    main()
