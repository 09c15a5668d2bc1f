"""Stand-ins for the models, so that no test shifts when they are retrained."""

import csv

import pytest

from ssm_local.api import matching, opening
from ssm_local.api.target import Target
from ssm_local.core.status import Status
from ssm_local.decisions.decision import Cell, CellDecision, ColumnDecision
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.table import ColumnKey
from ssm_local.values.numbers.measures import propose_measure
from ssm_local.values.value_map import CellMapping, ValueMap

GENDER, VITAL, GRADE = "demographic.gender", "demographic.vital_status", "diagnosis.tumor_grade"
AGE, WEIGHT = "diagnosis.age_at_diagnosis", "other_clinical_attribute.weight"
PATHOLOGIC, CLINICAL = "diagnosis.ajcc_pathologic_stage", "diagnosis.ajcc_clinical_stage"
SITE = "diagnosis.tissue_or_organ_of_origin"

# By a header's first word: the confidence, then the candidates.
ANSWERS = {
    "patient": (0.98, "case.submitter_id"),
    "sample": (0.98, "case.submitter_id"),
    "sex": (0.99, GENDER, VITAL),
    "age": (0.96, AGE, "demographic.age_at_index"),
    "weight": (0.95, WEIGHT),
    "diagnosed": (0.97, "diagnosis.days_to_diagnosis"),
    "seen": (0.93, "diagnosis.days_to_last_follow_up"),
    "site": (0.94, SITE),
    "stage": (0.61, CLINICAL, PATHOLOGIC, "diagnosis.figo_stage"),
    "status": (0.42, VITAL, GRADE),
    "grade": (0.8, GRADE, CLINICAL),
}

COHORT = {
    "Patient ID": [f"CANARY-{number:03}" for number in range(12)],
    "Sex": ["Female", "Male", "Female", "W"],
    "Age (years)": [str(age) for age in range(41, 77, 3)],
    "Stage": ["Stage I", "Stage II", "Stage IIIA"],
    "Status": ["Alive"],
    "Weight": ["110", "120", "125", "131"],
    "Diagnosed": ["2019-03-14", "2020-06-25"],
    "Seen": ["2021-03-14", "2020-07-25"],
    "Scanner": ["Alpha", "Beta"],
}


def fake_match(key):
    confidence, *targets = ANSWERS.get(key.header.lower().replace("_", " ").partition(" ")[0], (0.05, GRADE))
    status = Status.MATCHED if confidence >= 0.9 else Status.REVIEW if confidence > 0.1 else Status.NO_MATCH
    candidates = tuple(Candidate(target, confidence / 3**rank) for rank, target in enumerate(targets))
    return ColumnMatch(key, status, confidence, candidates, "like a known column", targets[0])


def fake_retrieval(table, top_k=10, progress=None, standard=None):
    columns = tuple(fake_match(column.key) for column in table.columns)
    return matching.Run(table, profile_table(table), columns, "GDC", {"dictionary": "test"}, ())


class FakeMapper:
    """A cell is matched to the value that it spells, and otherwise guessed by its first letter."""

    def propose(self, profile, counts, variable, *sites):
        if variable.is_numeric:
            return propose_measure(profile, counts, variable)
        live = [value.value for value in variable.values if not value.retired]
        return ValueMap(tuple(self._cell(cell, live) for cell in sorted(counts) if cell and live))

    def _cell(self, cell, live):
        if same := [value for value in live if value.lower() == cell.lower()]:
            return CellMapping(cell, same[0], Status.MATCHED, 1.0, "a permissible value")
        guess = next((value for value in live if value[0].lower() == cell[0].lower()), None)
        return CellMapping(cell, guess, Status.REVIEW, 0.3 if guess else 0.0, "a guess")


@pytest.fixture
def fakes(installed, monkeypatch):
    for module in (opening, matching):
        monkeypatch.setattr(module, "retrieve_candidates", fake_retrieval)
    monkeypatch.setattr(Target, "value_mapper", property(lambda _: FakeMapper()))
    monkeypatch.setattr("ssm_local.api.memory._knows_cells", lambda *_: False)
    monkeypatch.setenv("LOGNAME", "reviewer")


@pytest.fixture
def db(tmp_path):
    return tmp_path / "db" / "runs.db"


@pytest.fixture
def write(tmp_path):
    """Writes twelve rows. Short columns repeat their cells."""

    def write_table(columns=COHORT, name="cohort.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            rows = ([cells[row % len(cells)] for cells in columns.values()] for row in range(12))
            csv.writer(file).writerows([list(columns), *rows])
        return tmp_path / name

    return write_table


@pytest.fixture
def opened(fakes, write, db):
    return lambda columns=COHORT, name="cohort.csv": opening.open_review(write(columns, name), db=db)


def column(header, target):
    return ColumnDecision(ColumnKey(header), target)


def cell(header, target, raw, value):
    return CellDecision(ColumnKey(header), target, Cell(raw), value)


def match_of(review, header):
    return review.columns.matches[review.columns.positions[ColumnKey(header)]]


def link_of(review, header):
    return review.plan().mapping.links_of(ColumnKey(header))[0]


def cells_of(review, header):
    return {
        found.raw: (found.value, found.status, found.decided_by)
        for found in link_of(review, header).values.cells
    }
