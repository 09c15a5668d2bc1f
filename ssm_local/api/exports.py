"""What can be written from a review."""

from __future__ import annotations

from typing import NamedTuple

from ssm_local.standards.profile import StandardProfile


class Export(NamedTuple):
    name: str
    ending: str  # Of the file's usual name.
    detail: str


SUBMISSION = Export("Submission", "-gdc", "A folder with a TSV for each node. It is written only if valid.")
OWN_FILES = Export(
    "Submission", "-export", "A folder of the standard's own files. It is written only if valid."
)
AS_XPT = Export("Submission as XPT", "-xpt", "The same tables, as SAS transport files of version 5.")
TABLE = Export("Harmonized table", "-harmonized.csv", "A row for each row: .csv, .tsv, .xlsx or .parquet.")
REPORT = Export("Report", "-report.html", "For an auditor: what was mapped, changed and left out.")
CHANGES = Export(
    "Changes", "-changes.html", "The report, with what differs from an earlier harmonized table."
)
MAPPING = Export("Mapping file", "-mapping.yaml", "Everything that `ssm-local harmonize --mapping` needs.")
SSSOM = Export("SSSOM mapping", "-mapping.sssom.tsv", "The settled matches, in the SSSOM exchange format.")
BDI_KIT = Export("bdi-kit mapping", "-bdi-kit.csv", "The settled matches and cells, as bdi-kit reads them.")
MATCHES = Export("Column matches", "-matches.csv", "A row for each column, with its variable and status.")
WORKBOOK = Export("Clinician's workbook", "-review.xlsx", "The questions, to answer in a spreadsheet.")
EXPORTS = (SUBMISSION, TABLE, REPORT, MAPPING, SSSOM, BDI_KIT, MATCHES, CHANGES, WORKBOOK)


def submissions_of(profile: StandardProfile) -> tuple[Export, ...]:
    """The ways in which a standard's own files are written, the usual one first."""
    formats = profile.tables.formats
    return (SUBMISSION,) if profile.writer else (OWN_FILES, AS_XPT)[: bool(formats) + ("xpt" in formats)]
