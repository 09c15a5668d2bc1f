"""Our retrieval with one kind of evidence removed, and the weights of the rest fitted again."""

from dataclasses import replace

from ssm_local.core.progress import Progress
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.decide import decide
from ssm_local.matching.index import Index
from ssm_local.matching.retrieve import retrieve
from ssm_local.tables.table import ColumnKey
from ssm_local.training.calibrate import Exam, calibrate, count_right

# Evidence that no fitted weight stands for: a column's caDSR id, its other names, and the rule by which the
# variable that its header names comes first.
CDE_ID, LABELS, NAMING = UNWEIGHTED = ("cde_id", "labels", "naming")


def ablation(kind: str, index: Index, exam: Exam, progress: Progress) -> tuple[Method, int | None]:
    """The method and, for a weighted kind, how many held-back columns are right without it."""
    calibration = calibrate(exam, progress, without=kind)

    def answer(labelled: LabelledTable) -> dict[ColumnKey, Answer]:
        column_texts = [text_of_column(profile) for profile in labelled.profiles]
        if kind in (CDE_ID, LABELS):
            column_texts = [
                replace(s, cde_id="") if kind == CDE_ID else replace(s, labels=()) for s in column_texts
            ]
        retrievals = retrieve(column_texts, index, exam.encoder, calibration, DEPTH)
        if kind == NAMING:
            retrievals = [replace(retrieval, named=None) for retrieval in retrievals]
        return {
            key: Answer.of(decide(key, retrieval, calibration.confidence, DEPTH))
            for key, retrieval in zip((p.column.key for p in labelled.profiles), retrievals, strict=True)
        }

    return answer, None if kind in UNWEIGHTED else count_right(exam, calibration)
