import sqlite3
from pathlib import Path

import pytest
from click.testing import CliRunner

from ssm_local import api
from ssm_local.api.planning import plan
from ssm_local.cli import cli
from ssm_local.core.errors import SsmError
from tests.destinations.conftest import EXAMPLES, rows_of

PUBLISHED = Path(__file__).resolve().parents[3] / "shared/standards/omop/OMOP_CDMv5.4_Field_Level.csv"
TABLE = """
    Patient ID,Sex,Born,Seen,Weight (kg),Gout,Diagnosis
    A,Male,1950,2020-01-23,80,Yes,high blood pressure
    B,F,1921,2020-02-14,61.5,No,
"""
PAIRS = """
    source,target
    Patient ID,person.person_id
    Sex,person.gender_concept_id
    Born,person.year_of_birth
    Seen,measurement.measurement_date
    Weight (kg),measurement.value_as_number
    Gout,condition_occurrence.condition_source_value
    Diagnosis,condition_occurrence.condition_concept_id
"""
CHOICES = api.Choices(
    keep_sensitive=("Seen",),
    constants=(api.Constant("condition_occurrence.condition_start_date", "2020-01-01"),),
)


def loaded(folder, field_list):
    """Into SQLite, under the field list's types, keys and required fields."""
    database, tables = sqlite3.connect(":memory:"), {}
    for field in rows_of(field_list):
        kind = {"integer": "INTEGER", "float": "REAL"}.get(field["cdmDatatype"].lower(), "TEXT")
        rules = " NOT NULL" * (field["isRequired"] == "Yes") + " UNIQUE" * (field["isPrimaryKey"] == "Yes")
        parent = field["fkTableName"]
        rules += f" REFERENCES {parent} ({parent}_id)" * (parent != "NA")
        name = field["cdmFieldName"].strip('"')
        tables.setdefault(field["cdmTableName"], []).append(f'"{name}" {kind}{rules}')
    for table, fields in (tables | {"concept": ["concept_id INTEGER UNIQUE"]}).items():
        database.execute(f"CREATE TABLE {table} ({', '.join(fields)}) STRICT")
    database.executescript("INSERT INTO concept VALUES (0); PRAGMA foreign_keys = ON;")
    for path in sorted(folder.glob("*.csv"), key=lambda path: path.stem != "person"):
        for row in rows_of(path):
            marks = ", ".join("?" * len(row))
            database.execute(f"INSERT INTO {path.stem} VALUES ({marks})", [v or None for v in row.values()])
    return database


@pytest.mark.parametrize("is_published", [False, True])
def test_the_example_loads_into_sqlite(omop, tmp_path, is_published):
    if is_published and not PUBLISHED.exists():
        pytest.skip("the published field list is not beside the checkout")
    field_list = PUBLISHED if is_published else omop
    text = (EXAMPLES / "omop.yaml").read_text().replace("standard: omop", f"standard: {field_list.stem}")
    (mapping := tmp_path / "omop.yaml").write_text(text)
    result = api.harmonize(EXAMPLES / "cohort.csv", mappings=mapping, standard=field_list, export=tmp_path)
    assert result.is_complete
    database, cohort = loaded(tmp_path, field_list), rows_of(EXAMPLES / "cohort.csv")
    assert database.execute(
        "SELECT person_source_value, gender_concept_id, gender_source_value, year_of_birth,"
        " condition_source_value, condition_start_date, death_date, value_as_number"
        " FROM person p JOIN condition_occurrence USING (person_id) LEFT JOIN death USING (person_id)"
        " LEFT JOIN measurement m ON m.person_id = p.person_id AND unit_source_value = 'lb' ORDER BY 1"
    ).fetchall() == [
        (
            row["Patient ID"],
            0,
            row["Sex"],
            int(row["Date of diagnosis"][:4]) - int(row["Age at Dx (years)"]),
            row["Histology"],
            row["Date of diagnosis"],
            row["Date of death"] or None,
            None if row["Weight (lb)"] == "NA" else float(row["Weight (lb)"]),
        )
        for row in cohort
    ]


def test_with_no_vocabulary_concepts_are_0_and_sources_are_kept(export, omop, tmp_path):
    assert export(omop, TABLE, PAIRS, choices=CHOICES).is_complete
    database = loaded(tmp_path / "out", omop)
    query = "SELECT person_id, gender_concept_id, gender_source_value, year_of_birth FROM person"
    assert database.execute(query).fetchall() == [(1, 0, "Male", 1950), (2, 0, "F", 2020 - 89)]
    assert database.execute("SELECT * FROM measurement").fetchall()[1] == (
        2,
        2,
        0,
        "2020-02-14",
        61.5,
        0,
        "Weight",
        "kg",
        None,
    )
    query = "SELECT person_id, condition_concept_id, condition_source_value FROM condition_occurrence"
    assert database.execute(query).fetchall() == [(1, 0, "Gout"), (1, 0, "high blood pressure")]


