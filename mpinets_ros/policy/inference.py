"""The compact policy on a CPU, without PyTorch.

One input at a time is bound by reading the weights. Most activations are zero, and their rows
are never read.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import DATA, Array, compiled, inner
from mpinets_ros.formats.tensors import read_tensors
from mpinets_ros.policy.action import OUTPUTS
from mpinets_ros.policy.features import FEATURES, FEATURES_VERSION

SHIPPED = DATA / "policy.safetensors"
NORM_EPSILON = 1e-6


class Weights(NamedTuple):
    """Each layer is (inputs + 1, outputs), with its bias as the last row."""

    stem: Array
    hidden: Array  # a stack of layers
    head: Array


@inner
def _accumulate(layer: Array, x: Array, out: Array) -> None:
    bias = len(x)
    for k in range(len(out)):
        out[k] += layer[bias, k]
    a = b = c = -1
    for d in range(len(x)):
        if x[d] == 0:
            continue
        if a < 0:
            a, b, c = b, c, d
            continue
        row_a, row_b, row_c, row_d = layer[a], layer[b], layer[c], layer[d]
        xa, xb, xc, xd = x[a], x[b], x[c], x[d]
        for k in range(len(out)):
            out[k] += xa * row_a[k] + xb * row_b[k] + xc * row_c[k] + xd * row_d[k]
        a = b = c = -1
    for left in (a, b, c):
        for k in range(len(out) if left >= 0 else 0):
            out[k] += x[left] * layer[left, k]


@inner
def _normalise(x: Array, out: Array) -> None:
    square = np.float32(0)
    for k in range(len(x)):
        square += x[k] * x[k]
    scale = np.float32(1 / math.sqrt(square / len(x) + NORM_EPSILON))
    for k in range(len(x)):
        out[k] = x[k] * scale


@compiled
def infer(weights: Weights, features: Array) -> Array:
    """The network's (OUTPUTS,) for float32 `features`."""
    work, out = np.zeros((3, weights.stem.shape[1]), np.float32), np.zeros(OUTPUTS, np.float32)
    x, normal, inside = work[0], work[1], work[2]
    _accumulate(weights.stem, features, x)
    for layer in range(0, len(weights.hidden), 2):
        _normalise(x, normal)
        inside[:] = 0
        _accumulate(weights.hidden[layer], normal, inside)
        for k in range(len(inside)):
            inside[k] = max(inside[k], np.float32(0))
        _accumulate(weights.hidden[layer + 1], inside, x)
    _normalise(x, normal)
    _accumulate(weights.head, normal, out)
    return out


def sample_input() -> Array:
    return (0.5 * np.sin(np.arange(FEATURES))).astype(np.float32)


def load_weights(path: Path) -> Weights:
    """Read a policy file, and refuse it unless it gives the output that was stored with it."""
    arrays, notes = read_tensors(path, "policy")
    if notes.get("features") != FEATURES_VERSION:
        raise ValueError(f"{path} expects input version {notes.get('features')}, not {FEATURES_VERSION}")

    def layer(name: str, inputs: int, outputs: int) -> Array:
        rows = arrays[f"{name}.weight"].reshape(outputs, inputs).T, arrays[f"{name}.bias"]
        return np.ascontiguousarray(np.vstack(rows), np.float32)

    try:
        width, blocks = len(arrays["stem.bias"]), sum(name.startswith("hidden") for name in arrays) // 4
        hidden = np.stack([layer(f"hidden.{k}", width, width) for k in range(2 * blocks)])
        weights = Weights(layer("stem", FEATURES, width), hidden, layer("head", width, OUTPUTS))
        expected = arrays["sample_output"].reshape(OUTPUTS)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} has a missing or misshapen array: {error}") from None
    if not np.allclose(infer(weights, sample_input()), expected, rtol=1e-3, atol=1e-3):
        raise ValueError(f"{path} does not reproduce its stored output: it is damaged, or this machine computes differently")
    return weights
