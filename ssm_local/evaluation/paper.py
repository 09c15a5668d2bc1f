"""The method as published: `roberta-base` ranks the variables by cosine, and a language model selects one."""

import hashlib
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.folders import data_folder
from ssm_local.core.progress import Progress
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method
from ssm_local.matching.column_text import ColumnText, serialize, text_of_column, text_of_variable
from ssm_local.matching.index import Slot
from ssm_local.matching.select import Selector
from ssm_local.runtime.encoder import Encoder, RememberingEncoder, embed_all
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey
from ssm_local.training.encoder import TorchEncoder, train_encoder
from ssm_local.training.lessons import from_corpus, from_rows


class Augmentation(StrEnum):
    """Where the positive pairs come from."""

    CORPUS = "corpus"  # Model-written columns of the variable, with noise.
    ROWS = "rows"  # Shuffled and sampled rows of the variable's own column, as in Starmie.


_EPOCHS = {Augmentation.CORPUS: 3, Augmentation.ROWS: 6}


class CosineRetriever:
    """Its index holds each variable's own column, and no corpus."""

    def __init__(
        self, encoder: Encoder, standard: Standard, slots: Sequence[Slot], progress: Progress
    ) -> None:
        self._encoder, self._slots = RememberingEncoder(encoder), slots
        texts = [serialize(text_of_variable(variable)) for variable in standard.matchable.values()]
        self._vectors = embed_all(encoder, texts, "Embedding the standard", progress)

    def method(self, selector: Selector | None, k: int) -> Method:
        """The selector's choice among the first `k` moves to the front. Retrieval has no vote in it."""

        def answer(labelled: LabelledTable) -> dict[ColumnKey, Answer]:
            answers = {}
            for profile in labelled.profiles:
                slots = self._retrieve(column_text := text_of_column(profile))
                targets = [slot.target for slot in slots]
                if selector and labelled.gold[profile.column.key]:
                    votes = selector.votes(column_text, [*slots[:k], self._slots[-1]])
                    targets.insert(0, targets.pop(targets.index(max(targets[:k], key=votes.__getitem__))))
                answers[profile.column.key] = Answer(targets)
            return answers

        return answer

    def _retrieve(self, column_text: ColumnText) -> list[Slot]:
        similarity = self._vectors @ self._encoder.embed([serialize(column_text)])[0]
        return [self._slots[place] for place in (-similarity).argsort(kind="stable")[:DEPTH]]


def trained_encoder(
    base: Path,
    augmentation: Augmentation,
    standard: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    progress: Progress,
) -> Encoder:
    """Trained on first use, and kept in the data folder."""
    lines = [line for line in examples if augmentation == Augmentation.CORPUS and not line.held_back]
    if augmentation == Augmentation.CORPUS and not lines:
        raise SsmError(f"The paper's method needs a corpus. Run `ssm-local augment {standard.name}`.")
    inputs = ascii((standard.variables, lines, twins, base.name, _EPOCHS[augmentation]))
    name = f"{augmentation}-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"
    adapter, checkpoint = (
        data_folder() / "baselines" / f"{name}{end}.safetensors" for end in ("", "-so-far")
    )
    if not adapter.exists():
        adapter.parent.mkdir(exist_ok=True)
        epochs = _EPOCHS[augmentation]
        syllabus = from_corpus(standard, lines, twins, epochs) if lines else from_rows(standard, epochs)
        train_encoder(base, syllabus, adapter, progress, checkpoint=checkpoint)
        checkpoint.unlink()
    return TorchEncoder(base, adapter=adapter)
