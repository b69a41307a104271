"""Run one compiled function over a grid of indices, on whichever device holds its tensors."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any

import numba
import numpy as np
import torch

from mpinets_ros.compiled import inner

BLOCK = 128


def arrays_of(tensors: Any) -> Any:
    """Views that Numba can take, of a named tuple of tensors."""
    if not tensors[0].is_cuda:
        return tensors._make(tensor.numpy() for tensor in tensors)
    cuda = import_module("numba.cuda")
    return tensors._make(cuda.as_cuda_array(tensor, sync=False) for tensor in tensors)


class Parallel:
    """Decorates `function(i, j, state)`, whose calls must not depend on each other."""

    def __init__(self, function: Callable[[int, int, Any], None]) -> None:
        self._function = inner(function)

    def __call__(self, device: torch.device, count_i: int, count_j: int, state: Any) -> None:
        if device.type == "cuda":
            self.on_gpu[-(-count_i * count_j // BLOCK), BLOCK](count_i, count_j, state)
        else:
            self._on_cpu(count_i, count_j, state)

    @cached_property
    def _on_cpu(self) -> Any:
        function = self._function

        def loop(count_i: int, count_j: int, state: Any) -> None:
            for j in range(count_j):
                for i in range(count_i):
                    function(i, j, state)

        return numba.njit(loop)

    @cached_property
    def on_gpu(self) -> Any:
        cuda = import_module("numba.cuda")
        vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs it; NumPy 2.5 drops it
        function, grid = self._function, cuda.grid

        def thread(count_i: int, count_j: int, state: Any) -> None:
            index = grid(1)
            if index < count_i * count_j:
                function(index % count_i, index // count_i, state)

        return cuda.jit(thread, max_registers=128)
