import csv

import pytest

from ssm_local.api.harmonized import export_mapping
from ssm_local.api.harmonizing import harmonize
from ssm_local.api.planning import plan
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping_file import read_mapping
from ssm_local.tables.table import ColumnKey


def test_unquoted_scalars_stay_text(mapping_file):
    [link] = read_mapping(
        mapping_file("links: [{column: 1.0, target: x, cells: {007: no, null: 1.0}}]")
    ).links
    assert link.column.header == "1.0"
    assert [(cell.raw, cell.value) for cell in link.values.cells] == [("007", "no"), ("null", "1.0")]


def test_confirming_makes_it_a_persons_decision(mapping_file):
    text = "links: [{column: a, target: x, status: confirmed, confidence: 0.4, decided_by: model}]"
    [link] = read_mapping(mapping_file(text)).links
    assert (link.status, link.confidence, link.decided_by) == (Status.MATCHED, None, DecidedBy.PERSON)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("links: [{column: a}]", "item 1 of links: `target` is missing"),
        ("links: [{column: a, target: x, units: kg}]", "`units` is not a known key"),
        ("links: [{column: a, target: x, status: ok}]", "`status` must be one of"),
        ("links: [{column: a, target: x, confidence: high}]", "`confidence` must be a number"),
        (
            "links:\n- column: a\n  target: x\n  cells:\n    F: female\n    F: male",
            "line 8: this key is given twice",
        ),
        ("links: [{column: [a], target: x}]", "`column` must be text"),
        ("links: [", "line 4"),
        ("links: [{column: a, target: x, cells: {A: Carcinoma, NOS}}]", "line 3: .* holds a comma"),
        ("links: [{column: a, target: x, cells: {F: female, 'F ': male}}]", "a cell is given twice"),
        ("links: [{column: a, target: x, occurrence: 1.5}]", "`occurrence` must be a whole number"),
        ("links:\n- cells:\n    [Not Available]: ''", "line 5: a key must be text"),
    ],
)
def test_a_mistake_is_named_with_its_place(mapping_file, text, message):
    with pytest.raises(SsmError, match=message):
        read_mapping(mapping_file(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is empty"), ("a", "expected `key: value`"), ("format: 99", "format 99 is unknown")],
)
def test_another_kind_of_file_is_refused(write, text, message):
    with pytest.raises(SsmError, match=message):
        read_mapping(write("other.yaml", text))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("from,to\nsex,gender\n", "source and target"),
        ("source,target,target\nsex,gender,race\n", "once each"),
        ("source,target\n", "lists no column"),
        ("source,target,occurrence\nsex,gender,first\n", "must be a whole number"),
        ("source,target\nsx,gender\n", "no column 'sx'"),
        ("source,target\nsex,gndr\n", "no variable 'gndr'"),
    ],
)
def test_bad_pairs_are_refused(installed, write, pairs, message):
    with pytest.raises(SsmError, match=message):
        plan(write("table.csv", "id,sex\nA,F\n"), write("pairs.csv", pairs))


@pytest.mark.parametrize(
    "mapping",
    [
        "source,target\n ge\u0301nero\xa0AL nacer ,gender\n",
        "source,target,occurrence\ngénero al nacer,gender,1.0\n",
        "links: [{column: ge\u0301nero\xa0al nacer, target: gender}]",
    ],
)
def test_a_header_is_found_however_it_was_typed(run, read, mapping):
    run("id,género al nacer\nA,female\n", mapping)
    assert read()["gender"] == ["female"]


def test_what_match_only_suggested_stays_in_review(run, read):
    pairs = (
        "source,target,suggestion,occurrence\nsex,gender,,1\nsex,,race,2\nMRN,regimen_or_line_of_therapy,,1\n"
    )
    result = run("sex,sex,MRN\nF,white,4471923\n", pairs)
    assert read() == {"gender": ["female"]}
    assert {finding.topic for finding in result.findings if finding.severity == "review"} == {
        "column",
        "sensitive",
    }


def test_an_exported_mapping_harmonizes_identically_and_reports_what_is_new(installed, write, tmp_path):
    table = write("may.csv", "id,Sex,Weight (lb)\nA,F,150\nB,M,NA\n")
    pairs = write("pairs.csv", "source,target\nid,submitter_id\nSex,gender\nWeight (lb),weight\n")
    export_mapping(plan(table, pairs), tmp_path / "full.yaml")
    first, second = (harmonize(table, mappings=[given]) for given in (pairs, tmp_path / "full.yaml"))
    assert second.is_complete and first.to_arrow() == second.to_arrow()
    june = write("june.csv", "id,Sex,Weight (lb),Race\nC,Woman,160,white\n")
    findings = harmonize(june, mappings=[tmp_path / "full.yaml"]).findings
    new = {(finding.columns[0].header, finding.cells) for finding in findings if finding.severity == "review"}
    assert new == {("Race", ()), ("Sex", ("Woman",))}
    refreshed = plan(june, tmp_path / "full.yaml", refresh=True, llm="off")
    assert refreshed.mapping.links_of(ColumnKey("Race"))
    assert {cell.raw: cell.value for cell in refreshed.mapping.links[0].values.cells} == {
        "F": "female",
        "M": "male",
        "Woman": "female",
    }


@pytest.mark.filterwarnings("ignore")
def test_sssom_is_valid(installed, example, tmp_path, caplog):
    from sssom.constants import SchemaValidationType
    from sssom.parsers import parse_sssom_table
    from sssom.validators import validate

    export_mapping(plan(example, example.with_name("mapping.yaml")), tmp_path / "mapping.sssom.tsv")
    parsed = parse_sssom_table(tmp_path / "mapping.sssom.tsv")
    assert not caplog.records
    checks = [
        SchemaValidationType.JsonSchema,
        SchemaValidationType.PrefixMapCompleteness,
        SchemaValidationType.StrictCurieFormat,
    ]
    validate(parsed, checks, fail_on_error=True)
    lines = [line for line in (tmp_path / "mapping.sssom.tsv").read_text().splitlines() if line[0] != "#"]
    assert len(parsed.df) == len(lines) - 1
    assert (
        dict(zip(parsed.df.subject_id, parsed.df.object_id, strict=True))["column:Sex/F"]
        == "variable:demographic.sex_at_birth/female"
    )


def test_bdi_kit_csv_holds_what_is_settled(installed, write, mapping_file, tmp_path):
    mapping = """
        links:
        - {column: =sex, target: gender, cells: {F: female, X: {value: male, status: review}}}
        - {column: bmi, target: bmi}
        - {column: race, target: race, status: review}
    """
    planned = plan(write("table.csv", "=sex,bmi,race\nF,22,W\n"), mapping_file(mapping))
    export_mapping(planned, tmp_path / "bdi-kit.csv")
    assert list(csv.reader((tmp_path / "bdi-kit.csv").read_text().splitlines())) == [
        ["source_attribute", "target_attribute", "source_value", "target_value", "similarity"],
        ["'=sex", "gender", "F", "female", "1.0"],
    ]
