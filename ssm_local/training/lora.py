"""What both fine-tunings share: a LoRA on every linear layer, the training loop, and the adapter file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file

from ssm_local.core.files import atomic_write
from ssm_local.core.progress import Progress

Batch = TypeVar("Batch")

ATTENTION = "eager"  # On a CPU, its backward pass is the faster one for short texts.
_SCALE = 2


def compute_type() -> torch.dtype:
    """bfloat16 where the processor has it, since emulating it is slower than float32."""
    native = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    return torch.bfloat16 if native else torch.float32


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
) -> None:
    """One AdamW step a batch, with a short warm-up and a linear decay."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, learning_rate, fused=True)
    total = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / (0.05 * total), (total - done) / (0.95 * total), 1)
    )
    for done, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=compute_type() == torch.bfloat16):
            loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress(step, done, total)


def save_adapter(model: torch.nn.Module, path: Path) -> None:
    """In fp16, as `install.weights.read_adapter` reads it."""
    tensors = {}
    for name, parameter in model.named_parameters():
        module, found, factor = name.partition(".lora_")
        if found:
            scaled = parameter * _SCALE if factor.startswith("B") else parameter
            tensors[f"{module}.weight.lora_{factor[0].lower()}"] = scaled.detach().half().contiguous()
    with atomic_write(path) as scratch:
        save_file(tensors, scratch)
