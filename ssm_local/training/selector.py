"""Fine-tunes the language model to name a column's GDC variable, and to say what any column holds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from ssm_local.core.progress import Progress
from ssm_local.matching import prompts
from ssm_local.matching.column_text import (
    ColumnText,
    plain_header,
    plain_prose,
    text_of_example,
    text_of_variable,
)
from ssm_local.meaning.concepts import parse_route
from ssm_local.meaning.knowledge import Knowledge
from ssm_local.meaning.studies import Study
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.checkpoint import Checkpoint
from ssm_local.training.lora import ATTENTION, add_lora, compute_type, load_adapter, optimize, save_adapter
from ssm_local.training.noise import add_noise

_RANK = 16
_FROZEN_LAYERS = 6  # No gradient passes through them, which saves time.
_BATCH = 24
_SORTED_TOGETHER = 30 * _BATCH
_NOT_SCORED = -100
_NAMED, _DESCRIBED, _CONCEPTS, _BLANK = 1500, 2500, 800, 200  # Lines of each kind in the second stage.

Line = tuple[str, str]  # A prompt and its answer.
_Tokens = tuple[list[int], list[int]]


def naming_lines(
    standard: Standard, examples: Sequence[Example], epochs: int = 3, seed: int = 0
) -> list[list[Line]]:
    """The first stage: each epoch's lines, from the corpus."""
    random = Random(seed)
    labelled = [(text_of_example(example), example.variable) for example in examples]
    own = [(text_of_variable(variable), name) for name, variable in standard.by_name.items()]
    drawn = (
        [(add_noise(text, random), name) for text, name in labelled] + own * (not epoch)
        for epoch in range(epochs)
    )
    return [
        [(prompts.naming_prompt(text), prompts.naming_answer(name)) for text, name in epoch]
        for epoch in drawn
    ]


def describing_lines(knowledge: Knowledge, conventions: Sequence[Study], seed: int = 0) -> list[list[Line]]:
    """The second stage: mostly meanings, and enough names that the first is not forgotten."""
    random = Random(seed)
    columns = [
        column for study in knowledge.studies for column in study.columns if max(column.header) < "\u0250"
    ]
    others = [column for table in conventions for column in table.columns]

    def lines() -> Iterator[Line]:
        for column in random.sample(columns, _NAMED):
            route = parse_route(column.answer)
            yield (
                prompts.naming_prompt(text_of_example(column)),
                prompts.naming_answer(route.name if route else NONE),
            )
        for column in random.sample([*columns, *others, *others], _DESCRIBED):
            yield (
                prompts.describing_prompt(text_of_example(column)),
                prompts.describing_answer(column.meaning),
            )
        for place, concept in enumerate(
            random.sample([c for c in knowledge.concepts if c.labels], _CONCEPTS + _BLANK)
        ):
            label, *wordings = random.sample([*concept.labels, concept.definition], 2)
            header = plain_header(random.choice(concept.headers)) if place % 2 else f"q{place % 200}"
            text = ColumnText(header, (), (plain_prose(label),)) if place < _CONCEPTS else prompts.NO_COLUMN
            yield prompts.describing_prompt(text), prompts.describing_answer(*wordings, concept.name)

    return [list(lines())]


def train_selector(
    base: Path,
    epochs: Sequence[Sequence[Line]],
    adapter: Path,
    progress: Progress,
    seed: int = 0,
    *,
    learning_rate: float = 8e-4,
    start: Path | None = None,
    checkpoint: Path | None = None,
) -> None:
    torch.manual_seed(seed)
    random = Random(seed)
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    batches: list[list[_Tokens]] = []
    for lines in epochs:
        tokens = [(tokenizer.encode(prompt).ids, tokenizer.encode(answer).ids) for prompt, answer in lines]
        batches += _batches_of_like_length(tokens, random)

    model = AutoModelForCausalLM.from_pretrained(
        base, dtype=compute_type(), attn_implementation=ATTENTION
    ).eval()
    add_lora(model, _RANK, _FROZEN_LAYERS)
    if start:
        load_adapter(model, start)

    def loss_of(batch: list[_Tokens]) -> torch.Tensor:
        # Padding comes last, where a causal model cannot see it.
        inputs = pad_sequence([torch.tensor(prompt + answer[:-1]) for prompt, answer in batch], True)
        targets = [torch.tensor([_NOT_SCORED] * (len(prompt) - 1) + answer) for prompt, answer in batch]
        padded = pad_sequence(targets, True, _NOT_SCORED)
        scored = padded != _NOT_SCORED
        states = model.model(input_ids=inputs, use_cache=False).last_hidden_state
        logits = model.lm_head(states[scored]).float()
        return torch.nn.functional.cross_entropy(logits, padded[scored], reduction="sum") / _BATCH

    saved = Checkpoint(checkpoint, torch.zeros(1)) if checkpoint else None
    optimize(model, batches, loss_of, learning_rate, "Training the language model", progress, saved)
    save_adapter(model, adapter)


def _batches_of_like_length(lines: list[_Tokens], random: Random) -> list[list[_Tokens]]:
    random.shuffle(lines)
    batches = []
    for start in range(0, len(lines), _SORTED_TOGETHER):
        pool = sorted(lines[start : start + _SORTED_TOGETHER], key=lambda line: len(line[0]) + len(line[1]))
        batches += [pool[first : first + _BATCH] for first in range(0, len(pool), _BATCH)]
    random.shuffle(batches)
    return batches
