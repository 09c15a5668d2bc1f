from pathlib import Path

import pytest

from ssm_local.standards.codebook import describe
from ssm_local.standards.formats.detect import read_standard
from ssm_local.tables.read.files import read_table

PUBLISHED = Path(__file__).resolve().parents[3] / "shared" / "standards"

pytestmark = pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the standards are not in ../shared/standards")


@pytest.mark.parametrize(
    ("name", "read_as", "variables", "nodes"),
    [
        ("omop", "OMOP field list", 432, 39),
        ("mimic_omop/MIMIC_III_Schema.csv", "dictionary sheet", 298, 26),
        ("mimic_omop/OMOP_Schema.csv", "dictionary sheet", 425, 38),
        ("redcap/longitudinal/dictionary.csv", "REDCap data dictionary", 95, 0),
        ("redcap/simple/data.csv", "data table", 24, 0),
        ("gen3", "Gen3 dictionary", 59, 6),
        ("linkml/include_schema.yaml", "LinkML schema", 151, 9),
        ("frictionless/observations-table-schema.json", "Frictionless Table Schema", 28, 1),
    ],
)
def test_published_standards_are_read(name, read_as, variables, nodes):
    found = read_standard(PUBLISHED / name)
    assert (found.format, len(found.variables), len(found.node_descriptions)) == (read_as, variables, nodes)


@pytest.mark.parametrize("project", ["checkboxes-1", "longitudinal", "simple"])
def test_every_column_of_a_redcap_export_is_described(project):
    folder = PUBLISHED / "redcap" / project
    table = describe(read_table(folder / "data.csv"), read_standard(folder / "dictionary.csv"))
    assert {column.key.header for column in table.columns if not column.context} <= {"redcap_event_name"}
