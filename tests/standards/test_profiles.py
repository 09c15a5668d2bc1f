import json
from dataclasses import replace

import pytest

from ssm_local import api
from ssm_local.standards.profiling import with_profile

TO_ONE = {"type": "object", "properties": {"submitter_id": {"type": "string"}}}


def node(name, parent, link, multiplicity, required, **properties):
    return {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "id": name,
        "submittable": True,
        "additionalProperties": False,
        "systemProperties": [],
        "links": [{"name": link, "target_type": parent, "multiplicity": multiplicity, "required": True}],
        "required": ["type", "submitter_id", link, *required],
        "properties": {"type": {}, "submitter_id": {"type": "string"}, link: TO_ONE, **properties},
    }


@pytest.fixture
def commons(installed, tmp_path):
    vital = {"vital_status": {"enum": ["Alive", "Dead"]}, "days_to_death": {"type": "integer"}}
    nodes = (
        node("subject", "study", "studies", "many_to_one", []),
        node(
            "demographic",
            "subject",
            "subjects",
            "one_to_one",
            ["sex"],
            sex={"enum": ["female", "male"]},
            **vital,
        ),
        node("sample", "subject", "subjects", "many_to_one", [], barcode={"type": "string", "pattern": "^B"}),
    )
    (folder := tmp_path / "commons").mkdir()
    for schema in nodes:
        (folder / f"{schema['id']}.json").write_text(json.dumps(schema))
    yield folder
    api.remove_standard("commons")


def submit(commons, tmp_path, *rows):
    (table := tmp_path / "t.csv").write_text("\n".join(("id,sex,status,death (days),tube,code", *rows)))
    targets = "submitter_id sex vital_status days_to_death sample.submitter_id barcode"
    pairs = [*map(api.Pair, table.read_text().splitlines()[0].split(","), targets.split())]
    return api.harmonize(table, mappings=[pairs], standard=commons, gdc=tmp_path / "out", project="S1")


def test_a_gen3_dictionary_gets_linked_records(commons, tmp_path):
    assert submit(commons, tmp_path, "A,F,Dead,30,T1,B1", "A,F,Dead,30,T2,B2", "C,M,Alive,,T3,B3").is_complete
    lines = {path.stem: path.read_text().splitlines() for path in (tmp_path / "out").glob("*.tsv")}
    assert lines["subject"] == [
        "type\tsubmitter_id\tstudies.submitter_id",
        "subject\tA\tS1",
        "subject\tC\tS1",
    ]
    assert lines["demographic"][1] == "demographic\tA_demographic\tA\tfemale\tDead\t30"
    assert lines["sample"][1:] == ["sample\tT1\tA\tB1", "sample\tT2\tA\tB2", "sample\tT3\tC\tB3"]


def test_its_records_are_validated_and_checked(commons, tmp_path):
    result = submit(commons, tmp_path, "A,,Dead,30,T1,B1", "C,M,Alive,9,T3,X3")
    assert {(f.target, f.rows.first) for f in result.findings if f.severity == "error"} == {
        ("demographic.sex", (1,)),
        ("demographic.days_to_death", (2,)),
        ("sample.barcode", (2,)),
    }
    assert not (tmp_path / "out").exists()


def test_the_gdc_has_every_name_of_its_profile(gdc):
    assert with_profile(replace(gdc, notes=()), "gdc").notes == ()


def test_a_name_that_a_release_lacks_is_noted(gdc):
    release = replace(gdc, variables=tuple(v for v in gdc.variables if v.name != "lymph_nodes_tested"))
    assert "lymph_nodes_tested" in with_profile(release, "gdc").notes[-1]
