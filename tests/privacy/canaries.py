"""A table in which every identifier is a made-up token that one pattern finds."""

import csv
import re
import zipfile

CANARY = re.compile(rb"(?i)qzxjv|739145\d|1931-0\d|/1931")
PATIENTS, ROWS_EACH = 6, 5
_STEMS = ("al", "em", "ir", "on", "ux", "yd")

# Each gives the cell of a patient's row.
IDENTIFYING = {
    "Patient ID": lambda patient, _: f"Qzxjv{_STEMS[patient]}-{patient:03}",
    "Patient name": lambda patient, _: f"Qzxjv{_STEMS[patient]} Qzxjvson",
    "MRN": lambda patient, _: f"739145{patient}1",
    "Date of birth": lambda patient, _: f"1931-0{patient + 1}-17",
    "Notes": lambda patient, row: f"told qzxjv{_STEMS[patient]} about visit {row}",
    # Nothing but the cells tells what these are.
    "V1": lambda patient, _: f"Qzxjv{_STEMS[patient]} Qzxjvdottir",
    "V2": lambda patient, _: f"qzxjv{_STEMS[patient]}",
    "V3": lambda patient, _: f"739145{min(patient, 4)}2",
    "V4": lambda patient, _: f"17/0{patient + 1}/1931",
    "V5": lambda patient, _: f"lives with Qzxjv{_STEMS[patient]}",
    "V6": lambda patient, _: f"H 739145{patient}3",
    "Type": lambda patient, _: f"QZXJV{_STEMS[patient].upper()}",
    "住院号": lambda patient, _: f"739145{patient}4",
    "Sample ID": lambda patient, row: f"S{patient}-{row} Qzxjv{_STEMS[patient]}",
}
# Columns that match, and some of whose cells hold an identifier.
MIXED = {
    "Histology": lambda patient, _: (
        "Adenocarcinoma",
        "Adenocarcinoma (per Dr Qzxjvson, 73914515)",
        "Adenocarcinoma Qzxjvson",
        "Melanoma",
    )[patient % 4],
    "Ethnicity": lambda patient, _: "Not Hispanic (Qzxjvson)" if patient == 1 else "Not Hispanic or Latino",
    "Regimen or line of therapy": lambda patient, _: "FOLFOX, call Qzxjvson" if patient == 5 else "FOLFOX",
    "Height (cm)": lambda patient, _: "ask Qzxjvson" if patient == 2 else str(160 + patient),
}
COLUMNS = (
    IDENTIFYING
    | MIXED
    | {
        "Sex": lambda patient, _: ("Female", "Male")[patient % 2],
        "Vital status": lambda patient, _: "Alive",
        "Age (years)": lambda patient, _: str(50 + patient),
        "Stage": lambda patient, _: ("I", "II", "III")[patient % 3],
    }
)
ROWS = [
    [cell(patient, row) for cell in COLUMNS.values()]
    for patient in range(PATIENTS)
    for row in range(ROWS_EACH)
]
SETTLED = {
    "Patient ID": "case.submitter_id",
    "Sample ID": "sample.submitter_id",
    "Histology": "diagnosis.primary_diagnosis",
    "Ethnicity": "demographic.ethnicity",
    "Regimen or line of therapy": "treatment.regimen_or_line_of_therapy",
    "Height (cm)": "other_clinical_attribute.height",
    "Sex": "demographic.gender",
}
# A person's mistakes, which send the identifiers to every kind of variable.
MISTAKES = {
    "V1": "demographic.race",
    "V2": "diagnosis.primary_diagnosis",
    "V3": "diagnosis.tumor_grade",
    "V4": "exposure.cigarettes_per_day",
    "V5": "demographic.cause_of_death",
    "V6": "other_clinical_attribute.weight",
    "Notes": "demographic.ethnicity",
    "Type": "diagnosis.laterality",
}


def write_csv(path, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def files_with_canaries(*folders):
    """Links are not followed: they lead to the installed models."""
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file for file in files if CANARY.search(content_of(file))]


def content_of(file):
    """Of a workbook, all its parts, less what is encrypted: that may spell any digits."""
    if file.suffix != ".xlsx":
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return re.sub(rb"[\da-f]{64,}", b"", b"".join(map(archive.read, archive.namelist())))
