"""Writing a corpus for a standard, and training an encoder on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api import resources
from ssm_local.api.standards import StandardSource, Target, load_target, reload
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.install import parts
from ssm_local.standards.corpus import NONE, Example
from ssm_local.store.own_models import DEFAULT, OwnModels

if TYPE_CHECKING:
    from ssm_local.standards.standard import Variable
    from ssm_local.training.own_model import Training
    from ssm_local.training.proposals import Proposal

LARGE, RULES = "large", "rules"


@dataclass(frozen=True)
class Corpus:
    """A standard's example columns, one a line."""

    folder: Path
    lines: int
    added: int

    def __str__(self) -> str:
        return f"The corpus has {self.lines:,} lines, {self.added:,} of them new. It is in {self.folder}."


def augment(standard: StandardSource, *, generator: str = DEFAULT, progress: Progress = silent) -> Corpus:
    """Write example columns for each variable that lacks them.

    `generator` is `default`, `large`, `rules` (no model), an added model's name or a GGUF file.
    """
    target = load_target(standard, progress)
    lines = len(target.examples)
    with _working_on(target):
        _augment(target, generator, progress)
    return _corpus(target, lines)


def import_corpus(standard: StandardSource, path: StrPath) -> Corpus:
    """Add a corpus file that was written elsewhere."""
    from ssm_local.training import augment

    target = load_target(standard)
    lines = len(target.examples)
    with _working_on(target):
        augment.import_corpus(target.standard, Path(path), target.folder / "corpus")
    return _corpus(target, lines)


def train(
    standard: StandardSource,
    *,
    generator: str = DEFAULT,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Training:
    """Augment, fine-tune on the corpus and the decisions in `db`, and use the new model if it is better."""
    resources.require_extra("train", *resources.TRAINING_PACKAGES)
    from ssm_local.training.own_model import Course, train_model

    target, base = load_target(standard, progress), resources.downloaded("training")
    decided = _decided(target, db)
    with _working_on(target):
        if not target.is_gdc:
            _augment(target, generator, progress)
        course = Course(
            target.standard,
            Target(target.own, is_pinned=target.is_pinned).examples,
            base,
            target.twins,
            target.matcher_with,
            decided,
            start=parts.ENCODER_ADAPTER,
        )
        training = train_model(course, target.folder, progress)
    load_target(target.name).load_index(progress)
    return training


def revert_training(standard: StandardSource) -> str:
    """Go back to the model that was in use before the last training, and say which that is."""
    from ssm_local.training.own_model import go_back

    target = load_target(standard)
    if not target.is_trained:
        raise SsmError(f"{target.title} has no trained model to go back from.")
    with _working_on(target):
        go_back(target.folder)
    model = (
        "the model that was trained before" if load_target(target.name).is_trained else "the shipped model"
    )
    return f"{target.title} is back on {model}. Its corpus stays, in {target.folder / 'corpus'}."


@contextmanager
def _working_on(target: Target) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        (target.make_folder() / "corpus").mkdir(exist_ok=True)
        with FileLock(target.folder / ".training.lock", timeout=0):
            yield
    except Timeout:
        raise SsmError(f"Another process is augmenting or training {target.title}.") from None
    except OSError as error:
        raise SsmError(f"Cannot write to {target.folder}: {error.strerror}.") from None
    finally:
        reload()


def _augment(target: Target, generator: str, progress: Progress) -> None:
    from ssm_local.training.augment import lacking, write_corpus

    corpus = target.folder / "corpus"
    if variables := lacking(target.standard, target.examples, corpus):
        proposals = proposals_for(variables, generator, progress)
        write_corpus(target.standard, proposals, len(variables), corpus, progress)


def proposals_for(
    variables: Sequence[Variable], generator: str, progress: Progress
) -> Iterable[tuple[Variable, Proposal]]:
    from ssm_local.training.proposals import Proposal, propose

    if generator == RULES:
        return ((variable, Proposal()) for variable in variables)
    from ssm_local.runtime.gguf_generator import GgufGenerator

    path = _generator_file(generator)
    progress("Loading the language model", 0, 0)
    return propose(variables, GgufGenerator(path))


def _generator_file(generator: str) -> Path:
    if generator == DEFAULT:
        return parts.LANGUAGE_MODEL.require() / parts.GGUF
    if generator == LARGE:
        if not parts.LARGE_GENERATOR.folder.is_dir():
            raise SsmError(f"The large generator needs `ssm-local setup --for {resources.LARGE_GENERATOR}`.")
        return parts.LARGE_GENERATOR.folder / parts.GGUF
    added = OwnModels.load().models.get(generator)
    path = Path(added.path if added else generator)
    if not path.is_file():
        raise SsmError(
            f"There is no generator {generator!r}. Give {DEFAULT}, {LARGE}, {RULES}, a GGUF file, "
            "or a model that `ssm-local models` lists."
        )
    return path


def _corpus(target: Target, lines_before: int) -> Corpus:
    lines = len(Target(target.own, is_pinned=target.is_pinned).examples)
    return Corpus(target.folder / "corpus", lines, max(0, lines - lines_before))


def _decided(target: Target, db: StrPath | None) -> list[Example]:
    """The columns that a person has decided, with their recurring categories and no other cell."""
    from ssm_local.api.memory import read_memory
    from ssm_local.decisions.decision import ColumnDecision
    from ssm_local.store.database import transaction

    with transaction(db) as database:
        precedents = read_memory(database, target.id).latest()
    examples = []
    for precedent in precedents:
        answer, cells = precedent.decision.target, precedent.traits.categories
        variable = target.standard.find(answer) if answer else None
        if isinstance(precedent.decision, ColumnDecision) and (variable or not answer):
            key = target.standard.key(variable) if variable else NONE
            examples.append(Example(key, precedent.column.header, cells, (None,) * len(cells)))
    return examples