def test_concepts_come_from_the_vocabulary_and_wait_unless_named(export, omop, athena, tmp_path):
    assert api.add_vocabulary(athena) == 7
    result = export(omop, TABLE, PAIRS, choices=CHOICES)
    assert [row["gender_concept_id"] for row in rows_of(tmp_path / "out" / "person.csv")] == ["901", "0"]
    conditions = rows_of(tmp_path / "out" / "condition_occurrence.csv")
    assert [row["condition_concept_id"] for row in conditions] == ["905", "0"]
    mapping = result.cohorts[0].mapping
    waiting = {c.raw: c.value for link in mapping.links for c in link.values.cells if c.status == "review"}
    assert waiting == {"F": "902", "high blood pressure": "907"}
    assert {c.value for c in mapping.constants if c.status == "review"} == {"903", "908"}
    api.export_mapping(plan(tmp_path / "table.csv", mapping), file := tmp_path / "full.yaml")
    file.write_text(file.read_text().replace("status: review", "status: confirmed"))
    assert api.harmonize(tmp_path / "table.csv", mappings=file, export=tmp_path / "out").is_complete
    row = rows_of(tmp_path / "out" / "measurement.csv")[0]
    assert (row["measurement_concept_id"], row["unit_concept_id"]) == ("903", "908")


def test_a_tables_own_code_and_an_unknown_id_are_no_concepts(export, omop, athena, tmp_path, found):
    links = "links: [{column: born, target: year_of_birth}, "
    links += "{column: sex, target: gender_concept_id, cells: {1: %s}}]"
    table = "id,born,sex\n7,1950,1\n9,1960,2\n"
    export(omop, table, links % 901)
    people = rows_of(tmp_path / "out" / "person.csv")
    assert [(row["person_id"], row["gender_concept_id"]) for row in people] == [("7", "901"), ("9", "0")]
    api.add_vocabulary(athena)
    assert "no such standard concept of Gender" in found(export(omop, table, links % 905), "error")[0][1]


def test_dates_that_are_held_back_stop_what_requires_them(export, omop, found):
    errors = {target for target, _, _ in found(export(omop, TABLE, PAIRS), "error")}
    assert errors == {"measurement.measurement_date", "condition_occurrence.condition_start_date"}


def test_the_commands_add_search_and_remove(athena):
    def run(*arguments):
        return CliRunner().invoke(cli, ["vocabulary", *map(str, arguments)]).output

    assert "7 standard concepts" in run("add", athena)
    assert "Essential hypertension" in run("search", 'hypertensive "OR (', "--domain", "condition")
    (athena / "CONCEPT.csv").write_text("concept_id,concept_name\n1,x\n")
    assert "needs tabs" in run("add", athena)
    assert api.search_concepts("903")[0].name == "Body weight"
    run("remove")
    with pytest.raises(SsmError, match="No vocabulary"):
        api.search_concepts("weight")


def test_a_concept_is_found_by_what_the_cell_means(athena):
    api.add_vocabulary(athena)
    assert [api.search_concepts(text)[0].id for text in ("HTN", "Gewicht", "hypertensoin")] == [907, 903, 907]


def test_a_birth_gives_its_year_alone_until_it_is_let_through(export, omop, tmp_path):
    table = "nr,Born,Day\nA,1950-03-14,14\nB,1961-07-20,20\n"
    pairs = "source,target\nnr,person.person_id\nBorn,birth_datetime\nDay,day_of_birth\n"
    for shared, expected in (((), ["1950", "", ""]), (("Born", "Day"), ["1950", "14", "1950-03-14"])):
        result = export(omop, table, pairs, choices=api.Choices(keep_sensitive=shared))
        person = rows_of(tmp_path / "out" / "person.csv")[0]
        assert [person[name] for name in ("year_of_birth", "day_of_birth", "birth_datetime")] == expected
        assert result.is_complete == bool(shared)


def test_a_number_in_the_source_value_is_also_the_number(export, omop, tmp_path):
    export(omop, TABLE, PAIRS.replace("value_as_number", "value_source_value"), choices=CHOICES)
    row = rows_of(tmp_path / "out" / "measurement.csv")[1]
    assert (row["value_as_number"], row["value_source_value"]) == ("61.5", "61.5")


def test_no_answer_becomes_a_condition(export, omop, tmp_path, found):
    unsure = TABLE.replace("61.5,No", "61.5,Maybe")
    assert not export(omop, unsure, PAIRS, choices=CHOICES).is_complete
    conditions = rows_of(tmp_path / "out" / "condition_occurrence.csv")
    assert [row["condition_source_value"] for row in conditions] == ["high blood pressure"]
    mapping = "accept: [required_absent]\nlinks: [{column: gout, target: condition_source_value}]"
    assert "a yes or a no" in found(export(omop, "id,gout\nA,No\n", mapping), "error")[0][1]
