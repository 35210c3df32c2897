"""Passes files that NumPy writes, and damaged ones, through scanfold-run."""

import io
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np

TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}
FILES = Path("files")


def encode(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def run_identity(array, contents, *flags):
    tensor = f"tensor<{'?x' * array.ndim}{TYPES[array.dtype.name]}>"
    program = f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    path = FILES / f"{len(list(FILES.iterdir()))}.npy"
    path.write_bytes(contents)
    command = ["scanfold-run", "-", "--input", path, *flags]
    return subprocess.run(command, input=program, capture_output=True, text=True)


def check_round_trip(array, version=None):
    done = run_identity(array, encode(array, version), "--output", "y.npy")
    assert done.returncode == 0, done.stderr
    native = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.load("y.npy").view(native.dtype), native, strict=True)
    assert np.load("y.npy").dtype.kind == native.dtype.kind


def check_printed(array, text):
    assert run_identity(array, encode(array)).stdout.splitlines()[1] == text


def check_refused(contents, message):
    done = run_identity(np.zeros(3), contents)
    assert done.returncode == 1 and message in done.stderr, done.stderr


FILES.mkdir()
cube = np.arange(24).reshape(2, 3, 4)
for name in TYPES:
    check_round_trip(cube.astype(name))
for swapped in (">i2", ">f8"):
    check_round_trip(cube.astype(swapped))
check_round_trip((cube + 2j).astype(">c8"))
for version in (1, 2, 3):
    check_round_trip(np.asfortranarray(cube), (version, 0))
check_round_trip(np.array(1.5))
check_round_trip(np.zeros((2, 0, 3)))

check_printed(np.array([True, False]), "[true, false]")
check_printed(np.int8([-128, 127]), "[-128, 127]")
check_printed(np.uint64([2**64 - 1]), "[18446744073709551615]")
check_printed(np.float32([0.1, -0.0, np.nan, -np.inf]), "[0.1, -0, nan, -inf]")
check_printed(np.array([1.5], ml_dtypes.bfloat16), "[1.5]")
check_printed(np.array([1 - 2j, 3 + 4j]), "[1-2j, 3+4j]")

good = encode(np.zeros(3))
check_refused(b"", "not a .npy file")
check_refused(good[:8], "the header is truncated")
check_refused(good[:40], "the header is truncated")
check_refused(good[:-1], "the data is truncated: expected 24 bytes, found 23")
check_refused(good[:6] + b"\x04" + good[7:], "unsupported .npy version 4.0")
check_refused(good.replace(b"(3,)", b"(-3)"), "the header is malformed")
check_refused(good.replace(b"(3,), }" + b" " * 18, b"(9223372036854775807,), }"), "too large")
check_refused(encode(np.zeros(3, "i4,f8")), "structured types are unsupported")
check_refused(encode(np.array([None])), "unsupported element type '|O'")
check_refused(encode(np.zeros([1] * 33)), "rank 33 is above the limit of 32")
