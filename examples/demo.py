"""Statistics, an integral image and quantization of a photograph, beside NumPy."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import skimage.data

import scanfold as sf


def channel_statistics(image: Any) -> Any:
    return image.mean(axis=(0, 1)), image.std(axis=(0, 1))


def integral_image(image: Any) -> Any:
    return (image.cumsum(axis=0).cumsum(axis=1),)


def quantize_rows(image: Any) -> Any:
    """To 4 bits, with one scale for each row."""
    scale = image.max(axis=(1, 2), keepdims=True) / 15
    return np.rint(image / scale).astype(np.uint8), scale


def milliseconds(function: Callable[[Any], Any], image: Any) -> float:
    return 1e3 * min(timeit.repeat(lambda: function(image), number=1, repeat=15))


def error(results: Any, exact: Any) -> float:
    """The greatest difference, relative to the greatest value."""
    pairs = zip(results, exact, strict=True)
    return max(np.abs(got.astype(float) - right).max() / right.max() for got, right in pairs)


def main() -> None:
    image = skimage.data.hubble_deep_field().astype(np.float32) / 255
    print(f"The Hubble Deep Field: {image.shape}, {image.dtype}; {sf.get_num_threads()} threads\n")

    mean, deviation = sf.jit(channel_statistics)(image)
    (integral,) = sf.jit(integral_image)(image)
    codes, _ = sf.jit(quantize_rows)(image)
    print(f"mean of each channel        {mean}")
    print(f"deviation of each channel   {deviation}")
    print(f"integral image, last pixel  {integral[-1, -1]}")
    print(f"4-bit codes that are not 0  {sf.count_nonzero(codes) / codes.size:.1%}\n")

    print(f"{'':20}{'milliseconds':>20}{'':10}{'error against float64':>24}")
    print(f"{'':20}{'NumPy':>10}{'Scanfold':>10}{'speed-up':>10}{'NumPy':>12}{'Scanfold':>12}")
    for function in (channel_statistics, integral_image, quantize_rows):
        both = (function, sf.jit(function))
        exact = function(image.astype(np.float64))
        theirs, ours = (milliseconds(one, image) for one in both)
        errors = "".join(f"{error(one(image), exact):12.1e}" for one in both)
        print(f"{function.__name__:20}{theirs:10.2f}{ours:10.2f}{theirs / ours:9.1f}x{errors}")

    print("(A pixel halfway between two codes may round the other way in float64.)")

    print(f"\nchannel_statistics is {sf.jit(channel_statistics).lower(image)}")


if __name__ == "__main__":
    main()
