"""Scoring ssm-local, and the baselines of its method's paper, on tables with gold matches."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local.api import language_models, matching, resources
from ssm_local.api.standards import GDC, StandardSource, Target, load_target
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, write_text, writing
from ssm_local.core.progress import Progress, silent
from ssm_local.core.views import Viewed
from ssm_local.evaluation.ablation import UNWEIGHTED, ablation
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method, read_labelled
from ssm_local.evaluation.scores import Scores
from ssm_local.matching.calibration import GDC_WEIGHTS, shipped_calibration
from ssm_local.matching.select import LlmMode
from ssm_local.runtime.encoder import RememberingEncoder
from ssm_local.tables.table import ColumnKey
from ssm_local.training.exams import Exam, gdc_exam

if TYPE_CHECKING:
    from ssm_local.evaluation.paper import CosineRetriever

OURS = "ssm-local"
_CLASSIC = ("coma", "similarity-flooding", "cupid", "distribution", "jaccard")
# What each learns from, and among how many candidates the language model selects.
_ROBERTA: dict[str, tuple[str | None, int]] = {
    "roberta-base": (None, 0),
    "starmie": ("rows", 0),
    "starmie+llm@10": ("rows", 10),
    "paper": ("corpus", 0),
    **{f"paper+llm@{k}": ("corpus", k) for k in (10, 20, 50)},
}
_WITHOUT = "without-"


@dataclass(frozen=True, repr=False)
class Evaluation(Viewed):
    """Each method's scores on one folder."""

    HEADINGS = "method metric value low high columns"

    methods: Mapping[str, Scores]
    standard: str
    versions: Mapping[str, str]
    notes: tuple[str, ...]
    held_back: Mapping[str, int]  # For an ablation, how many held-back corpus columns are right.

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local evaluate --json` prints. It holds no cell."""
        return {
            "standard": self.standard,
            "versions": dict(self.versions),
            "notes": self.notes,
            "methods": {name: scores.to_json() for name, scores in self.methods.items()},
            "held_back_right": dict(self.held_back),
        }

    def _summary(self) -> str:
        return f"{', '.join(self.methods)} on {self.standard}"

    def _rows(self) -> list[tuple[object, ...]]:
        return [
            (name, metric, *e) for name, each in self.methods.items() for metric, e in each.pooled.items()
        ]

    def save(self, folder: StrPath) -> None:
        """Write `evaluation.json`, `recall.svg` and `confidence.svg` into a folder."""
        from ssm_local.evaluation.plots import confidence_plot, recall_plot

        texts = {
            "evaluation.json": json.dumps(self.to_json(), indent=2),
            "recall.svg": recall_plot(self.methods),
            "confidence.svg": confidence_plot(self.methods),
        }
        with writing(folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            write_text(Path(folder) / name, text)


def evaluate(
    folder: StrPath,
    *,
    methods: Sequence[str] = (OURS,),
    standard: StandardSource = GDC,
    llm: str = "auto",
    only: str = "",
    skip: str = "",
    progress: Progress = silent,
) -> Evaluation:
    """Score `methods` on `folder/tables/NAME.*` against `folder/gold/NAME.csv`.

    A method is `ssm-local`, a baseline, an ablation, or all of `baselines` or `ablations`. `only` and `skip`
    choose tables by how their names begin. No decision is used, and nothing about the tables is stored.
    """
    matching.check_settings(DEPTH, llm, 1)
    target = load_target(standard, progress)
    maker = _Methods(target, LlmMode(llm), progress)
    names = maker.expand(methods)
    tables = read_labelled(Path(folder), target.standard, only, skip)
    # All are made first, so that whatever one lacks is known before any scoring.
    made = {name: maker.make(name) for name in names}
    scores = {}
    for name, method in made.items():
        outcomes: dict[str, list[Any]] = {}
        for table in tables:
            progress(f"Scoring {name}", len(outcomes), len(tables))
            outcomes[table.name] = list(table.mark(method(table) if table.labelled_keys else {}))
        scores[name] = Scores(outcomes)
    notes = tuple(note for table in tables for note in table.notes())
    return Evaluation(scores, target.title, target.versions, notes, maker.held_back)


class _Methods:
    """Makes methods by name. They share what is slow to build."""

    def __init__(self, target: Target, llm: LlmMode, progress: Progress) -> None:
        self._target, self._llm, self._progress = target, llm, progress
        self._retrievers: dict[str | None, CosineRetriever] = {}
        self.held_back: dict[str, int] = {}

    def expand(self, names: Sequence[str]) -> list[str]:
        fitted = shipped_calibration(GDC_WEIGHTS)
        of_table = [kind for kind in fitted.table_weights if kind != "alone"]
        kinds = ("nothing", *fitted.weights, *of_table, *UNWEIGHTED) if self._target.is_gdc else ()
        groups = {"baselines": [*_CLASSIC, *_ROBERTA], "ablations": [_WITHOUT + kind for kind in kinds]}
        known = [OURS, *groups["baselines"], *groups["ablations"]]
        expanded = [member for name in names for member in groups.get(name) or [name]]
        for name in expanded:
            if name == "ablations":
                raise SsmError("Ablations fit the weights again on the GDC's corpus, so they need the GDC.")
            if name not in known:
                raise SsmError(f"There is no method {name!r}. Give {', '.join([*groups, *known])}.")
        return expanded

    def make(self, name: str) -> Method:
        if name in _CLASSIC:
            resources.require_extra("baselines", "valentine")
            from ssm_local.evaluation.classic import classic_method

            return classic_method(name)
        if name in _ROBERTA:
            learns_from, k = _ROBERTA[name]
            return self._retriever(learns_from).method(
                language_models.load_selector(knows_names=self._target.is_gdc) if k else None, k
            )
        if name == OURS:
            return partial(_match, self._target, self._llm)
        method, right = ablation(
            name.removeprefix(_WITHOUT), self._target.matcher, self._exam, self._progress
        )
        if right is not None:
            self.held_back[name] = right
        return method

    def _retriever(self, learns_from: str | None) -> CosineRetriever:
        if learns_from not in self._retrievers:
            resources.require_extra("baselines", *resources.TRAINING_PACKAGES)
            from ssm_local.evaluation.paper import Augmentation, CosineRetriever, trained_encoder
            from ssm_local.training.encoder import TorchEncoder

            base, target, progress = resources.downloaded("baselines"), self._target, self._progress
            encoder = (
                trained_encoder(
                    base, Augmentation(learns_from), target.standard, target.examples, target.twins, progress
                )
                if learns_from
                else TorchEncoder(base)
            )
            self._retrievers[learns_from] = CosineRetriever(
                encoder, target.standard, target.index.slots, progress
            )
        return self._retrievers[learns_from]

    @cached_property
    def _exam(self) -> Exam:
        target = self._target
        retriever = replace(target.matcher.retriever, encoder=RememberingEncoder(target.encoder))
        return gdc_exam(target.standard, target.examples, target.twins, retriever, self._progress)


def _match(target: Target, llm: LlmMode, labelled: LabelledTable) -> dict[ColumnKey, Answer]:
    """As `match` does with an empty database, but the language model is spared the unlabelled columns."""
    run = matching.retrieve_candidates(labelled.table, DEPTH, standard=target)
    unlabelled = {column.key for column in matching.judged(run).columns} - labelled.gold.keys()
    for revised in matching.select_among_candidates(run, llm, settled=unlabelled):
        run = revised
    return {column.key: Answer.of(column) for column in run.columns}
