"""The compact policy in PyTorch, for training. `inference.py` runs it when planning."""

import copy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import relu, rms_norm

from mpinets_ros.formats.tensors import write_tensors
from mpinets_ros.policy.action import OUTPUTS
from mpinets_ros.policy.features import FEATURES, FEATURES_VERSION
from mpinets_ros.policy.inference import NORM_EPSILON, sample_input


class Network(nn.Module):
    """A linear layer, pre-norm residual blocks of two layers, and a linear head."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Linear(FEATURES, width)
        self.hidden = nn.ModuleList(nn.Linear(width, width) for _ in range(2 * blocks))
        self.head = nn.Linear(width, OUTPUTS)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=features.is_cuda):
            x = self.stem(features).float()
            for k in range(0, len(self.hidden), 2):
                x = x + self.hidden[k + 1](relu(self.hidden[k](_normalised(x))))
        output: Tensor = self.head(_normalised(x))
        return output

    def export(self, path: Path, command: str) -> None:
        """Write a policy file in half precision, with the output it must give for one input."""
        half = copy.deepcopy(self).cpu().half()
        arrays = {name: tensor.numpy().copy() for name, tensor in half.state_dict().items()}
        with torch.no_grad():
            arrays["sample_output"] = half.float()(torch.from_numpy(sample_input())).numpy()
        write_tensors(path, "policy", arrays, {"features": FEATURES_VERSION, "command": command})


def _normalised(x: Tensor) -> Tensor:
    return rms_norm(x, x.shape[-1:], eps=NORM_EPSILON)
