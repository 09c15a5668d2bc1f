"""Everything that training changes as it goes, in one safetensors file."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ssm_local.core.files import atomic_write

_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    running: torch.Tensor  # What the loss keeps from step to step.

    def save(self, optimizer: torch.optim.Optimizer, done: int) -> None:
        tensors = {"done": torch.tensor(done), "running": self.running}
        for place, parameter in enumerate(optimizer.param_groups[0]["params"]):
            tensors[f"{place}.weight"] = parameter.detach()
            tensors |= {f"{place}.{name}": optimizer.state[parameter][name] for name in _ADAM_STATE}
        with atomic_write(self.path) as scratch:
            save_file(tensors, scratch)

    def restore(self, optimizer: torch.optim.Optimizer) -> int:
        """The number of steps that were done: none, if the file is absent or damaged."""
        try:
            tensors = load_file(self.path)
        except (OSError, SafetensorError):
            return 0
        self.running.copy_(tensors["running"])
        state = {}
        for place, parameter in enumerate(optimizer.param_groups[0]["params"]):
            parameter.data.copy_(tensors[f"{place}.weight"])
            state[place] = {name: tensors[f"{place}.{name}"].clone() for name in _ADAM_STATE}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return int(tensors["done"])
