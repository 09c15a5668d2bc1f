"""Retrieval on standards that have no corpus and no calibration, with the shipped models."""

from dataclasses import replace

import pytest

from ssm_local.core.status import Status
from ssm_local.matching.calibration import OTHER_WEIGHTS
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.index import Index
from ssm_local.meaning.knowledge import CONVENTIONS
from ssm_local.meaning.studies import read_studies
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from tests.conftest import matcher_for

CODES = (PermissibleValue("1", label="Never smoked"), PermissibleValue("2", label="Current smoker"))
CLINIC = Standard(
    "clinic",
    "1",
    (
        Variable("", "sex", example_cells=("Female", "Male")),
        Variable("", "weight_kg", type=ValueType.NUMBER, example_cells=("60", "72", "88")),
        Variable("", "q7", type=ValueType.CATEGORY, values=CODES),
        Variable("", "q8", label="Favourite colour"),
        Variable("", "q9", "The number of bedrooms in the home."),
        Variable("", "pT", example_cells=("T1", "T2", "T3")),
    ),
)
SHOP = Standard(
    "shop",
    "1",
    tuple(
        Variable(node, name)
        for node, own in {"customer": "surname", "parcel": "courier", "invoice": "amount"}.items()
        for name in ("id", "created_on", own)
    ),
    node_descriptions={
        "customer": "People who buy from the shop.",
        "parcel": "Shipments sent out by post.",
        "invoice": "Bills and their payment.",
    },
    merges_names=False,
)


@pytest.fixture
def match(installed):
    return lambda standard, *column_texts, examples=(): matcher_for(standard, examples)(column_texts, 5)


@pytest.mark.parametrize(
    ("column", "target"),
    [
        (ColumnText("gender", ("f", "m")), "sex"),
        (ColumnText("body mass", ("70", "81")), "weight_kg"),
        (ColumnText("tobacco", ("current smoker", "never smoked")), "q7"),
        (ColumnText("preferred color", ("red", "blue")), "q8"),
        (ColumnText("bedrooms", ("2", "3")), "q9"),
        (ColumnText("v1", ("2", "3"), ("how many bedrooms",)), "q9"),
    ],
)
def test_names_labels_descriptions_and_cells_are_evidence(match, column, target):
    (found,) = match(CLINIC, column)
    assert found.candidates[0].target == target


def test_a_shared_concept_matches_across_languages_and_a_known_one_is_named(match):
    variables = [Variable("", name, type=ValueType.NUMBER) for name in ("creatinine", "albumin", "pulse")]
    columns = ColumnText("血肌酐", ("71", "88")), ColumnText("ferritin", ("120", "45"))
    same, other = match(Standard("labs", "1", tuple(variables)), *columns)
    assert (same.target, same.status) == ("creatinine", Status.MATCHED)
    assert other.status == Status.NO_MATCH and "ferritin" in other.reason


def test_only_a_sure_column_is_matched(match):
    columns = (
        ColumnText("sex", ("male", "female")),
        ColumnText("height cm", ("170", "181")),
        ColumnText("", ()),
    )
    assert [found.status == Status.MATCHED for found in match(CLINIC, *columns)] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("hdl_cholesterol", "ldl cholesterol"),
        ("hdl_cholesterol", "cholesterol"),
        ("phq9_item_3", "phq9 item 4"),
        ("v2", "v2"),
    ],
)
def test_a_look_alike_name_is_not_matched(match, name, header):
    standard = Standard("s", "1", (Variable("", name, type=ValueType.NUMBER), CLINIC.variables[0]))
    (found,) = match(standard, ColumnText(header, ("2", "3")))
    assert (found.target, found.status) == (name, Status.REVIEW)


def test_a_numbered_name_is_matched_only_when_the_labels_agree(match):
    labels = "favourite colour", "favourite food"
    same, other = match(CLINIC, *(ColumnText("q8", ("orange",), (label,)) for label in labels))
    assert (same.status, other.status) == (Status.MATCHED, Status.REVIEW)


def test_a_standard_of_one_variable_does_not_take_every_column(match):
    (found,) = match(replace(CLINIC, variables=CLINIC.variables[:1]), ColumnText("scanner", ("siemens",)))
    assert found.status == Status.NO_MATCH


def test_a_name_that_nodes_share_is_left_for_review(match):
    (found,) = match(SHOP, ColumnText("created on", ("a date",)))
    assert found.status == Status.REVIEW
    assert {c.target for c in found.candidates[:3]} == {f"{n}.created_on" for n in SHOP.node_descriptions}


def test_the_table_s_description_picks_the_node(match):
    contexts = "deliveries packages shipped by mail", "billing payments that are due"
    found = match(SHOP, *(ColumnText("created on", (), context=context) for context in contexts))
    assert [column.candidates[0].target for column in found] == ["parcel.created_on", "invoice.created_on"]


def test_the_other_columns_pick_the_node_in_any_order(match):
    columns = [ColumnText(header, (), context="t1") for header in ("created on", "courier")]
    forwards, backwards = match(SHOP, *columns), match(SHOP, *columns[::-1])
    assert forwards[0].candidates[0].target == "parcel.created_on"
    assert forwards == backwards[::-1]


def test_context_does_not_overrule_a_clear_column(match):
    clear, _ = match(SHOP, *(ColumnText(header, (), context="bills") for header in ("courier", "id")))
    assert clear.target == "parcel.courier"


def test_a_corpus_knows_unmerged_variables_by_id(match):
    lines = [Example("parcel.courier", "zq", ("xk",), (None,))]
    assert match(SHOP, ColumnText("zq", ("xk",)), examples=lines)[0].candidates[0].target == "parcel.courier"


def test_a_saved_index_gives_the_same(installed, tmp_path):
    retriever = matcher_for(SHOP).retriever
    retriever.index.save(tmp_path)
    columns = [ColumnText("id", (), context="bills")]
    assert replace(retriever, index=Index.load(tmp_path))(columns) == retriever(columns)


def test_a_convention_attaches_itself_to_its_own_dictionary_alone(installed):
    tables = read_studies(CONVENTIONS / "sdtm.txt")
    targets = {target for table in tables for column in table.columns for target in column.answer.split("; ")}
    variables = [
        Variable(*target.split(".")) for target in sorted(targets) if target.startswith(("DM.", "VS."))
    ]
    sdtm = matcher_for(Standard("spec", "1", tuple(variables), merges_names=False))
    found = sdtm([ColumnText("date of birth", ("a date",)), ColumnText("gender", ("male", "female"))])
    assert [match.target for match in found] == ["DM.BRTHDTC", "DM.SEX"]
    assert matcher_for(SHOP).retriever.index.weighed_as == OTHER_WEIGHTS


def test_cells_of_another_type_are_not_matched(match):
    variables = Variable("", "bmi", type=ValueType.NUMBER), Variable("", "diabetes", type=ValueType.BOOLEAN)
    columns = ColumnText("bmi", ("18.5 to 24.9", "25 to 29.9")), ColumnText("diabetes", ("0.254", "0.299"))
    assert [found.status for found in match(Standard("s", "1", variables), *columns)] == [Status.REVIEW] * 2
