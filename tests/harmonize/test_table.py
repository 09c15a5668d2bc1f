import subprocess
import sys

import pytest

from ssm_local.api.harmonizing import harmonize
from ssm_local.core.errors import SsmError
from ssm_local.decisions.options import Choices
from ssm_local.mapping.mapping import Constant

SEX = "{column: sex, target: gender, cells: {F: female, M: male}}"
DATES = """
    id,diagnosed,born,died
    A,01/02/2020,01/02/1960,03/02/2020
    B,,01/02/1950,04/02/2020
"""
DATE_PAIRS = "source,target\nid,submitter_id\nborn,days_to_birth\nborn,age_at_diagnosis\ndied,days_to_death\n"


def test_pairs_give_a_row_for_each_row_and_a_column_for_each_variable(run, read):
    table = "patient_id,Sex,Age (years),notes\n007,F,61,x\n008, M ,NA,y\n"
    result = run(table, "source,target\nSex,gender\nAge (years),diagnosis.age_at_diagnosis\n")
    assert read() == {
        "submitter_id": ["007", "008"],
        "gender": ["female", "male"],
        "age_at_diagnosis": ["22281", ""],
    }
    assert result.is_complete


def test_only_what_is_settled_is_written_and_the_rest_is_listed(run, read, found):
    result = run(
        "id,sex,race,extra\nA,F,W,1\nB,X,W,2\nC,Z,W,3\n",
        """
        case_key: id
        links:
        - {column: sex, target: gender, cells: {F: female, X: {value: male, status: review}}}
        - {column: race, target: race, status: review, cells: {W: white}}
        - {column: gone, target: ethnicity}
        - {column: sex, target: no_such_variable}
        """,
    )
    assert read() == {"submitter_id": ["A", "B", "C"], "gender": ["female", "", ""]}
    assert [(target, rows) for target, _, rows in found(result, "review")] == [
        ("demographic.gender", (2,)),
        ("demographic.gender", (3,)),
        ("demographic.race", ()),
        ("demographic.ethnicity", ()),
        ("no_such_variable", ()),
        ("extra", ()),
    ]
    assert all(finding.fix for finding in result.findings if finding.severity == "review")


def test_every_change_leaves_a_trace(run, found):
    result = run(
        "id,age,sex\nA,60,F\nB,NA,?\n",
        """
        case_key: id
        links:
        - {column: age, target: age_at_diagnosis, unit: years}
        - {column: sex, target: gender, cells: {F: female, '?': ''}}
        """,
    )
    traces = {rows: message for target, message, rows in found(result, "note") if "age" in target}
    assert "approximate" in traces[1,] and "missing-value marker" in traces[2,]
    assert [rows for target, _, rows in found(result, "note") if "gender" in target] == [(2,)]


def test_two_columns_that_claim_one_variable_are_written_only_where_they_agree(run, read, found):
    result = run("id,sex,gender\nA,F,M\nB,F,F\n", "source,target\nsex,gender\ngender,gender\n")
    assert read() == {"submitter_id": ["A", "B"], "gender": ["", "female"], "gender (gender)": ["", "female"]}
    assert [rows for *_, rows in found(result, "review")] == [(1,)]


def test_a_name_on_two_nodes_is_written_with_its_node(run, read):
    run("id,vial\nA,V1\n", "case_key: id\nlinks: [{column: vial, target: sample.submitter_id}]")
    assert read() == {"submitter_id": ["A"], "sample.submitter_id": ["V1"]}


def test_a_conflict_within_a_case_stops_the_export(run, tmp_path, found):
    result = run("id,sex\nA,F\nB,M\nA,M\nB,\n", f"case_key: id\nlinks: [{SEX}]")
    assert found(result, "error") == [
        ("demographic.gender", "the rows of a case give different values", (1, 3))
    ]
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(SsmError, match="Nothing can be exported"):
        result.write_table(tmp_path / "out.csv")


def test_rows_with_no_case_key_are_not_one_case(run, read, found):
    result = run("id,sex\n,F\n,M\nNA,F\n", f"case_key: id\nlinks: [{SEX}]")
    assert read()["gender"] == ["female", "male", "female"]
    assert found(result, "review") == [("id", "the case key is missing", (1, 2, 3))]


def test_links_with_exclusive_conditions_share_a_column(run, read):
    run(
        "id,size,unit\nA,25,mm\nB,3,cm\nC,4,\n",
        """
        case_key: id
        links:
        - {column: size, target: tumor_largest_dimension_diameter, unit: mm, when: {column: unit, is: mm}}
        - {column: size, target: tumor_largest_dimension_diameter, unit: cm, when: {column: unit, is: cm}}
        """,
    )
    assert read() == {"submitter_id": ["A", "B", "C"], "tumor_largest_dimension_diameter": ["2.5", "3", ""]}


