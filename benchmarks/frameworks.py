"""Times the PyTorch backend beside Inductor, and Dask with and without Scanfold.

Each system runs in a process of its own, in alternating rounds, because an idle thread pool
spins. The first round starts with empty caches on disk. Results are checked before they are timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable

import numpy as np

#: Seconds, by the name of a case.
Times = dict[str, float]

BLOCK_SHAPES = [(8, 768), (512, 768), (16384, 768), (4096, 4096)]
#: Shape, chunks and axis. Rows whose length is a power of two would slow NumPy down.
DASK_ARRAYS = [((36_000_000,), 4_000_000, 0), ((6000, 6000), 2000, 0), ((6000, 6000), 2000, 1)]


def best_time(function: Callable[[], object], seconds: float = 0.3) -> float:
    number = max(1, int(seconds / 20 / timeit.timeit(function, number=1)))
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        times.append(timeit.timeit(function, number=number))
    return min(times) / number


def time_pytorch(system: str) -> Times:
    import torch
    import torch._dynamo
    import torch.nn.functional as F

    def block(x: torch.Tensor, r: torch.Tensor, w: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return (F.layer_norm(x + r, w.shape, w, b) * 0.125).softmax(-1)

    if system == "scanfold":
        import scanfold.torch  # noqa: F401 (a build tree has no entry point)

    times = {}
    for rows, columns in BLOCK_SHAPES:
        torch.compiler.reset()
        inputs = [*torch.randn(2, rows, columns), *torch.randn(2, columns)]
        inputs = [x.clone() for x in inputs]
        start = time.perf_counter()
        function = block if system == "eager" else torch.compile(block, backend=system)
        result = function(*inputs)
        if system != "eager" and not times:
            times["first call"] = time.perf_counter() - start
        torch.testing.assert_close(result, block(*inputs), atol=0, rtol=1e-4)
        times[f"{rows} x {columns}"] = best_time(lambda f=function, xs=inputs: f(*xs))  # type: ignore[misc]

    if system == "inductor":
        from torch._inductor.cpu_vec_isa import pick_vec_isa

        assert pick_vec_isa(), "Inductor found no vector instructions, so this is not fair to it"
    return times


def time_dask(system: str) -> Times:
    import dask.array as da

    import scanfold

    library = scanfold if system == "scanfold" else da
    times = {}
    for dtype in (np.float32, np.float64):
        for shape, chunks, axis in DASK_ARRAYS:
            whole = np.random.default_rng(0).random(shape, dtype)
            x = da.from_array(whole, chunks, name=False).map_blocks(np.copy).persist()
            for name in ("var", "cumsum"):
                result = getattr(library, name)(x, axis=axis)
                # Keeps the end of each chunk, so that none is skipped and none is gathered.
                if name == "cumsum":
                    result = result.map_blocks(
                        lambda chunk: chunk.flat[-1:].reshape((1,) * chunk.ndim)
                    )
                line = np.moveaxis(whole, axis, -1).reshape(-1, shape[axis])[-1]
                expected = line.var(dtype=float) if name == "var" else line.sum(dtype=float)
                np.testing.assert_allclose(result.compute().flat[-1], expected, rtol=1e-3)
                case = f"{name}, {x.dtype}, {' x '.join(map(str, shape))}, axis {axis}"
                times[case] = best_time(result.compute)
    return times


SUITES = {
    "pytorch": (time_pytorch, ["eager", "inductor", "scanfold"]),
    "dask": (time_dask, ["dask", "scanfold"]),
}


def run_suite(suite: str, rounds: int, caches: str) -> None:
    environment = os.environ | {
        "TORCHINDUCTOR_CACHE_DIR": f"{caches}/inductor",
        "SCANFOLD_CACHE_DIR": f"{caches}/scanfold",
        # Without huge pages, page faults would dominate the others' times.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        "THP_MEM_ALLOC_ENABLE": "1",
    }
    systems = SUITES[suite][1]
    table: dict[str, Times] = {}
    for round_number in range(rounds):
        for system in systems:
            command = [sys.executable, __file__, suite, "--system", system]
            output = subprocess.check_output(command, env=environment, text=True)
            for case, seconds in json.loads(output).items():
                if case == "first call":
                    case += ", cached on disk" if round_number else ", empty cache"
                row = table.setdefault(case, {})
                row[system] = min(seconds, row.get(system, seconds))

    rival = systems[-2]
    print(f"| {suite}, ms | {' | '.join(systems)} | {rival} / scanfold |")
    print("|---" * (len(systems) + 2) + "|")
    for case, row in table.items():
        cells = [f"{row[system] * 1e3:.4g}" if system in row else "" for system in systems]
        print(f"| {case} | {' | '.join(cells)} | {row[rival] / row['scanfold']:.2f} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, help="by default, both")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--system", help="time one system in this process, and print JSON")
    arguments = parser.parse_args()
    if arguments.system and arguments.system not in SUITES.get(arguments.suite, ((), ()))[1]:
        parser.error("--system needs a suite, and must be one of that suite's systems")
    if arguments.system:
        print(json.dumps(SUITES[arguments.suite][0](arguments.system)))
        return
    with tempfile.TemporaryDirectory() as caches:
        for suite in [arguments.suite] if arguments.suite else SUITES:
            run_suite(suite, arguments.rounds, caches)


if __name__ == "__main__":
    main()
