"""Our retrieval with one kind of evidence removed, and the weights of the rest fitted again."""

from dataclasses import replace

from ssm_local.core.progress import Progress
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.decide import Matcher
from ssm_local.tables.table import ColumnKey
from ssm_local.training.calibrate import calibrate
from ssm_local.training.exams import Exam

# Evidence that no fitted weight stands for: a column's caDSR id, its other names, and the rule by which the
# variable that its header names comes first.
CDE_ID, LABELS, NAMING = UNWEIGHTED = ("cde_id", "labels", "naming")


def ablation(kind: str, matcher: Matcher, exam: Exam, progress: Progress) -> tuple[Method, int | None]:
    """The method and, for a weighted kind, how many held-back columns are right without it."""
    calibration = calibrate([exam], progress, without=kind)
    matcher = replace(matcher, retriever=replace(matcher.retriever, calibration=calibration))

    def answer(labelled: LabelledTable) -> dict[ColumnKey, Answer]:
        column_texts = [text_of_column(profile) for profile in labelled.profiles]
        if kind in (CDE_ID, LABELS):
            column_texts = [
                replace(s, cde_id="") if kind == CDE_ID else replace(s, labels=()) for s in column_texts
            ]
        retrievals = matcher.retriever(column_texts)
        if kind == NAMING:
            retrievals = [replace(retrieval, named=None) for retrieval in retrievals]
        return {
            key: Answer.of(matcher.decide(key, retrieval, DEPTH))
            for key, retrieval in zip((p.column.key for p in labelled.profiles), retrievals, strict=True)
        }

    return answer, None if kind in UNWEIGHTED else exam.with_calibration(calibration).count_right()
