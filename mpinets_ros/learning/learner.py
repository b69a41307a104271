"""A network with its optimisers, and the checkpoint from which a run resumes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor

from mpinets_ros.compiled import Array
from mpinets_ros.formats.tensors import read_tensors, write_tensors
from mpinets_ros.learning.muon import Muon
from mpinets_ros.policy.inference import load_weights, widened
from mpinets_ros.policy.network import Network


class Learner:
    """Muon trains the stem and the hidden matrices; AdamW the head and the biases."""

    def __init__(self, width: int, blocks: int, device: torch.device) -> None:
        self.network = Network(width, blocks).to(device)
        # Compiling needs a C compiler, and pays only on a GPU.
        self.forward: Callable[[Tensor], Tensor] = torch.compile(
            self.network, dynamic=False, disable=device.type != "cuda"
        )
        torch.backends.cuda.matmul.allow_tf32 = True
        net = self.network
        biases = [layer.bias for layer in (net.stem, *net.hidden, net.head)]
        self._optimisers: list[torch.optim.Optimizer] = [
            Muon([[net.stem.weight], [cast(Tensor, layer.weight) for layer in net.hidden]]),
            torch.optim.AdamW(
                [net.head.weight, *biases], weight_decay=0, betas=(0.9, 0.99), fused=True
            ),
        ]
        self.progress: dict[str, Any] = {"cloned": 0, "tuned": 0}  # samples, and what a stage adds

    def descend(self, loss: Tensor, rate: float) -> None:
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()

    def save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        write_tensors(path, "checkpoint", arrays, {"progress": self.progress})

    def _take(self, weights: dict[str, Array], path: Path) -> None:
        weights["stem.weight"] = widened(weights["stem.weight"])
        try:
            self.network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        except RuntimeError:
            raise ValueError(
                f"{path} is of a network with another width or number of blocks"
            ) from None

    def start_from(self, path: Path) -> None:
        """Take the weights of a policy file."""
        load_weights(path)  # refuses a damaged one
        weights = read_tensors(path, "policy")[0]
        del weights["sample_output"]
        self._take(weights, path)
        self.progress["pretrained"] = True

    def resume(self, path: Path) -> None:
        arrays, notes = read_tensors(path, "checkpoint")
        weights, states = {}, [optimiser.state_dict() for optimiser in self._optimisers]
        for name, array in arrays.items():
            owner, *where = name.split("/")
            if owner == "network":
                weights[where[0]] = array
            else:
                state = torch.tensor(widened(array) if name == "0/0/momentum" else array)  # stem's
                states[int(owner)]["state"].setdefault(int(where[0]), {})[where[1]] = state
        self._take(weights, path)
        for optimiser, saved in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(saved)
        self.progress = notes["progress"]
