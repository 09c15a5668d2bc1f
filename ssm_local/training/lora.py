"""What both fine-tunings share: a LoRA on every linear layer, the training loop, and the adapter file."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file

from ssm_local.core.files import atomic_write
from ssm_local.core.progress import Progress
from ssm_local.training.checkpoint import Checkpoint

Batch = TypeVar("Batch")

ATTENTION = "eager"  # On a CPU, its backward pass is the faster one for short texts.
_SCALE = 2
_SECONDS_A_CHECKPOINT = 30


def compute_type() -> torch.dtype:
    """bfloat16 where the processor has it, since emulating it is slower than float32."""
    native = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    return torch.bfloat16 if native else torch.float32


def mixed_precision(wanted: bool = True) -> torch.autocast:
    """What lets a float32 LoRA run inside a bfloat16 model."""
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and compute_type() == torch.bfloat16)


def add_lora(model: torch.nn.Module, rank: int, skip_layers: int = 0) -> None:
    """Freeze the model and adapt its linear layers, except those of its first `skip_layers` blocks."""

    def adapted(name: str) -> bool:
        return any(part.isdigit() and int(part) >= skip_layers for part in name.split("."))

    names = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    targets = [name for name in names if adapted(name)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=_SCALE * rank, target_modules=targets), model)
    for module in model.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # Autocast does it, with fewer copies.
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()


def optimize(
    model: torch.nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], torch.Tensor],
    learning_rate: float,
    step: str,
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> None:
    """One AdamW step a batch, with a short warm-up and a linear decay. It goes on from `checkpoint`."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, learning_rate, fused=True)
    total = len(batches)
    first = checkpoint.restore(optimizer) if checkpoint else 0
    saved = time.monotonic()
    for done, batch in enumerate(batches[first:], first + 1):
        share = min(done / (0.05 * total), (total - done + 1) / (0.95 * total), 1)
        optimizer.param_groups[0]["lr"] = learning_rate * share
        with mixed_precision():
            loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if checkpoint and (done == total or time.monotonic() - saved >= _SECONDS_A_CHECKPOINT):
            checkpoint.save(optimizer, done)
            saved = time.monotonic()
        progress(step, done, total)


def save_adapter(model: torch.nn.Module, path: Path) -> None:
    """In fp16, as `install.weights.read_adapter` reads it."""
    tensors = {key: (factor * scale).detach().half().contiguous() for key, factor, scale in _factors(model)}
    with atomic_write(path) as scratch:
        save_file(tensors, scratch)


def load_adapter(model: torch.nn.Module, path: Path) -> None:
    tensors = load_file(path)
    for key, factor, scale in _factors(model):
        factor.data.copy_(tensors[key].float() / scale)


def _factors(model: torch.nn.Module) -> Iterator[tuple[str, torch.Tensor, int]]:
    """Each LoRA matrix, with its key and its scale in an adapter file."""
    for name, parameter in model.named_parameters():
        module, found, factor = name.partition(".lora_")
        if found:
            yield f"{module}.weight.lora_{factor[0].lower()}", parameter, _SCALE if factor[0] == "B" else 1
