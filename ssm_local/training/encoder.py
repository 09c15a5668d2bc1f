"""Contrastive (SimCLR-style) fine-tuning of the encoder.

The two texts of a lesson are a positive pair. The negatives are the rest of the batch, which is drawn from
neighbouring classes and from one table's columns, and a running centroid of every class.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch.nn.functional import normalize
from transformers import AutoModel, logging

from ssm_local.core.progress import Progress
from ssm_local.runtime.encoder import MAX_TOKENS, Vectors
from ssm_local.training.checkpoint import Checkpoint
from ssm_local.training.lessons import NO_CLASS, Epoch, Lesson, Syllabus
from ssm_local.training.lora import (
    ATTENTION,
    add_lora,
    compute_type,
    load_adapter,
    mixed_precision,
    optimize,
    save_adapter,
)

_RANK = 32
_LEARNING_RATE = 7e-4
_TEMPERATURE = 0.06
_BATCH = 128  # Texts.
_RUN = 8  # Lessons of neighbouring classes, or of one table, that go into a batch together.
_NONE_SIMILARITY = 0.45  # Being less like every variable than this also counts as having none.
_CENTROID_STEP = 0.3
_CHUNK = 20  # Texts of like length that run together.
_NEVER = -1e4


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
        for chunk in order.split(_CHUNK):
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
    syllabus: Syllabus,
    adapter: Path,
    progress: Progress,
    seed: int = 0,
    *,
    learning_rate: float = _LEARNING_RATE,
    start: Path | None = None,
    checkpoint: Path | None = None,
    gpu: bool = False,
) -> None:
    """Write `adapter`. Training begins at the adapter `start`, and `gpu` lets it use one if there is one."""
    torch.manual_seed(seed)
    random = Random(seed)
    if gpu and torch.cuda.is_available():
        encoder = TorchEncoder(base, device="cuda", adapter=start)
    else:
        encoder = TorchEncoder(base, compute_type(), adapter=start)
    with torch.no_grad(), mixed_precision(bool(start)):
        seeds = encoder([text for texts in syllabus.seeds for text in texts])
    centroids = normalize(seeds.view(len(syllabus.seeds), 2, -1).sum(1))
    nearest = (centroids @ centroids.T).topk(min(2 * _RUN, len(centroids))).indices.tolist()
    neighbours = [[*syllabus.confused.get(place, ()), *near] for place, near in enumerate(nearest)]
    # The last centroid is that of the columns with no class.
    centroids = torch.cat([centroids, normalize(centroids.sum(0, keepdim=True))])
    if not start:
        add_lora(encoder.model, _RANK)

    def loss_of(batch: list[Lesson]) -> torch.Tensor:
        vectors = encoder([text for lesson in batch for text in lesson.texts])
        lessons = torch.tensor([place for place, lesson in enumerate(batch) for _ in lesson.texts])
        allowed = torch.zeros(len(batch), len(centroids), dtype=torch.bool)
        for place, lesson in enumerate(batch):
            allowed[place, list(lesson.classes)] = True
        with torch.autocast("cpu", enabled=False):
            loss = _pair_loss(vectors, lessons, allowed) + _class_loss(vectors, allowed[lessons], centroids)
        known = allowed[lessons].any(1)
        homes = torch.tensor([(*lesson.classes, NO_CLASS)[0] for lesson in batch])[lessons[known]]
        sums = torch.zeros_like(centroids).index_put_((homes,), vectors.detach()[known], accumulate=True)
        centroids.copy_(normalize(centroids + _CENTROID_STEP * normalize(sums)))
        return loss

    batches = [batch for epoch in syllabus.epochs for batch in _batches(epoch, neighbours, random)]
    saved = Checkpoint(checkpoint, centroids) if checkpoint else None
    optimize(encoder.model, batches, loss_of, learning_rate, "Training the encoder", progress, saved)
    save_adapter(encoder.model, adapter)


def _pair_loss(vectors: torch.Tensor, lessons: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """A text must find its partner among the texts that cannot be of its class."""
    classes = (allowed & ~allowed[:, -1:]).float()
    akin = (classes @ classes.T > 0)[lessons][:, lessons]
    itself = torch.eye(len(lessons), dtype=torch.bool)
    partners = (lessons[:, None] == lessons) & ~itself
    scores = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself | (akin & ~partners), _NEVER)
    return -(scores.log_softmax(1) * partners).sum(1).mean()


def _class_loss(vectors: torch.Tensor, allowed: torch.Tensor, centroids: torch.Tensor) -> torch.Tensor:
    """A text must be nearest to a class that it may be."""
    similarity = vectors @ centroids.T.clone() / _TEMPERATURE
    none = torch.logaddexp(similarity[:, -1:], torch.tensor(_NONE_SIMILARITY / _TEMPERATURE))
    shares = torch.cat([similarity[:, :-1], none], 1).log_softmax(1)
    return -(shares.masked_fill(~allowed, _NEVER).logsumexp(1) * allowed.any(1)).mean()


def _batches(epoch: Epoch, neighbours: list[list[int]], random: Random) -> list[list[Lesson]]:
    tables = [random.sample(lessons, len(lessons)) for lessons in epoch.by_table]
    runs = [lessons[start : start + _RUN] for lessons in tables for start in range(0, len(lessons), _RUN)]
    left = {place: list(lessons) for place, lessons in epoch.by_class.items()}
    centres = [place for place, lessons in left.items() for _ in lessons]
    for centre in random.sample(centres, len(centres)):
        if left[centre]:
            near = [place for place in dict.fromkeys([centre, *neighbours[centre]]) if left.get(place)]
            runs.append([left[place].pop() for place in near[:_RUN]])
    random.shuffle(runs)

    batches: list[list[Lesson]] = [[]]
    for run in runs:
        if sum(len(lesson.texts) for lesson in batches[-1]) >= _BATCH:
            batches.append([])
        batches[-1] += run
    return batches
