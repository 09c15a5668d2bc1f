"""Contrastive (SimCLR-style) fine-tuning of the encoder.

Two columns of one variable are a positive pair. The negatives are the rest of the batch, which is drawn from
neighbouring variables, and a running centroid of every variable.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch.nn.functional import normalize
from transformers import AutoModel, logging

from ssm_local.core.progress import Progress
from ssm_local.core.text import fold
from ssm_local.matching.column_text import (
    ColumnText,
    plain_header,
    serialize,
    text_of_example,
    text_of_variable,
)
from ssm_local.runtime.encoder import MAX_TOKENS, Vectors
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.checkpoint import Checkpoint
from ssm_local.training.lora import (
    ATTENTION,
    add_lora,
    compute_type,
    load_adapter,
    mixed_precision,
    optimize,
    save_adapter,
)
from ssm_local.training.noise import add_noise, sample_rows

_RANK = 32
_LEARNING_RATE = 7e-4
_TEMPERATURE = 0.06
_BATCH = 112  # Texts.
_RUN = 8  # Pairs of neighbouring variables that go into a batch together.
_NONE_SIMILARITY = 0.45  # Being less like every variable than this also counts as having none.
_CENTROID_STEP = 0.2
_NO_CLASS = -1

Batch = list[tuple[str, int]]  # Texts with their class.


class Augmentation(StrEnum):
    """Where the positive pairs come from."""

    CORPUS = "corpus"  # Model-written columns of the variable, with noise.
    ROWS = "rows"  # Shuffled and sampled rows of the variable's own column, as in Starmie.


class TorchEncoder:
    def __init__(
        self, base: Path, dtype: torch.dtype = torch.float32, device: str = "cpu", adapter: Path | None = None
    ) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()  # It would list the pooler's weights, which are left out on purpose.
        self.model = AutoModel.from_pretrained(
            base, add_pooling_layer=False, dtype=dtype, attn_implementation=ATTENTION
        ).eval()
        self.model.to(device)
        if adapter:
            add_lora(self.model, _RANK)
            load_adapter(self.model, adapter)
        self._tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, texts: Sequence[str]) -> torch.Tensor:
        """Mean-pooled unit vectors, on the CPU. Texts of like length run together, which saves padding."""
        tokens = [torch.tensor(self._tokenizer.encode(text).ids) for text in texts]
        order = torch.tensor([len(row) for row in tokens]).argsort(stable=True)
        padding, pooled = self.model.config.pad_token_id, []
        for chunk in order.split(32):
            ids = torch.nn.utils.rnn.pad_sequence([tokens[row] for row in chunk], True, padding)
            ids = ids.to(self.model.device)
            mask = ids != padding
            states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
            pooled.append((states.float() * mask[..., None]).sum(1))
        return normalize(torch.cat(pooled).cpu()[order.argsort()])

    def embed(self, texts: Sequence[str]) -> Vectors:
        with torch.no_grad():
            return self(texts).numpy()


def train_encoder(
    base: Path,
    standard: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    adapter: Path,
    progress: Progress,
    epochs: int = 6,
    seed: int = 0,
    *,
    augmentation: Augmentation = Augmentation.CORPUS,
    learning_rate: float = _LEARNING_RATE,
    start: Path | None = None,
    checkpoint: Path | None = None,
    gpu: bool = False,
) -> None:
    """Write `adapter`. Training begins at the adapter `start`, and `gpu` lets it use one if there is one."""
    torch.manual_seed(seed)
    random = Random(seed)
    columns: dict[str, list[ColumnText]] = defaultdict(list)
    rows_only = augmentation == Augmentation.ROWS
    for name, variable in standard.matchable.items():
        own = text_of_variable(variable)
        if rows_only:
            columns[name].append(own)
        else:
            described = ColumnText(plain_header(variable.name), (fold(variable.description),))
            columns[twins.get(name, name)] += dict.fromkeys((own, described))
    for example in () if rows_only else examples:
        columns[twins.get(example.variable, example.variable)].append(text_of_example(example))
    unmatched = columns.pop(NONE, [])
    classes = list(columns.values())

    if gpu and torch.cuda.is_available():
        encoder = TorchEncoder(base, device="cuda", adapter=start)
    else:
        encoder = TorchEncoder(base, compute_type(), adapter=start)
    with torch.no_grad(), mixed_precision(bool(start)):
        seeds = encoder([serialize(column) for members in classes for column in (members[0], members[-1])])
    centroids = normalize(seeds.view(len(classes), 2, -1).sum(1))
    neighbours = (centroids @ centroids.T).topk(min(2 * _RUN, len(classes))).indices.tolist()
    # The last centroid is that of the columns with no variable.
    centroids = torch.cat([centroids, normalize(centroids.sum(0, keepdim=True))])
    if not start:
        add_lora(encoder.model, _RANK)

    def loss_of(batch: Batch) -> torch.Tensor:
        vectors = encoder([text for text, _ in batch])
        labels = torch.tensor([label for _, label in batch])
        with torch.autocast("cpu", enabled=False):
            loss = _contrastive_loss(vectors, labels, centroids.clone())
        sums = torch.zeros_like(centroids).index_put_((labels,), vectors.detach(), accumulate=True)
        centroids.add_(normalize(sums), alpha=_CENTROID_STEP)
        centroids.copy_(normalize(centroids))
        return loss

    def view(column: ColumnText) -> str:
        return serialize((sample_rows if rows_only else add_noise)(column, random))

    batches = [b for _ in range(epochs) for b in _epoch(classes, unmatched, neighbours, view, random)]
    saved = Checkpoint(checkpoint, centroids) if checkpoint else None
    optimize(encoder.model, batches, loss_of, learning_rate, "Training the encoder", progress, saved)
    save_adapter(encoder.model, adapter)


def _contrastive_loss(vectors: torch.Tensor, labels: torch.Tensor, centroids: torch.Tensor) -> torch.Tensor:
    unmatched = labels == _NO_CLASS
    itself = torch.eye(len(labels), dtype=torch.bool)
    in_batch = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    positives = (labels[:, None] == labels) & ~itself & ~unmatched
    pair_loss = -(in_batch * positives).sum(1) / positives.sum(1).clamp(min=1)

    similarity = vectors @ centroids.T
    none = torch.logaddexp(similarity[:, -1:] / _TEMPERATURE, torch.tensor(_NONE_SIMILARITY / _TEMPERATURE))
    logits = torch.cat([similarity[:, :-1] / _TEMPERATURE, none], 1)
    centroid_loss = torch.nn.functional.cross_entropy(logits, labels % len(centroids))
    return pair_loss.mean() + centroid_loss


def _epoch(
    classes: list[list[ColumnText]],
    unmatched: list[ColumnText],
    neighbours: list[list[int]],
    view: Callable[[ColumnText], str],
    random: Random,
) -> list[Batch]:
    """Every column once, in a fresh view."""
    pairs: list[list[Batch]] = []
    for label, members in enumerate(classes):
        shuffled = random.sample(members, len(members))
        partners = zip(shuffled[::2], [*shuffled[1::2], shuffled[0]], strict=False)
        pairs.append([[(view(first), label), (view(second), label)] for first, second in partners])

    runs: list[Batch] = [[(view(column), _NO_CLASS)] for column in unmatched]
    while left := [label for label, remaining in enumerate(pairs) if remaining]:
        (centre,) = random.choices(left, [len(pairs[label]) for label in left])
        near = [label for label in dict.fromkeys([centre, *neighbours[centre]]) if pairs[label]][:_RUN]
        runs.append([text for label in near for text in pairs[label].pop()])
    random.shuffle(runs)

    batches: list[Batch] = [[]]
    for run in runs:
        if len(batches[-1]) >= _BATCH:
            batches.append([])
        batches[-1] += run
    return batches
