import csv
from pathlib import Path

import pytest

from ssm_local.api.harmonizing import harmonize
from tests.harmonize.conftest import found, write  # noqa: F401

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FIELDS = {
    "person": "person_id* gender_concept_id* year_of_birth* race_concept_id* ethnicity_concept_id* "
    "person_source_value gender_source_value race_source_value ethnicity_source_value day_of_birth "
    "birth_datetime",
    "measurement": "measurement_id* person_id* measurement_concept_id* measurement_date* value_as_number "
    "unit_concept_id measurement_source_value unit_source_value value_source_value",
    "condition_occurrence": "condition_occurrence_id* person_id* condition_concept_id* condition_start_date* "
    "condition_source_value",
    "death": "person_id* death_date*",
}
# The ids are invented.
CONCEPTS = (
    (901, "MALE", "Gender", "M", "S"),
    (902, "FEMALE", "Gender", "F", "S"),
    (903, "Body weight", "Measurement", "W-1", "S"),
    (904, "Weight of placenta", "Measurement", "W-2", "S"),
    (905, "Gout", "Condition", "G-1", "S"),
    (906, "Gout", "Condition", "G-2", ""),
    (907, "Essential hypertension", "Condition", "H-1", "S"),
    (908, "kilogram", "Unit", "kg", "S"),
)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        lines = (line for line in file if not line.startswith("#"))
        return list(csv.DictReader(lines, delimiter="\t" if path.suffix == ".txt" else ","))


@pytest.fixture(scope="package")
def package_home(installed, tmp_path_factory):
    """The tests share it, so that each standard is indexed once."""
    home = tmp_path_factory.mktemp("destinations")
    for shared in ("runtime", "downloads"):
        (home / shared).symlink_to(installed / shared)
    lines = ["cdmTableName,cdmFieldName,isRequired,cdmDatatype,userGuidance,isPrimaryKey,fkTableName"]
    for table, fields in FIELDS.items():
        for field in fields.split():
            name = field.rstrip("*")
            kinds = {
                "id": "integer",
                "birth": "integer",
                "date": "date",
                "datetime": "datetime",
                "number": "float",
            }
            kind, is_key = kinds.get(name.rpartition("_")[2], "varchar(50)"), name == f"{table}_id"
            parent = "PERSON" if name == "person_id" and not is_key else "NA"
            required, key = ("Yes" if is_so else "No" for is_so in ("*" in field, is_key))
            lines.append(f"{table},{name},{required},{kind},NA,{key},{parent}")
    (home / "omop.csv").write_text("\n".join(lines) + "\n")
    return home


@pytest.fixture(autouse=True)
def home(package_home, monkeypatch):
    monkeypatch.setenv("SSM_LOCAL_HOME", str(package_home))
    yield package_home
    (package_home / "vocabulary.sqlite").unlink(missing_ok=True)


@pytest.fixture
def omop(home):
    return home / "omop.csv"


@pytest.fixture
def athena(tmp_path):
    (folder := tmp_path / "athena").mkdir()
    header = "concept_id concept_name domain_id vocabulary_id concept_code standard_concept invalid_reason"
    lines = [
        header.split(),
        *([str(n), name, domain, "Test", code, s, ""] for n, name, domain, code, s in CONCEPTS),
    ]
    (folder / "CONCEPT.csv").write_text("".join("\t".join(line) + "\n" for line in lines))
    (folder / "CONCEPT_SYNONYM.csv").write_text(
        "concept_id\tconcept_synonym_name\n907\tHigh blood pressure\n"
    )
    return folder


@pytest.fixture
def export(write, tmp_path):  # noqa: F811
    """Exports a table's text to `out`, with the text of pairs or of a full mapping."""

    def export(standard, table, mapping, **options):
        if mapping.lstrip().startswith("source,target"):
            given = write("pairs.csv", mapping)
        else:
            name = Path(standard).stem
            given = write("mapping.yaml", f"format: 2\nstandard: {name}\ncase_key: id\n{mapping}\n")
        options = {"project": "P", "export": tmp_path / "out"} | options
        return harmonize(write("table.csv", table), mappings=[given], standard=standard, llm="off", **options)

    return export
