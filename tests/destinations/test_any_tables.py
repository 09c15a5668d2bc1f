from textwrap import dedent

import pytest

from tests.destinations.conftest import rows_of

DICTIONARY = """
    Table,Variable,Type,Required,Primary key,Foreign table,Length
    donor,donor_code,text,yes,yes,,
    donor,smoker,text,no,,,5
    specimen,specimen_no,integer,yes,yes,,
    specimen,owner,text,yes,,donor,
    specimen,tissue,text,yes,,,
    ../assay,assay_no,integer,yes,yes,,
    ../assay,specimen_no,integer,yes,,specimen,
    ../assay,level,number,no,,,
"""
LINKS = """links:
- {column: id, target: donor.donor_code}
- {column: smoker, target: donor.smoker}
- {column: tissue, target: specimen.tissue}
- {column: level, target: ../assay.level}
"""


@pytest.fixture
def registry(home):
    (home / "registry.csv").write_text(dedent(DICTIONARY).lstrip())
    return home / "registry.csv"


def test_keys_and_links_come_from_the_dictionary(export, registry, tmp_path, found):
    table = "id,smoker,tissue,level\nA,no,lung,1.5\nA,no,lung,2\nB,yes,liver,3\nB,yes,,4\n"
    result = export(registry, table, LINKS, project=None)
    written = {p.stem: [[*row.values()] for row in rows_of(p)] for p in (tmp_path / "out").glob("*.csv")}
    assert written == {
        "donor": [["A", "no"], ["B", "yes"]],
        "specimen": [["1", "A", "lung"], ["2", "B", "liver"]],
        "assay": [["1", "1", "1.5"], ["2", "1", "2"], ["3", "2", "3"]],
    }
    assert [(target, rows) for target, _, rows in found(result, "review")] == [("../assay.specimen_no", (4,))]


def test_long_text_is_never_cut(export, registry, tmp_path, found):
    table = "id,smoker,tissue,level\nA,former,lung,1\n"
    assert "longer than" in found(export(registry, table, LINKS), "error")[0][1]
    export(registry, table, f"accept: [too_long]\n{LINKS}")
    assert rows_of(tmp_path / "out" / "donor.csv")[0]["smoker"] == "former"


def test_a_key_of_several_parts_is_given_once_and_linked(export, write, tmp_path):
    dictionary = write(
        "consortium.csv",
        """
        Table,Variable,Type,Required,Primary key
        donor,programme,text,yes,yes
        donor,own_donor_id,text,yes,yes
        diagnosis,programme,text,yes,yes
        diagnosis,own_donor_id,text,yes,yes
        diagnosis,own_diagnosis_id,text,yes,yes
        diagnosis,site,text,yes,
        therapy,programme,text,yes,yes
        therapy,own_donor_id,text,yes,yes
        therapy,own_diagnosis_id,text,yes,yes
        therapy,drug,text,yes,yes
        """,
    )
    mapping = "constants: [{target: donor.programme, value: X}]\nlinks: [{column: id, target: own_donor_id}, "
    mapping += "{column: site, target: site}, {column: drug, target: drug}]"
    table = "id,site,drug\nA,,\nB,lung,cisplatin\nB,lung,etoposide\nB,skin,cisplatin\n"
    assert export(dictionary, table, mapping).is_complete
    written = {
        p.stem: ["".join(row.values()) for row in rows_of(p)] for p in (tmp_path / "out").glob("*.csv")
    }
    assert written == {
        "donor": ["XA", "XB"],
        "diagnosis": ["XB1lung", "XB2skin"],
        "therapy": ["XB1cisplatin", "XB1etoposide", "XB2cisplatin"],
    }
