"""Faults of a table's file that no mapping can mend. Each stops every export."""

from collections.abc import Iterator, Mapping

from ssm_local.core.remedies import correct
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, rows_where
from ssm_local.harmonize.harmonized_table import ORIGIN, OutputColumn
from ssm_local.standards.standard import ValueType
from ssm_local.tables.arrays import matching
from ssm_local.tables.encoded import CodedColumn
from ssm_local.tables.questions import GuessedEncodingError, ReadingQuestionError

_NOT_ASCII = r"[^\x00-\x7f]"
_WITH_EXPONENT = r"^\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)$"  # A spreadsheet shows 12 digits or more so.
_CUT_TO_15_DIGITS = r"^[1-9]\d{14}0+$"


def open_questions(cohort: Cohort, written: Mapping[str, OutputColumn]) -> list[ReadingQuestionError]:
    """A guessed encoding matters only if text that it may have garbled is written."""
    return [
        question
        for question in cohort.cells.table.questions
        if not isinstance(question, GuessedEncodingError) or _copies_foreign_text(cohort, written)
    ]


def reading_findings(cohort: Cohort, written: Mapping[str, OutputColumn]) -> Iterator[Finding]:
    for question in open_questions(cohort, written):
        remedies = (correct(question.remedy),)
        yield Finding(Severity.ERROR, Topic.CELLS, question.cause, remedies, table=cohort.name)
    if (role := cohort.mapping.case_key) and (key := _key(cohort)):
        rounded, cut = matching(key.distinct, _WITH_EXPONENT), matching(key.distinct, _CUT_TO_15_DIGITS)
        if cut.sum() > 1 and (cut[key.codes] | key.missing).all():
            rounded = cut
        if rounded.any():
            yield Finding(
                Severity.ERROR,
                Topic.CASE_KEY,
                "a spreadsheet has rounded these keys as numbers, so different patients may share one",
                (correct("export the table again from its source, with this column as text"),),
                (role.column,),
                rows=rows_where(rounded[key.codes]),
                table=cohort.name,
            )


def _key(cohort: Cohort) -> CodedColumn | None:
    """Even one that is held back groups the rows."""
    return cohort.cells[cohort.mapping.case_key.column] if cohort.mapping.case_key else None


def _copies_foreign_text(cohort: Cohort, written: Mapping[str, OutputColumn]) -> bool:
    texts = [each.texts for name, each in written.items() if each.type == ValueType.TEXT and name != ORIGIN]
    texts += [key.distinct] if (key := _key(cohort)) else []
    return not all(map(str.isascii, written)) or any(matching(each, _NOT_ASCII).any() for each in texts)
