"""Checks of the numbers that callers pass in."""

from typing import Any

import numpy as np

from mpinets_ros.compiled import Array


def numbers(value: Any, name: str) -> Array:
    """`value` as an array of real numbers, without a copy where it already is one."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must be numbers, not {type(value).__name__} of {array.dtype}")
    return array


def finite_vector(value: Any, size: int, name: str) -> Array:
    """A float64 copy of `value`, which must be `size` finite numbers."""
    array = numbers(value, name)
    if array.shape != (size,):
        raise ValueError(f"{name} must be {size} numbers, not an array of shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, not {array.tolist()}")
    return array.astype(np.float64)


def number_within(value: Any, low: float, high: float, name: str) -> float:
    """`value` as a float, which must be from `low` to `high`."""
    array = numbers(value, name)
    if array.shape != () or not low <= array <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(array)
