import re
from datetime import date

import pytest

from ssm_local.api import Choices, SsmError, check, harmonize, plan
from ssm_local.api.planning import proposer_for
from ssm_local.core.status import Status
from ssm_local.decisions.decision import Cell, CellDecision, ColumnDecision, LinkDecision
from ssm_local.decisions.interpreter import Interpreter
from ssm_local.formulas.formula import Formula
from ssm_local.mapping.plan import Plan
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ColumnKey

FAILS = None


@pytest.mark.parametrize(
    ("formula", "operands", "cell"),
    [
        ("[a] / [b] ** 2", (80.0, 2.0), "20"),
        ("[a] + [b]", (1.0, None), ""),
        ("1 if [a] > 2 else 0", (None,), ""),
        ("[a] / [b]", (1.0, 0.0), FAILS),
        ("[a] * 9", ("text",), FAILS),
        ("[a] ** 9 ** 9", (9.0,), FAILS),
        ("mean([a], [b])", (120.0, 130.0), "125"),
        ("sum([a], [b])", (1.0, None), ""),
        ("any([a], [b])", (None, "Yes"), "yes"),
        ("any([a], [b])", (None, "No"), ""),
        ("first([a], [b])", (None, "x"), "x"),
        ('bins([a], "young", 65, "old")', (65.0,), "old"),
        ("days([a], [b])", (date(2020, 1, 1), date(2020, 3, 1)), "60"),
        ("part([a], 1)", (date(2020, 1, 1),), FAILS),
        ("part([a], 2)", ("120/80",), "80"),
        ('tnm([a], "pT")', ("pT1cN0M0",), "T1c"),
        ('tnm([a], "pN")', ("pT1cN0M0",), "N0"),
        ('tnm([a], "pM")', ("pT2N0cM0",), ""),
        ('tnm([a], "cM")', ("pT2N0cM0",), "M0"),
        ('tnm([a], "pN")', ("pT2 cN1",), ""),
        ('tnm([a], "pT")', ("pT2cN0",), FAILS),
        ('tnm([a], "cT")', ("cT1cN0cM0",), FAILS),
        ('tnm([a], "pT")', ("T2N0M0",), ""),
        ('marker([a], "ER")', ("HER2-/ER+/PR-",), "Positive"),
        ('marker([a], "HER2")', ("ER+/PR-/HER2-",), "Negative"),
        ('marker([a], "HER2")', ("ER+ HER2 2+",), FAILS),
        ('marker([a], "HER2")', ("ER+ HER2-low",), FAILS),
        ('marker([a], "HER2")', ("ER+ HER2++",), FAILS),
        ("agents([a])", ("XELOX + Bevacizumab",), "Capecitabine; Oxaliplatin; Bevacizumab"),
        ("icd10_site([a])", ("C43.5",), "C44.5"),
        ("icd10_site([a])", ("C78.7",), ""),
        ("icd10_site([a])", ("D12.6",), ""),
        ("icd10_kind([a])", ("C78.7",), "metastasis"),
        ("icd10_kind([a])", ("D12.6",), "benign"),
    ],
)
def test_what_a_formula_gives(formula, operands, cell):
    assert Formula(formula)(operands) == cell


@pytest.mark.parametrize(
    "formula", ["[a].upper()", "open([a])", "lambda: [a]", "[a] = 1", "a + 1", "days([a])", "1"]
)
def test_what_is_no_formula_is_refused(formula):
    with pytest.raises(SsmError):
        Formula(formula)


@pytest.fixture
def decided(installed, write):
    """The table that decisions make, by column."""

    def decided(table, targets, *decisions):
        proposer = proposer_for(read_table(write("t.csv", table)))
        columns = [ColumnDecision(ColumnKey(header), target) for header, target in targets.items()]
        result = check([Plan(proposer, Interpreter(proposer)([], [*columns, *decisions]))])
        return result.to_arrow().to_pydict()

    return decided


def test_a_time_and_its_event_lose_nobodys_follow_up(decided):
    table, time = "status,days\nDead,100\nAlive,200\nAlive,300\n", ColumnKey("days")
    death, follow_up = "demographic.days_to_death", "follow_up.days_to_follow_up"
    for own, other in ((death, follow_up), (follow_up, death)):
        targets = {"status": "demographic.vital_status", "days": own}
        assert other.partition(".")[2] not in decided(table, targets)
        written = decided(table, targets, LinkDecision(time, other, own))
        assert (written["days_to_death"], written["days_to_follow_up"]) == (
            [100, None, None],
            [100, 200, 300],
        )


def test_one_decision_on_a_diagnosis_settles_what_follows(decided):
    target = "diagnosis.primary_diagnosis"
    decision = CellDecision(ColumnKey("histology"), target, Cell("type 4"), "Small cell carcinoma, NOS")
    written = decided("histology\ntype 4\n", {"histology": target}, decision)
    assert (written["morphology"], written["disease_type"]) == (["8041/3"], ["Epithelial Neoplasms, NOS"])


