"""What other tools make of our SSSOM and bdi-kit files, and what we make of them."""

import pandas as pd
import pytest

from ssm_local.api.harmonized import check, export_mapping
from ssm_local.api.harmonizing import harmonize
from ssm_local.api.planning import plan
from ssm_local.core.errors import SsmError

TABLE = "id,s,er,pr,w,race\nA,1,+ve,Negative,150,white\nB,2,-ve,Positive,160,white\nC,9,+ve,Positive,,asian\n"
MAPPING = """
    case_key: id
    links:
    - {column: s, target: gender, cells: {1: female, 2: male, 9: ''}}
    - {column: er, target: test_result, group: ER, cells: {+ve: Positive, -ve: Negative}}
    - {column: pr, target: test_result, group: PR}
    - {column: w, target: weight, unit: lb}
    - {column: race, target: race}
"""


def as_bdi_kit_does(table, export):
    """Its `materialize_mapping`: a dictionary for each pair of attributes, and no value for another cell."""
    table, lines = (pd.read_csv(file, dtype=str, keep_default_na=False) for file in (table, export))
    return {
        target: table[source].map(own.set_index("source_value")["target_value"].to_dict()).fillna("").tolist()
        for (source, target), own in lines.groupby(["source_attribute", "target_attribute"])
    }


def test_bdi_kit_reproduces_our_categories_and_empties_no_other_column(run, read, tmp_path):
    run(TABLE, MAPPING)
    export_mapping(plan(tmp_path / "table.csv", tmp_path / "mapping.yaml"), tmp_path / "bdi-kit.csv")
    ours = {name: cells for name, cells in read().items() if name not in ("submitter_id", "weight")}
    assert as_bdi_kit_does(tmp_path / "table.csv", tmp_path / "bdi-kit.csv") == ours and len(ours) == 4


def test_bdi_kit_gets_what_is_written_and_no_column_that_other_cells_decide(run, read, tmp_path):
    table = "id,s,a,b,r,r2\nA,F,Alive,Alive,white,white\nB,,Alive,Dead,NA,asian\nC,M,Dead,Dead,asian,\n"
    run(
        table,
        """
        case_key: id
        constants: {target: gender, value: unknown}
        links:
        - {column: s, target: gender, cells: {F: female, M: male}}
        - {column: a, target: vital_status}
        - {column: b, target: vital_status}
        - {column: r, target: race}
        - {column: r2, target: race}
        """,
    )
    said = export_mapping(plan(tmp_path / "table.csv", tmp_path / "mapping.yaml"), tmp_path / "bdi-kit.csv")
    theirs = as_bdi_kit_does(tmp_path / "table.csv", tmp_path / "bdi-kit.csv")
    assert theirs == {name: read()[name] for name in ("gender", "race", "race (r2)")}
    assert theirs["gender"] == ["female", "unknown", "male"] and said.endswith("other cells: a, b.")


@pytest.mark.parametrize(
    ("name", "columns"),
    [("out.sssom.tsv", ["submitter_id", "gender", "weight", "race"]), ("bdi-kit.csv", ["gender", "race"])],
)
def test_an_export_is_imported_again(run, tmp_path, name, columns):
    first = run(TABLE, MAPPING).to_arrow()
    export_mapping(plan(tmp_path / "table.csv", tmp_path / "mapping.yaml"), tmp_path / name)
    again = plan(tmp_path / "table.csv", tmp_path / name)
    assert harmonize(tmp_path / "table.csv", mappings=[again.mapping]).to_arrow().select(
        columns
    ) == first.select(columns)
    decided = {
        (c.raw, c.value) for x in again.mapping.links for c in x.values.cells if c.decided_by == "person"
    }
    assert {("9", None), ("+ve", "Positive")} <= decided


@pytest.fixture
def again(installed, write, mapping_file, tmp_path):
    """The plan that a mapping's SSSOM file gives."""

    def again(table, mapping):
        export_mapping(plan(write("table.csv", table), mapping_file(mapping)), tmp_path / "out.tsv")
        return plan(tmp_path / "table.csv", tmp_path / "out.tsv")

    return again


def test_sssom_settles_nothing_that_was_in_doubt_or_held_back(again):
    planned = again(
        "id,Age,MRN\nA,729,48213377\nB,838,48219021\nC,904,48210455\n",
        """
        case_key: id
        links:
        - {column: Age, target: age_at_diagnosis, unit: months, unit_status: review}
        - {column: MRN, target: sample.submitter_id}
        """,
    )
    written = check([planned]).to_arrow().to_pydict()
    assert written == {"submitter_id": ["A", "B", "C"], "age_at_diagnosis": [None] * 3}


def test_sssom_keeps_groups_decimal_marks_repeated_headers_and_who_decided(again):
    planned = again(
        "w;x;x;Histology\n70,125;Cisplatin;Docetaxel;Adenocarcinoma, NOS\n",
        """
        links:
        - {column: w, target: weight, unit: kg, decimal_mark: ','}
        - {column: x, target: therapeutic_agents, group: 'first; line'}
        - {column: x, occurrence: 2, target: therapeutic_agents, group: second}
        - {column: Histology, target: primary_diagnosis, decided_by: model, confidence: 0.99}
        """,
    )
    assert {(str(x.column), x.group, x.decided_by) for x in planned.mapping.links} == {
        ("w", "", "person"),
        ("x", "first; line", "person"),
        ("x (2)", "second", "person"),
        ("Histology", "", "model"),
    }
    assert check([planned]).to_arrow()["weight"].to_pylist() == [70.125]


def test_a_link_that_had_a_condition_waits_for_review(again):
    planned = again(
        "stage,kind\nStage I,p\nStage II,c\n",
        "links: {column: stage, target: ajcc_pathologic_stage, when: {column: kind, is: p}}",
    )
    assert [link.status for link in planned.mapping.links] == ["review"]


def test_another_tools_guess_is_not_taken(installed, write):
    header = "source_attribute,target_attribute,source_value,target_value,similarity\n"
    guesses = write("theirs.csv", header + "sex,gender,woman,male,0.4\n")
    assert harmonize(write("t.csv", "sex\nwoman\n"), mappings=[guesses]).to_arrow()["gender"].to_pylist() == [
        "female"
    ]


def test_sssom_of_other_things_is_refused(installed, write):
    terms = write(
        "terms.tsv", "#license: x\nsubject_id\tpredicate_id\tobject_id\nHP:1\tskos:exactMatch\tMP:2\n"
    )
    with pytest.raises(SsmError, match="other things than columns"):
        plan(write("t.csv", "sex\nF\n"), terms)
