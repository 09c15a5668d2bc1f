"""What other tools make of our SSSOM and bdi-kit files, and what we make of them."""

import pandas as pd
import pytest

from ssm_local.api.harmonized import export_mapping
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


def test_a_link_that_had_a_condition_waits_for_review(installed, write, mapping_file, tmp_path):
    table = write("table.csv", "stage,kind\nStage I,p\nStage II,c\n")
    mapping = mapping_file(
        "links: {column: stage, target: ajcc_pathologic_stage, when: {column: kind, is: p}}"
    )
    export_mapping(plan(table, mapping), tmp_path / "out.tsv")
    assert [link.status for link in plan(table, tmp_path / "out.tsv").mapping.links] == ["review"]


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
