import numpy as np
import pyreadstat
import pytest

from ssm_local import api
from ssm_local.api.exports import AS_XPT
from ssm_local.api.opening import open_review
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import ProjectDecision
from ssm_local.writers.xport import Field, xport
from tests.destinations.conftest import EXAMPLES, rows_of

SPEC = EXAMPLES / "sdtm_spec.csv"
FLAT = """
    Subject ID,Sex,Seen,Height (cm),Weight (lb),Hemoglobin (g/dL)
    A-1,Female,23/01/2020,160,130,12.1
    A-2,Male,14/02/2020,181,NA,14.5
"""
PAIRS = """
    source,target
    Subject ID,DM.USUBJID
    Sex,DM.SEX
    Seen,VS.VSDTC
    Height (cm),VS.VSORRES
    Weight (lb),VS.VSORRES
    Hemoglobin (g/dL),LB.LBORRES
"""


def lines(path):
    return path.read_text().splitlines()[1:]


def test_wide_columns_become_long_rows(export, tmp_path):
    assert export(SPEC, FLAT, PAIRS, choices=api.Choices(keep_sensitive=("Seen",))).is_complete
    assert lines(tmp_path / "out" / "dm.csv") == ["P,DM,A-1,A-1,,,,,F", "P,DM,A-2,A-2,,,,,M"]
    assert lines(tmp_path / "out" / "vs.csv") == [
        "P,VS,A-1,1,HEIGHT,Height,160,cm,2020-01-23",
        "P,VS,A-1,2,WEIGHT,Weight,130,LB,2020-01-23",
        "P,VS,A-2,1,HEIGHT,Height,181,cm,2020-02-14",
    ]
    assert lines(tmp_path / "out" / "lb.csv")[1] == "P,LB,A-2,1,HGB,Hemoglobin,14.5,g/dL,"


def test_dates_wait_for_a_person_and_pseudonyms_reach_every_table(export, tmp_path):
    result = export(SPEC, FLAT, PAIRS, choices=api.Choices(pseudonymize=True), db=tmp_path / "runs.db")
    tables = {path.stem: rows_of(path) for path in (tmp_path / "out").glob("*.csv")}
    assert not result.is_complete and {row["VSDTC"] for row in tables["vs"]} == {""}
    assert "A-1" not in str(tables)
    assert {row["USUBJID"] for row in tables["vs"]} == {row["SUBJID"] for row in tables["dm"]}


def test_a_required_variable_is_named_and_never_invented(export, tmp_path, found):
    pairs = PAIRS.replace("    Sex,DM.SEX\n", "")
    assert [target for target, _, _ in found(export(SPEC, FLAT, pairs), "error")] == ["DM.SEX"]
    assert not (tmp_path / "out").exists()
    export(SPEC, FLAT, pairs, choices=api.Choices(accepted=("required_absent",)))
    assert [row["SEX"] for row in rows_of(tmp_path / "out" / "dm.csv")] == ["", ""]


def test_the_example_study_reads_back_from_xpt(tmp_path):
    choices = api.Choices(keep_sensitive=("Date",))
    study, pairs = api.Study(EXAMPLES / "study.xlsx"), EXAMPLES / "sdtm_pairs.csv"
    result = api.harmonize(
        study, mappings=pairs, standard=SPEC, choices=choices, project="D", export=tmp_path
    )
    tables = {name: rows_of(tmp_path / f"{name}.csv") for name in ("dm", "vs", "lb")}
    assert [(row["USUBJID"], row["SEX"], row["AGE"]) for row in tables["dm"][:3]] == [
        ("COL-001", "M", "62"),
        ("COL-002", "F", "79"),
        ("COL-003", "F", "58"),
    ]
    assert lines(tmp_path / "lb.csv")[1] == "D,LB,COL-001,2,ALB,Albumin,38.7,g/L,2019-08-21"
    assert [len(rows) for rows in tables.values()] == [30, 30 + 78, 180]
    result.write_submission(tmp_path, "xpt")
    assert not [*tmp_path.glob("*.csv")]
    for name, rows in tables.items():
        columns, meta = pyreadstat.read_xport(tmp_path / f"{name}.xpt", output_format="dict")
        assert (meta.table_name, meta.column_labels[0]) == (name.upper(), "Study Identifier")
        for variable, values in columns.items():
            spelt = [v if isinstance(v, str) else "" if v is None or v != v else f"{v:g}" for v in values]
            assert spelt == [row[variable] for row in rows]


def test_xpt_keeps_every_bit_of_a_number(tmp_path):
    numbers = [0.0, 1.0, -16.0, 0.1, 1 / 3, -1234.5678e-20, 2.0**52 + 1]
    texts = np.array([*map(repr, numbers), ""], object)
    (tmp_path / "n.xpt").write_bytes(b"".join(xport("N", "", [Field("X", "", True, texts)])))
    *read, missing = pyreadstat.read_xport(tmp_path / "n.xpt", output_format="dict")[0]["X"]
    assert read == numbers and (missing is None or missing != missing)


@pytest.mark.parametrize(("name", "text"), [("TOO_LONG_NAME", "a"), ("X", "µ"), ("X", "a" * 201)])
def test_xpt_refuses_what_it_cannot_hold(name, text):
    with pytest.raises(SsmError, match="CSV"):
        list(xport("N", "", [Field(name, "", False, np.array([text], object))]))


def test_a_result_of_no_known_test_is_never_written(export, found):
    table, pairs = FLAT.replace("Height (cm)", "Girth (cm)"), PAIRS.replace("Height (cm)", "Girth (cm)")
    result = export(SPEC, table, pairs, choices=api.Choices(accepted=("required_absent",)))
    assert [target for target, _, _ in found(result, "error")] == ["VS.VSTESTCD"]


def test_a_review_writes_the_tables(write, tmp_path):
    review = open_review(write("table.csv", FLAT), standard=SPEC, db=tmp_path / "runs.db")
    review.decide([*review.decisions_in(write("pairs.csv", PAIRS)), ProjectDecision("P")])
    assert not review.check().has_errors
    review.export(AS_XPT, tmp_path / "out")
    columns, _ = pyreadstat.read_xport(tmp_path / "out" / "lb.xpt", output_format="dict")
    assert (columns["STUDYID"], columns["LBORRES"]) == (["P", "P"], ["12.1", "14.5"])
