"""Writes what the benchmarks find as Markdown and charts."""

import argparse
import importlib.metadata
import os
import platform
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    default = Path(__file__).parent.parent / "build" / "benchmarks"
    parser.add_argument("--output", type=Path, default=default, help="folder for tables and charts")
    return parser


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is text, and the others are numbers."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def microseconds(seconds: float | None) -> str:
    if seconds is None:
        return "wrong"
    return f"{seconds * 1e6:,.0f}" if seconds >= 1e-4 else f"{seconds * 1e6:.3g}"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {one.name.lower(): one.version for one in importlib.metadata.distributions()}
    versions = [
        f"{name} {installed[name]}" for name in ("numpy", "torch", "jax") if name in installed
    ]
    settings = [
        f"{name}={os.environ[name]}"
        for name in ("SCANFOLD_CPU", "SCANFOLD_NUM_THREADS")
        if name in os.environ
    ]
    command = " ".join(
        [*settings, f"python benchmarks/{Path(sys.argv[0]).name}", *map(shlex.quote, sys.argv[1:])]
    )
    return (
        f"`{command}` on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}; {', '.join(versions)}."
    )


def write(path: Path, *paragraphs: str) -> None:
    text = "\n\n".join([*filter(None, paragraphs), machine()]) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    print(f"\n{text}\nWrote {path}")


def new_chart(width: float, height: float) -> tuple[Any, Any]:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "scanfold"})
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots()
