from functools import partial

import pytest

from ssm_local.api.planning import proposer_for
from ssm_local.api.standards import load_target
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.decisions.interpreter import Interpreter
from ssm_local.mapping.mapping import CaseKey, IndexDate
from ssm_local.mapping.mapping_file import mapping_text
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import Column, ColumnKey


@pytest.fixture
def propose(installed, write):
    """What interprets decisions, and the mapping with none, from `header=target` or `header=target?`."""

    def propose(table, **targets):
        proposer = proposer_for(read_table(write("table.csv", table)))
        matches = [
            ColumnMatch(
                ColumnKey(header),
                Status.REVIEW if "?" in target else Status.MATCHED,
                0.9,
                (Candidate(target.strip("?"), 0.9),),
                "",
            )
            for header, target in targets.items()
        ]
        judge = load_target().judge(proposer.cells.profile)
        interpret = partial(Interpreter(proposer), judge([*map(judge.placed, matches)]))
        return interpret, interpret([])

    return propose


def statuses(mapping):
    return {link.target: link.status for link in mapping.links}


@pytest.mark.parametrize(
    ("header", "node", "values"),
    [
        ("postop_radiotherapy_adj", "treatment", ["Radiation Therapy, NOS", "Adjuvant"]),
        ("Neo-adjuvant chemoradiation", "treatment", ["Concurrent Chemoradiation", "Neoadjuvant"]),
        ("Treated after surgery", "treatment", []),
        ("HER2 status (FISH)", "molecular_test", ["ERBB2", "FISH"]),
        ("kras_mutation", "molecular_test", ["KRAS"]),
        ("MET amplification", "molecular_test", ["MET"]),
        ("血肌酐", "molecular_test", ["Creatinine"]),
        ("Pembrolizumab", "treatment", ["Pembrolizumab", "Immunotherapy (Including Vaccines)"]),
        ("ER/PR", "molecular_test", []),
    ],
)
def test_a_header_gives_its_groups_constants(gdc, header, node, values):
    variable = gdc.variable(gdc.roles.treatment_given if node == "treatment" else gdc.roles.test_result)
    assert list(load_target().implied_by(Column(ColumnKey(header), 0), variable).values()) == values


def test_the_likeliest_identifier_is_the_case_key_and_the_index_date_is_only_proposed(propose):
    _, mapping = propose(
        "uuid,sample_id,patient_id,enrolled,dx_date,died\nab-12,S1,P1,2020-01-01,2020-01-30,2021-01-01\n",
        uuid="case.submitter_id",
        sample_id="case.submitter_id",
        patient_id="case.submitter_id",
        died="demographic.days_to_death",
    )
    assert mapping.case_key == CaseKey(ColumnKey("patient_id"), decided_by=DecidedBy.MODEL)
    assert mapping.index_date == IndexDate(
        ColumnKey("dx_date"), confirmed=False, date_order="ymd", event="Diagnosis"
    )
    assert mapping.links_of(ColumnKey("sample_id"))[0].target == "sample.submitter_id"


def test_derived_links_wait_for_the_link_that_they_follow_from(propose):
    decide, mapping = propose("id,type\nA,Adenocarcinoma\n", type="diagnosis.primary_diagnosis?")
    derived = ("diagnosis.primary_diagnosis", "diagnosis.morphology", "case.disease_type")
    assert statuses(mapping) == dict.fromkeys(derived, Status.REVIEW)
    decided = decide([ColumnDecision(ColumnKey("type"), "diagnosis.primary_diagnosis")])
    assert statuses(decided) == dict.fromkeys(derived, Status.MATCHED)
    assert (decided.links[0].decided_by, decided.links[0].confidence) == (DecidedBy.PERSON, None)


@pytest.mark.parametrize(("to_diagnosis", "status"), [(0, Status.MATCHED), (-40, Status.REVIEW)])
def test_days_to_birth_give_the_exact_age_only_if_day_0_is_the_diagnosis(propose, to_diagnosis, status):
    table = f"id,birth,dx_days\nA,-24222,{to_diagnosis}\nB,-20000,0\n"
    _, mapping = propose(table, birth="demographic.days_to_birth", dx_days="diagnosis.days_to_diagnosis")
    assert statuses(mapping)["diagnosis.age_at_diagnosis"] == status


def test_a_flag_joins_its_details_and_another_decision_takes_its_constants_away(propose):
    decide, mapping = propose(
        "id,chemo,chemo_cycles\nA,yes,4\nB,no,\n",
        chemo="treatment.treatment_type",
        chemo_cycles="treatment.number_of_cycles",
    )
    assert [(link.target, link.group) for link in mapping.links] == [
        ("treatment.treatment_or_therapy", "Chemotherapy"),
        ("treatment.number_of_cycles", "Chemotherapy"),
    ]
    prior = ColumnDecision(ColumnKey("chemo"), "diagnosis.prior_treatment")
    assert len(decide([prior]).constants) == 1
    assert not decide([prior, ColumnDecision(ColumnKey("chemo_cycles"), None)]).constants


def test_an_identifying_columns_cells_never_enter_the_mapping(propose):
    _, mapping = propose("id,surname,last name\nA,Zzyzx,Zzyzx\n", **{"last name": "demographic.race?"})
    assert mapping.links and "Zzyzx" not in mapping_text(mapping)


def test_a_second_identifier_and_a_censored_time_wait(propose):
    _, mapping = propose(
        "patient_id,other_id,pfs_days,days_to_recurrence\nP1,X1,700,800\nP2,X2,90,100\n",
        patient_id="case.submitter_id",
        other_id="case.submitter_id",
        pfs_days="follow_up.days_to_progression",
        days_to_recurrence="follow_up.days_to_recurrence",
    )
    assert list(statuses(mapping).values()) == ["review", "review", "matched"]


def test_a_drug_stays_with_the_treatment_of_its_row(propose):
    _, mapping = propose(
        "drug,kind\nCisplatin,Chemotherapy\n",
        drug="treatment.therapeutic_agents",
        kind="treatment.treatment_type",
    )
    assert ([link.group for link in mapping.links], mapping.constants) == (["", ""], ())


def test_the_values_of_a_test_that_nothing_names_wait(propose):
    _, mapping = propose(
        "result,CEA\n1.5,2\n", result="molecular_test.test_value", CEA="molecular_test.test_value"
    )
    assert [link.status for link in mapping.links] == [Status.REVIEW, Status.MATCHED]
    _, mapping = propose(
        "test,result\nAlbumin,2\n", test="molecular_test.laboratory_test", result="molecular_test.test_value"
    )
    assert [link.status for link in mapping.links] == [Status.MATCHED, Status.MATCHED]


def test_a_tests_result_and_its_method_make_one_record(propose):
    table = "HPV_status,HPV_method\nPositive,PCR\n"
    _, mapping = propose(
        table, HPV_status="molecular_test.test_result", HPV_method="molecular_test.molecular_analysis_method"
    )
    assert [link.group for link in mapping.links] == ["Human Papillomavirus"] * 2
