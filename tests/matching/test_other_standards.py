"""Retrieval on standards that have no corpus and no calibration, with the shipped models."""

from dataclasses import replace

import pytest

from ssm_local.api import resources
from ssm_local.core.progress import silent
from ssm_local.core.status import Status
from ssm_local.install import parts
from ssm_local.matching.build_index import build_index
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.index import Index
from ssm_local.matching.select import LlmMode
from ssm_local.runtime.encoder import RememberingEncoder
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from ssm_local.tables.table import ColumnKey
from ssm_local.training.calibrate import calibrate

GENERIC = Calibration.load(parts.OTHER_CALIBRATION)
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


@pytest.fixture(scope="module")
def encoder(installed):
    return RememberingEncoder(resources.load_encoder())


@pytest.fixture(scope="module")
def bridge(encoder):
    return GdcBridge(resources.load_index(), encoder, resources.load_calibration())


@pytest.fixture
def match(encoder, bridge):
    def run(standard, *column_texts, bridge=bridge, examples=()):
        index = build_index(standard, examples, {}, encoder, bridge=bridge)
        found = retrieve(column_texts, index, encoder, GENERIC, 64, bridge=bridge)
        return [decide(ColumnKey("h"), retrieval, GENERIC.confidence, 5) for retrieval in found]

    return run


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
@pytest.mark.parametrize("bridged", [True, False])
def test_names_labels_descriptions_and_cells_are_evidence(match, bridge, column, target, bridged):
    (found,) = match(CLINIC, column, bridge=bridge if bridged else None)
    assert found.candidates[0].target == target


def test_the_bridge_confirms_and_refutes(match):
    same = ColumnText("pathologic t stage", ("t2", "t1", "t3"))
    other = ColumnText("clinical t stage", ("t2", "t1", "t3"))
    bridged, alone = match(CLINIC, same, other), match(CLINIC, same, other, bridge=None)
    assert bridged[0].confidence > alone[0].confidence
    assert bridged[1].confidence < alone[1].confidence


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
        ("body_weight_kg", "body weight lb"),
        ("height_cm", "height in"),
        ("weight_lb", "weight kilograms"),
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


def test_context_does_not_overrule_a_clear_column_or_add_confidence(match):
    clear, tied = match(SHOP, *(ColumnText(header, (), context="bills") for header in ("courier", "id")))
    assert (clear.target, clear.status) == ("parcel.courier", Status.MATCHED)
    assert tied.confidence <= match(SHOP, ColumnText("id", ()))[0].confidence


def test_a_corpus_knows_unmerged_variables_by_id(match):
    lines = [Example("parcel.courier", "zq", ("xk",), (None,))]
    assert match(SHOP, ColumnText("zq", ("xk",)), examples=lines)[0].candidates[0].target == "parcel.courier"


def test_a_saved_index_gives_the_same_and_the_language_model_is_not_asked(encoder, bridge, tmp_path):
    index = build_index(SHOP, [], {}, encoder, bridge=bridge)
    index.save(tmp_path)
    columns = [ColumnText("id", (), context="bills")]
    built, loaded = (
        retrieve(columns, one, encoder, GENERIC, 5, bridge=bridge) for one in (index, Index.load(tmp_path))
    )
    assert built == loaded
    assert not should_ask(built[0], LlmMode.AUTO)


def lines(count, shift=0):
    variables = CLINIC.variables
    return [
        Example(variables[(place + shift) % len(variables)].name, f"{v.name} {n}", v.example_cells, ())
        for place, v in enumerate(variables)
        for n in range(count)
    ]


@pytest.mark.parametrize("count", [0, 5])
def test_too_small_a_corpus_keeps_the_generic_calibration(encoder, count):
    corpus = [*lines(count), Example("no such variable", "x", (), ())]
    assert calibrate(prepare_exam(CLINIC, corpus, {}, encoder, silent), silent, GENERIC) == GENERIC


@pytest.mark.parametrize("mislabelled", [0, 30])
def test_an_easy_or_noisy_corpus_with_no_none_lines_does_not_loosen_the_calibration(encoder, mislabelled):
    exam = prepare_exam(CLINIC, lines(60) + lines(mislabelled, shift=1), {}, encoder, silent)
    fitted = calibrate(exam, silent, GENERIC)
    assert fitted.weights != GENERIC.weights
    assert fitted.confidence[0] <= GENERIC.confidence[0]
    (stranger,) = retrieve([ColumnText("height cm", ("170", "181"))], exam.index, encoder, fitted, 64)
    assert decide(ColumnKey("h"), stranger, fitted.confidence, 1).status != Status.MATCHED
