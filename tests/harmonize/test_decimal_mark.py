"""`1,250` fits either decimal mark."""

PAIRS = "source,target\nid,submitter_id\ndose,treatment_dose\nweight (kg),weight\n"


def test_the_tables_other_columns_decide(run, read):
    run("id;weight (kg);dose;other\na;71,250;5;1,5\nb;80,500;6;2,25\n", PAIRS)
    assert read()["weight"] == ["71.25", "80.5"]


def test_with_nothing_to_decide_it_goes_to_review(run, read):
    result = run("id;weight (kg);dose\na;71;1,250\nb;80;2,500\n", PAIRS)
    assert not result.is_complete
    assert any("decimals or thousands" in finding.message for finding in result.findings)
    assert read()["treatment_dose"] == ["", ""]
