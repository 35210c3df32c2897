"""Checks and times Scanfold on a GPU, beside PyTorch, CuPy if it is installed, and a copy.

It needs a PyTorch for CUDA or ROCm. The exit status is 1 if any of Scanfold's results is wrong.
"""

import functools
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import report
import torch
import workloads
from harness import Case

import scanfold as sf

#: A smaller case measures latency, and keeps its size.
LARGE_BYTES = 2**20
ROUNDS = 5


def make_inputs(case: Case, device: str, size: int) -> list[torch.Tensor]:
    """The main input has its first axis repeated or cut to about `size` bytes."""
    main, *others = (torch.from_numpy(x).to(device) for x in case.inputs())
    if main.nbytes >= LARGE_BYTES:
        rows = max(2, size * len(main) // main.nbytes)
        main = torch.cat([main] * -(-rows // len(main)))[:rows]
    return [main, *others]


def bind(case: Case, inputs: Sequence[torch.Tensor]) -> dict[str, Callable[[], Any]]:
    ours = sf.jit(case.numpy(np)) if case.is_fused else case.numpy(sf)
    calls = {
        "Scanfold": functools.partial(ours, *inputs),
        "PyTorch": functools.partial((case.torch or case.numpy)(torch), *inputs),
    }
    if inputs[0].is_cuda and importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        calls["CuPy"] = functools.partial(case.numpy(cupy), *map(cupy.from_dlpack, inputs))
    return calls


def as_tensors(results: Any) -> list[torch.Tensor]:
    return [torch.from_dlpack(y) for y in (results if isinstance(results, tuple) else [results])]


def is_close(got: torch.Tensor, expected: torch.Tensor) -> bool:
    if got.shape != expected.shape or not got.is_floating_point():
        return torch.equal(got, expected)
    error = (got - expected).abs()
    scale = expected.abs() + expected.abs().mean()
    strays = ~(error <= torch.finfo(got.dtype).eps ** 0.5 * scale)
    # A value that is rounded to a grid may fall on the other side of a step in float64.
    return bool(strays.sum() <= got.numel() // 1000 and (error <= scale).all())


def measure(call: Callable[[], Any], device: str, repeats: int) -> float:
    """The median time of a call, when several are queued one after another."""
    times = []
    for _ in range(ROUNDS):
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        torch.get_device_module(device).synchronize()
        times.append((time.perf_counter() - start) / repeats)
    return statistics.median(times)


def run(case: Case, device: str, size: int, repeats: int) -> list[str]:
    inputs = make_inputs(case, device, size)
    wide = [x.double() if x.is_floating_point() else x for x in inputs]
    expected = as_tensors((case.torch or case.numpy)(torch)(*wide))
    del wide
    seconds: dict[str, float | None] = {}
    moved = sum(x.nbytes for x in inputs)
    for name, call in bind(case, inputs).items():
        got = as_tensors(call())
        right = all(is_close(*pair) for pair in zip(got, expected, strict=True))
        if name == "Scanfold":
            moved += sum(y.nbytes for y in got)
            right &= all(map(torch.equal, got, as_tensors(call())))
        del got
        seconds[name] = measure(call, device, repeats) if right else None

    spare = torch.empty_like(inputs[0])
    copy = measure(lambda: spare.copy_(inputs[0]), device, repeats)
    ours = seconds["Scanfold"]
    return [
        f"{case.name.rsplit(', ', 1)[0]}, {'x'.join(map(str, inputs[0].shape))}",
        *(
            report.microseconds(seconds[name]) if name in seconds else "-"
            for name in ("Scanfold", "PyTorch", "CuPy")
        ),
        report.microseconds(copy),
        f"{moved / ours / (2 * spare.nbytes / copy):.0%}" if ours else "-",
    ]


def main() -> int:
    parser = report.make_parser(__doc__)
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    parser.add_argument("--bytes", type=int, default=2**29, help="of each large input")
    parser.add_argument("--repeats", type=int, default=20, help="calls in a round")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="PyTorch's")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")
    cases = [case for case in workloads.SCORED if options.only in case.name]
    if not cases:
        parser.error(f"no case has {options.only!r} in its name")

    rows = [run(case, options.device, options.bytes, options.repeats) for case in cases]
    place = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU, not a GPU"
    report.write(
        options.output / "gpu.md",
        f"Microseconds a call on {place}. Bandwidth counts each input and result once.",
        report.table(["Work", "Scanfold", "PyTorch", "CuPy", "Copy", "Of copy's bandwidth"], rows),
    )
    return any(row[1] == "wrong" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