def test_a_mistyped_condition_is_not_silent(run):
    link = "{column: sex, target: gender, cells: {F: female}, when: {column: arm, is: Treated}}"
    assert not run("id,sex,arm\nA,F,treated\n", f"case_key: id\nlinks: [{link}]").is_complete


def test_dates_wait_for_a_confirmed_index_date(run, read):
    result = run(DATES, DATE_PAIRS, choices=Choices(date_order="dmy"))
    assert read()["days_to_death"] == ["", ""]
    assert any("Choices.index_date" in finding.fix for finding in result.findings)


def test_dates_become_days_from_each_rows_index_date(run, read, found):
    result = run(DATES, DATE_PAIRS, choices=Choices(index_date="diagnosed", date_order="dmy"))
    assert read() == {
        "submitter_id": ["A", "B"],
        "days_to_birth": ["-21915", ""],
        "age_at_diagnosis": ["21915", ""],
        "days_to_death": ["2", ""],
    }
    assert {rows for _, _, rows in found(result, "review")} == {(2,)}


def test_an_open_order_of_day_and_month_is_asked_about(run, read):
    assert not run(DATES, DATE_PAIRS, choices=Choices(index_date="diagnosed")).is_complete
    assert read()["days_to_death"] == ["", ""]


def test_identifying_columns_stay_out_until_confirmed(run, read, tmp_path):
    table = "MRN,sex,surgeon name\n4471923,F,Zzyzx\n"
    mapping = f"case_key: MRN\nlinks: [{SEX}, {{column: surgeon name, target: regimen_or_line_of_therapy}}]"
    result = run(table, mapping, report=tmp_path / "report.html")
    assert read() == {"gender": ["female"]}
    assert [finding.topic for finding in result.findings] == ["sensitive", "sensitive"]
    assert "Zzyzx" not in (tmp_path / "report.html").read_text() + str(result.to_json())
    assert run(table, mapping, choices=Choices(keep_sensitive=("MRN", "surgeon name"))).is_complete
    assert read()["submitter_id"] == ["4471923"]


def test_a_constant_fills_empty_cells_but_hides_no_doubt(run, read):
    choices = Choices(constants=(Constant("gender", "not reported"), Constant("index_date", "Diagnosis")))
    run("id,sex\nA,F\nB,\nC,X\n", f"case_key: id\nlinks: [{SEX}]", choices=choices)
    assert read()["gender"] == ["female", "not reported", ""]
    assert read()["index_date"] == ["Diagnosis"] * 3


def test_a_constant_that_is_not_permitted_is_refused(run):
    with pytest.raises(SsmError, match="Try 'female'"):
        run("id,sex\nA,F\n", f"links: [{SEX}]", choices=Choices(constants=(Constant("gender", "femal"),)))


def test_a_unit_can_be_chosen(run, read):
    table, pairs = "id,time\nA,12\nB,30\n", "source,target\ntime,days_to_death\n"
    assert not run(table, pairs).is_complete
    assert run(table, pairs, choices=Choices(units=(("time", "mo"),))).is_complete
    assert read()["days_to_death"] == ["365", "913"]


@pytest.mark.parametrize("name", ["table.csv", "pairs.csv"])
def test_an_input_is_never_replaced(run, tmp_path, name):
    with pytest.raises(SsmError, match="is an input"):
        run("id,sex\nA,F\n", "source,target\nsex,gender\n", output=tmp_path / name)
    assert "sex" in (tmp_path / name).read_text()


def test_a_dataframe_in_and_arrow_out(installed, mapping_file):
    import pandas

    frame = pandas.DataFrame({"id": ["A", "B"], "sex": ["F", None]})
    result = harmonize(frame, mappings=[mapping_file(f"case_key: id\nlinks: [{SEX}]")])
    assert result.to_arrow().to_pydict() == {"submitter_id": ["A", "B"], "gender": ["female", None]}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_full_mapping_loads_neither_a_model_nor_pandas(installed, example, tmp_path, suffix):
    program = (
        "import sys; from ssm_local.api.harmonizing import harmonize;"
        "assert harmonize(sys.argv[1], mappings=[sys.argv[2]], output=sys.argv[3], project='P').is_complete;"
        "print(sorted({'pandas', 'onnxruntime', 'llama_cpp', 'ssm_local.api.values'} & sys.modules.keys()))"
    )
    arguments = (example, example.with_name("mapping.yaml"), tmp_path / f"out{suffix}")
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_a_header_may_change_its_case_and_spaces(run, read):
    assert run("ID , SEX\nA,F\n", f"case_key: id\nlinks: [{SEX}]").is_complete
    assert read() == {"submitter_id": ["A"], "gender": ["female"]}


def test_a_table_that_loses_its_proposed_case_key_is_not_complete(run, read):
    table = "MRN,sex\n10000001,male\n10000002,female\n"
    result = run(table, "case_key: {column: MRN, confirmed: false}\nlinks: {column: sex, target: gender}")
    assert (list(read()), result.is_complete) == (["gender"], False)
