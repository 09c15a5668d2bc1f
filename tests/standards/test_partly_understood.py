import json

import pytest
from click.testing import CliRunner

from ssm_local import api
from ssm_local.api.codebooks import read_source
from ssm_local.api.standards import load_target
from ssm_local.cli import cli
from ssm_local.store import own_standards

PARTLY = """
Variable,Description,Type,Jednostka
sex,Sex at birth,text,
weight,Body weight,number,kg
height,Standing height,number,cm
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path / "home"))


def with_column(header, *cells):
    rows = ("sex,Sex at birth,text", "weight,Body weight,number", "height,Standing height,number")
    return f"Variable,Description,Type,{header}\n" + "".join(
        f"{r},{c}\n" for r, c in zip(rows, cells, strict=True)
    )


@pytest.mark.parametrize(
    "column",
    [
        ("Comments", "Asked once", "", "See the manual"),
        ("Order", 1, 2, 3),
        ("Origin", "CRF", "CRF", "Derived"),
        ("Link", "", "https://example.org/a", ""),
        ("Example values", "M; F", 70, 170),
        ("Source type", "form", "scale", "tape"),
        ("Curator", "AB", "CD", "AB"),
        ("Valid limits", "", "", ""),
    ],
)
def test_a_column_that_holds_nothing_needed_is_not_in_the_way(read, column):
    assert read(with_column(*column)).left_out == ()


@pytest.mark.parametrize(
    ("column", "role"),
    [
        (("Jednostka", "", "kg", "cm"), "unit"),
        (("Zakres", "", "30-200", "100-220"), "range"),
        (("Od", "", 30, 100), "minimum"),
        (("Dozwolone", "Male; Female", "", ""), "values"),
        (("Lowest plausible", "", 30, ""), "minimum"),
        (("Required at entry", "y", "n", "n"), "required"),
    ],
)
def test_a_column_that_seems_to_matter_is_left_out_aloud(read, column, role):
    assert f"{column[0]} ({role}?)" in read(with_column(*column)).left_out[0]


@pytest.mark.parametrize(
    ("types", "is_refused"),
    [
        (("Ontology term", "Ontology term", "integer", "decimal", "text"), False),
        (("Ontology term", "Szam", "Szam", "decimal", "text"), True),
    ],
)
def test_unknown_types_are_named_and_stop_it_only_if_they_are_most(read, types, is_refused):
    rows = "".join(
        f"item_{place},Answer to question {place},{kind},none\n" for place, kind in enumerate(types)
    )
    standard = read(f"Variable,Description,Type,Unit\n{rows}")
    assert any("Ontology term" in note for note in standard.notes)
    assert bool(standard.left_out) == is_refused


def test_it_is_not_used_until_its_columns_are_named(write):
    path, table = write("partly.csv", PARTLY), write("table.csv", "sex,weight\nM,70\n")
    for use in (api.check_dictionary, api.add_standard, load_target, lambda p: read_source(table, None, p)):
        with pytest.raises(api.PartlyReadError, match=r"Jednostka \(unit\?\).*`accept_partial`"):
            use(path)
    assert own_standards.names() == []
    api.check_dictionary(path, columns={"jednostka": "unit"})
    assert load_target(path).standard.variable("weight").unit == "kg"
    assert read_source(table, None, path).columns[0].labels == ("Sex at birth",)
    api.remove_standard("partly")
    with pytest.raises(api.PartlyReadError):
        load_target(path)


def test_what_was_accepted_holds_until_more_is_left_out(write):
    api.check_dictionary(path := write("partly.csv", PARTLY), accept_partial=True)
    assert api.check_dictionary(write("partly.csv", PARTLY + "age,At entry,integer,years\n")).left_out
    with pytest.raises(api.PartlyReadError):
        api.check_dictionary(write("partly.csv", PARTLY.replace("Jednostka", "Miara")))
    api.check_dictionary(write("partly.csv", PARTLY))
    api.forget(everything=True)
    with pytest.raises(api.PartlyReadError):
        api.check_dictionary(path)


def test_a_table_becomes_a_dictionary_when_its_names_are_named(write):
    path = write("odd.csv", "A,B\nx1,first\nx2,second\n")
    standard = api.check_dictionary(path, columns={"A": "name", "B": "description"})
    assert [(v.name, v.description) for v in standard.variables] == [("x1", "first"), ("x2", "second")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Unit": "unit"}, "no column 'Unit'"),
        ({"Jednostka": "size"}, "not a column's role"),
        ({"Jednostka": "unit", "Type": "unit"}, "Only one column"),
    ],
)
def test_a_wrong_answer_is_refused_and_not_kept(write, columns, message):
    with pytest.raises(api.SsmError, match=message):
        api.check_dictionary(path := write("partly.csv", PARTLY), columns=columns)
    with pytest.raises(api.PartlyReadError):
        api.check_dictionary(path)


def test_the_command_line_says_how_to_settle_it(write):
    def run(*arguments):
        return CliRunner().invoke(cli, ["standards", "check", str(path), *arguments], catch_exceptions=False)

    path = write("partly.csv", PARTLY)
    refused = run()
    assert refused.exit_code == 1 and "Body weight" in refused.stdout
    assert "--column HEADER=ROLE" in refused.stderr and "--accept-partial" in refused.stderr
    assert "number in kg" in run("--column", "Jednostka=unit").stdout
    assert json.loads(run("--json").stdout)["variables"][1]["unit"] == "kg"


def test_show_has_units_ranges_and_required_marks(write):
    load_target(write("s.csv", "Variable,Unit,Min,Max,Required\nweight,kg,30,200,yes\ndose,mg,>0,,\n"))
    shown = CliRunner().invoke(cli, ["standards", "show", "s"], catch_exceptions=False).stdout
    rows = [" ".join(line.split()) for line in shown.splitlines()]
    assert {"weight number in kg 30 to 200 yes", "dose number in mg > 0"} <= set(rows)
