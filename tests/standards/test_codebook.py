import pytest

from ssm_local.core.errors import SsmError
from ssm_local.standards.codebook import as_table, describe
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.read.files import read_table
from ssm_local.values.numbers.measures import propose_measure

TWO_TABLES = """
table,variable,description,values
person,status,Whether alive,1=Alive; 2=Dead
person,born,Year of birth,
visit,status,How the visit ended,1=Home; 2=Admitted
visit,ward,Where they stayed,
"""


def described(write, codebook, headers, name="data.csv"):
    table = describe(read_table(write(name, headers + "\n")), codebook)
    return {column.key.header: column for column in table.columns}


def test_a_redcap_export_is_decoded(write, redcap):
    columns = described(write, read_standard(redcap), "DM1,dm2___b,dm2____1,dm2___7,Weight,visit_complete")
    assert (columns["DM1"].labels[0], columns["DM1"].context) == ("Sex at birth", "intake")
    assert columns["DM1"].value_labels["1"] == "Female"
    assert (columns["dm2___b"].labels, columns["dm2____1"].labels) == (("Race: Black",), ("Race: Other",))
    assert columns["dm2___b"].value_labels == {"1": "Yes", "0": "No"}
    assert columns["dm2___7"].labels == ()
    assert "Weight (kg)" in columns["Weight"].labels
    assert columns["visit_complete"].value_labels["2"] == "Complete"


@pytest.mark.parametrize(
    ("headers", "name", "meaning"),
    [
        ("status,ward", "data.csv", "Home"),
        ("status,other", "person.csv", "Alive"),
        ("status,other", "data.csv", None),
        ("status,ward,born", "data.csv", None),
    ],
)
def test_a_shared_name_is_decoded_only_when_its_table_is_clear(write, read, headers, name, meaning):
    assert described(write, read(TWO_TABLES), headers, name)["status"].value_labels.get("1") == meaning


def test_what_redcap_marks_as_an_identifier_is_not_stored(read, table_file):
    codebook = read(
        "field_name,form_name,field_type,field_label,identifier\nv1,f,text,Hamlet,y\nv2,f,text,Arm,\n"
    )
    table = describe(read_table(table_file(("v1", ["Eastby"]), ("v2", ["Placebo"]))), codebook)
    assert [profile.recurring_categories for profile in profile_table(table)] == [[], ["Placebo"]]


def test_the_codebook_of_another_table_is_refused(write, redcap):
    with pytest.raises(SsmError, match="names no column of data"):
        described(write, read_standard(redcap), "height,shoe")


def test_a_codebook_alone_is_a_table_with_no_rows(read):
    table = as_table(read(TWO_TABLES))
    assert [(str(column.key), column.context) for column in table.columns[::2]] == [
        ("status", "person"),
        ("status (2)", "visit"),
    ]
    assert table.columns[0].value_labels == {"1": "Alive", "2": "Dead"}
    assert [profile.rows for profile in profile_table(table)] == [0] * 4


def test_a_column_is_described_under_an_alias(write, read):
    codebook = read("Variable,Description,Aliases\nsex,At birth,gender; sx\nage,In years,\n")
    assert "At birth" in described(write, codebook, "Gender,age")["Gender"].labels


def test_a_frictionless_codebook_says_how_cells_are_spelt(write, read):
    fields = [
        {"name": "weight", "type": "number"},
        {"name": "height", "type": "number", "decimalChar": ",", "groupChar": ".", "missingValues": ["-7"]},
        {"name": "smoker", "type": "boolean", "trueValues": ["2"], "falseValues": ["1"]},
        {"name": "seen", "type": "date", "format": "%d/%m/%Y"},
    ]
    codebook = read(
        {"fields": fields, "missingValues": ["", "77", {"value": "88", "label": "Moved"}]}, "s.json"
    )
    cells = "weight;height;smoker;seen\n70.5;1.250;2;01/02/2020\n77;-7;1;03/04/2020\n88;77;1;05/06/2020\n"
    weight, height, smoker, seen = profile_table(describe(read_table(write("data.csv", cells)), codebook))

    def statuses(profile):
        proposed = propose_measure(profile, dict(profile.frequent), Variable("", "n", type=ValueType.NUMBER))
        return {cell.raw: cell.status for cell in proposed.cells}

    assert statuses(weight) == {"77": "no_match", "88": "no_match"}
    assert (statuses(height), height.numbers.maximum) == ({"-7": "no_match", "77": "review"}, 1250)
    assert smoker.column.value_labels.items() >= {"2": "Yes", "1": "No"}.items()
    days = Variable("", "days", type=ValueType.INTEGER, unit="days", takes_dates=True)
    dates = propose_measure(seen, dict(seen.frequent), days)
    assert (dates.date_order, dates.status) == ("dmy", "matched")