def test_proposals_wait_and_are_written_once_accepted(run, read):
    table = "id,Receptors,ICD-10,cigs,years\nA,ER+/PR-/HER2-,C50.4,10,30\nB,ER-/PR-/HER2+,C78.7,,5\n"
    pairs = "source,target\nid,submitter_id\ncigs,cigarettes_per_day\nyears,exposure_duration_years\n"
    units = ("cigs", "cigarettes"), ("years", "years")
    run(table, pairs, project="P", choices=Choices(units=units))
    assert read().keys() == {"submitter_id", "cigarettes_per_day", "exposure_duration_years"}
    accepted = tuple((name, "") for name in ("ER", "HER2", "Site of origin", "Pack-years"))
    run(table, pairs, project="P", choices=Choices(units=units, derive=accepted))
    written = read()
    assert (written["test_result (ESR1)"], written["test_result (ERBB2)"]) == (
        ["Positive", "Negative"],
        ["Negative", "Positive"],
    )
    assert written["tissue_or_organ_of_origin"] == ["Upper-outer quadrant of breast", ""]
    assert written["pack_years_smoked"] == ["15", ""]


def test_dates_give_a_time_and_a_status_and_long_results_their_variables(installed, write):
    standard = write(
        "standard.csv",
        "name,description,type,values\nos_months,Overall survival in "
        "months,number,\nos_status,Survival status,category,Alive | Dead\n"
        "sbp,Systolic blood pressure,number,\ndbp,Diastolic blood "
        "pressure,number,\nhemoglobin,Hemoglobin,number,\n",
    )
    table = write(
        "t.csv",
        "Date of diagnosis,Date of death,Date of last contact,BP,Test,Value\n"
        "2020-01-01,2021-01-01,2020-06-01,120/80,Hemoglobin,13.1\n2020-01-01,,2022-01-01,135/85,Albumin,40\n",
    )
    pairs = write("pairs.csv", "source,target\nBP,\n")
    proposed = plan(table, pairs, standard=standard, derive=True).mapping
    assert {link.status for link in proposed.links} == {Status.REVIEW}
    choices = Choices(derive=tuple((each.column.name, "") for each in proposed.derived))
    assert harmonize(table, mappings=pairs, standard=standard, choices=choices).to_arrow().to_pydict() == {
        "sbp": [120, 135],
        "dbp": [80, 85],
        "os_status": ["Dead", "Alive"],
        "os_months": pytest.approx([12, 24], abs=0.1),
        "hemoglobin": [13.1, None],
    }


def test_what_identifies_people_is_neither_derived_nor_carried(run, read, tmp_path):
    table = (
        "id,Surname,Born,Age,Arm,sex\nP-1001,Smith/Jo,1950-03-14,95,B,F\nP-1002,Jones/Al,1960-04-15,60,A,M\n"
    )
    derive = (
        ("family", "part([Surname], 1)"),
        ("later", "[Born] + 1"),
        ("digits", "join([id], 1)"),
        ("twice", "[Age] > 70"),
    )
    carry = "Surname", "Born", "Age", "Arm", *(name for name, _ in derive)
    choices = Choices(derive=derive, carry=carry, pseudonymize=True, keep_rows='[Surname] != "Kowalczyk"')
    run(table, "source,target\nid,submitter_id\nsex,gender\n", choices=choices, report=tmp_path / "r.html")
    written = read()
    assert [written.pop(name) for name in ("Age", "Arm", "twice")] == [["", "60"], ["B", "A"], ["yes", "no"]]
    assert written.keys() == {"submitter_id", "gender"}
    assert not re.search("Smith|Kowalczyk|1950|P-100", (tmp_path / "r.html").read_text())


def test_a_filter_keeps_the_files_row_numbers_and_generated_ids(run, read, found):
    choices = Choices(generate_ids=True, keep_rows="[age] >= 18", cohorts=("X",), prefix_ids=True)
    result = run("age,sex\n9,F\n,M\n40,F\n50,perhaps\n", "source,target\nsex,gender\n", choices=choices)
    assert read()["submitter_id"] == ["X-case-3", "X-case-4"]
    assert [rows for _, _, rows in found(result, "review")] == [(2,), (4,)]


def test_those_with_no_relapse_keep_their_time_as_follow_up(decided):
    relapse = "diagnosis.days_to_recurrence"
    targets = {"recur": "diagnosis.progression_or_recurrence", "days": relapse}
    accepted = LinkDecision(ColumnKey("days"), "follow_up.days_to_follow_up", relapse)
    written = decided("recur,days\nyes,100\nno,200\nno,300\n", targets, accepted)
    assert (written["days_to_recurrence"], written["days_to_follow_up"]) == (
        [100, None, None],
        [None, 200, 300],
    )


def test_a_formula_whose_column_has_gone_is_listed(run, found):
    mapping = (
        "derived: {index: '[kg] / 3'}\nlinks: [{column: index, target: bmi}, {column: sex, target: gender}]"
    )
    [(target, message, _)] = found(run("sex\nmale\n", mapping), "review")
    assert target == "other_clinical_attribute.bmi" and "no column 'kg'" in message
