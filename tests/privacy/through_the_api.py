"""A program that uses the Python API on the canary table, and makes the worst decisions that it can."""

import csv
import sys
from pathlib import Path

import msgspec
import pandas

from ssm_local import api
from ssm_local.api.exports import BDI_KIT, EXPORTS, MATCHES, REPORT, SSSOM, SUBMISSION, WORKBOOK
from ssm_local.api.opening import open_review
from ssm_local.decisions.decision import (
    Cell,
    ColumnDecision,
    ConditionDecision,
    ConstantDecision,
    NoteDecision,
    ShareDecision,
)
from ssm_local.review.questions import Questions
from ssm_local.review.value_rows import ValueRows
from ssm_local.tables.table import ColumnKey

table = Path(sys.argv[1])
frame = pandas.read_csv(table, dtype=str)
api.match(frame, llm="off").to_csv("reports/frame.csv")
for ending in (".xlsx", ".parquet", ".dta"):
    api.map_values(table.with_name(f"other{ending}"), llm="off")

mistakes = dict(list(csv.reader(Path("mistakes.csv").read_text().splitlines()))[1:])
review = open_review(table, anew=True)
review.decide(ColumnDecision(ColumnKey(header), target) for header, target in mistakes.items())
review.decide(ShareDecision(ColumnKey(header)) for header in mistakes)
review.export(REPORT, Path("reports/undecided.html"))
for sheet in ValueRows()(Questions(review.plan())):
    for number, item in enumerate(sheet.items):
        given = sheet.variable.values[0].value if sheet.variable.values else "73914599"
        review.decide(
            msgspec.structs.replace(left, value=given) if number % 2 else left
            for left in item.refuse[:1]
            if item.is_cell
        )
sex, names = ColumnKey("Sex"), ColumnKey("V2")
review.decide(
    [
        ColumnDecision(sex, "demographic.gender"),
        ConditionDecision(sex, "demographic.gender", names, Cell("qzxjval")),
        NoteDecision(sex, "Qzxjvson, born 1931-01-17, is listed twice"),
        ConstantDecision("sample.pathology_report_uuid", "", "Qzxjvson"),
    ]
)
for export in EXPORTS:
    if export != SUBMISSION:
        folder = "reports" if export in (REPORT, MATCHES, WORKBOOK) else "exports"
        review.export(export, Path(folder, f"decided{export.ending}"))
review.decide(ShareDecision(ColumnKey(header), on=False) for header in mistakes)
for export in (SSSOM, BDI_KIT):
    review.export(export, Path("reports", f"decided{export.ending}"))
print(review.id, open_review(table).note(sex))
