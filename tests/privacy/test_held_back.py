"""What is copied as it stands: case keys, other identifiers, and text."""

import pytest

from ssm_local import api
from ssm_local.mapping.mapping import CaseKey, Link, Mapping
from ssm_local.tables.table import ColumnKey
from tests.privacy.keys import HARMLESS, IDENTIFYING, ROWS

REGIMEN, SAMPLE = "treatment.regimen_or_line_of_therapy", "sample.submitter_id"
# Nothing tells the first from hospital numbers, or the second from dates.
MISTAKEN = ("eight random digits", "site-site-number")


@pytest.fixture
def written(installed, table_file):
    """The cells that are written of a column, as the key or for a target."""

    def harmonize(header, cells, target=None, **choices):
        rows, column = max(len(cells), 12), ColumnKey(header)
        table = table_file((header, cells), ("n", [f"N-{row}x" for row in range(rows)]), rows=rows)
        links = (Link(column, target),) if target else ()
        mapping = Mapping("GDC", "", CaseKey(ColumnKey("n") if target else column), links=links)
        result = api.harmonize(table, mappings=[mapping], choices=api.Choices(**choices))
        columns = [] if result.is_stopped else result.to_arrow().to_pydict().values()
        return {cell for cells in columns for cell in cells} & set(cells)

    return harmonize


@pytest.mark.parametrize("name", IDENTIFYING)
def test_an_identifying_key_is_held_back(written, name):
    assert not written(*IDENTIFYING[name])


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_key_is_written(written, name):
    header, cells = HARMLESS[name]
    assert written(header, cells, keep_sensitive=(header,) * (name in MISTAKEN)) == set(cells)


@pytest.mark.parametrize("name", ["code and surname", "initials and ddmmyy", "Dutch number"])
def test_another_identifier_is_guarded_alike(written, name):
    cells = IDENTIFYING[name][1]
    assert not written("Sample ID", cells, SAMPLE)
    assert len(written("Sample ID", cells, SAMPLE, keep_sensitive=("Sample ID",))) == ROWS


def test_one_name_among_thousands_of_codes_is_found(written):
    codes = [f"P-{number:05}" for number in range(5000)]
    assert written("Patient ID", codes)
    assert not written("Patient ID", [*codes, "P-05000 Quenneville"])


@pytest.mark.parametrize(
    "cell",
    [
        *("ask Quenneville", "qzxjval", "FOLFOX 12MAR2019", "phone 07700 900123", "王伟"),
        "the patient died at home after the last visit to the clinic",
    ],
)
def test_free_text_waits_for_a_person(written, cell):
    known = ["FOLFOX", "First line", "BRAF V600E", "1250.5"]
    assert written("Regimen", known, REGIMEN) == set(known)
    assert not written("Regimen", [*known, cell], REGIMEN)
    assert cell in written("Regimen", [*known, cell], REGIMEN, keep_sensitive=("Regimen",))


def test_a_pair_lets_through_only_what_its_header_shows_and_never_the_key(installed, table_file):
    table = table_file(
        ("MRN", ["40718263"]), ("Surgeon", ["Okonkwo"]), ("Regimen", ["see Ngozi, 2019-03-14"])
    )
    pairs = [("MRN", "case.submitter_id"), ("Surgeon", "sample.pathology_report_uuid"), ("Regimen", REGIMEN)]
    result = api.harmonize(table, mappings=[[api.Pair(*pair) for pair in pairs]])
    assert result.to_arrow().column_names == ["pathology_report_uuid"]


def test_an_identifier_that_holds_a_key_which_is_held_back_is_held_back(installed, table_file):
    table = table_file(("MRN", ["5201", "5202"]), ("Sample ID", ["5201-T", "5202-T"]), ("Sex", ["F"]))
    pairs = [("MRN", "case.submitter_id"), ("Sample ID", SAMPLE), ("Sex", "gender")]
    result = api.harmonize(table, mappings=[[api.Pair(*pair) for pair in pairs]])
    assert result.to_arrow().column_names == ["gender"]
