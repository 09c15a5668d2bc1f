"""Fine-tunes the language model to name a column's variable."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from ssm_local.core.progress import Progress
from ssm_local.matching.column_text import text_of_example, text_of_variable
from ssm_local.matching.prompts import tuned_answer, tuned_prompt
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Standard
from ssm_local.training.lora import ATTENTION, add_lora, compute_type, optimize, save_adapter
from ssm_local.training.noise import add_noise

_RANK = 16
_LEARNING_RATE = 8e-4
_FROZEN_LAYERS = 6  # No gradient passes through them, which saves time.
_BATCH = 24
_SORTED_TOGETHER = 30 * _BATCH
_NOT_SCORED = -100

Line = tuple[list[int], list[int]]  # The tokens of a prompt and of its answer.


def train_selector(
    base: Path,
    standard: Standard,
    examples: Sequence[Example],
    adapter: Path,
    progress: Progress,
    epochs: int = 3,
    seed: int = 0,
) -> None:
    torch.manual_seed(seed)
    random = Random(seed)
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    labelled = [(text_of_example(example), example.variable) for example in examples]
    own = [(text_of_variable(variable), name) for name, variable in standard.by_name.items()]

    batches: list[list[Line]] = []
    for epoch in range(epochs):
        columns = [(add_noise(column_text, random), name) for column_text, name in labelled] + (
            own if epoch == 0 else []
        )
        lines = [
            (tokenizer.encode(tuned_prompt(column_text)).ids, tokenizer.encode(tuned_answer(name)).ids)
            for column_text, name in columns
        ]
        batches += _batches_of_like_length(lines, random)

    model = AutoModelForCausalLM.from_pretrained(
        base, dtype=compute_type(), attn_implementation=ATTENTION
    ).eval()
    add_lora(model, _RANK, _FROZEN_LAYERS)

    def loss_of(batch: list[Line]) -> torch.Tensor:
        # Padding comes last, where a causal model cannot see it.
        inputs = pad_sequence([torch.tensor(prompt + answer[:-1]) for prompt, answer in batch], True)
        targets = [torch.tensor([_NOT_SCORED] * (len(prompt) - 1) + answer) for prompt, answer in batch]
        padded = pad_sequence(targets, True, _NOT_SCORED)
        scored = padded != _NOT_SCORED
        states = model.model(input_ids=inputs, use_cache=False).last_hidden_state
        logits = model.lm_head(states[scored]).float()
        return torch.nn.functional.cross_entropy(logits, padded[scored], reduction="sum") / _BATCH

    optimize(model, batches, loss_of, _LEARNING_RATE, "Training the language model", progress)
    save_adapter(model, adapter)


def _batches_of_like_length(lines: list[Line], random: Random) -> list[list[Line]]:
    random.shuffle(lines)
    batches = []
    for start in range(0, len(lines), _SORTED_TOGETHER):
        pool = sorted(lines[start : start + _SORTED_TOGETHER], key=lambda line: len(line[0]) + len(line[1]))
        batches += [pool[first : first + _BATCH] for first in range(0, len(pool), _BATCH)]
    random.shuffle(batches)
    return batches
