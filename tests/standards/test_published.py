"""The published dictionaries. Each count is made from the file, with none of the product's code."""

import csv
import json
import re
from functools import reduce
from operator import getitem
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from python_calamine import CalamineWorkbook

from ssm_local.standards.codebook import describe
from ssm_local.standards.formats.detect import read_standard
from ssm_local.tables.read.files import read_table

PUBLISHED = Path(__file__).resolve().parents[3] / "shared" / "standards"

pytestmark = pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the standards are not in ../shared/standards")


@pytest.mark.parametrize(
    ("name", "read_as", "variables", "nodes"),
    [
        ("omop", "OMOP field list", 432, 39),
        ("mimic_omop/MIMIC_III_Schema.csv", "dictionary sheet", 298, 26),
        ("mimic_omop/OMOP_Schema.csv", "dictionary sheet", 425, 38),
        ("redcap/longitudinal/dictionary.csv", "REDCap data dictionary", 95, 0),
        ("redcap/simple/data.csv", "data table", 24, 0),
        ("gen3", "Gen3 dictionary", 59, 6),
        ("linkml/include_schema.yaml", "LinkML schema", 151, 9),
        ("frictionless/observations-table-schema.json", "Frictionless Table Schema", 28, 1),
    ],
)
def test_published_standards_are_read(name, read_as, variables, nodes):
    found = read_standard(PUBLISHED / name)
    assert (found.format, len(found.variables), len(found.node_descriptions)) == (read_as, variables, nodes)


@pytest.mark.parametrize("project", ["checkboxes-1", "longitudinal", "simple"])
def test_every_column_of_a_redcap_export_is_described(project):
    folder = PUBLISHED / "redcap" / project
    table = describe(read_table(folder / "data.csv"), read_standard(folder / "dictionary.csv"))
    assert {column.key.header for column in table.columns if not column.context} <= {"redcap_event_name"}


def rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def sheet(path, index):
    grid = CalamineWorkbook.from_path(path).get_sheet_by_index(index, load_merged_cells=False).to_python()
    return [dict(zip(grid[0], row, strict=True)) | {"cells": row} for row in grid[1:]]


# Each of these gives, for every variable, whether its type is a number's and whether it has a code list.


def lectern(path):
    """A list that is referred to counts only where the file defines its references."""
    for file in sorted(path.glob("*.json")) or [path]:
        document = json.loads(file.read_bytes())
        for field in (field for schema in document.get("schemas", [document]) for field in schema["fields"]):
            listed = field.get("restrictions", {}).get("codeList")
            is_defined = isinstance(listed, list) or "references" in document
            yield field["valueType"] in ("integer", "number"), listed and is_defined


def cbioportal(path):
    """One row has its type and its node the wrong way round."""
    return (("NUMBER" in (row["DATATYPE"], row["ATTRIBUTE_TYPE"]), False) for row in rows(path, "\t"))


def pinnacle(path):
    lists = {row["ID"] for row in sheet(path, 5)}
    return ((row["Data Type"] in ("integer", "float"), row["Codelist"] in lists) for row in sheet(path, 2))


def define(path):
    root = ElementTree.parse(path)
    for use in root.iterfind(".//{*}ItemGroupDef/{*}ItemRef"):
        item = root.find(f".//{{*}}ItemDef[@OID='{use.get('ItemOID')}']")
        lists = (f".//{{*}}CodeList[@OID='{r.get('CodeListOID')}']" for r in item.iterfind("{*}CodeListRef"))
        yield (
            item.get("DataType") in ("integer", "float"),
            any(root.findall(f"{x}/{{*}}CodeListItem") for x in lists),
        )


def dbgap_sheet(path):
    """Two codes that are answers make a list, but for the two ends of a long scale."""
    for row in sheet(path, 0):
        answers = [c for c in row["cells"][16:] if c and not re.match(r"-|9999|1000|INTEGERS|DECIMALS", c)]
        is_scale = len(answers) == 2 and row["MAX"] and row["MAX"] > 2
        yield row["TYPE"].startswith(("integer", "decimal")), len(answers) > 1 and not is_scale


def dbgap_xml(path):
    types = (element.text for element in ElementTree.parse(path).iterfind("variable/type"))
    return ((spelt in ("integer", "decimal"), spelt == "encoded value") for spelt in types)


def opal(path):
    coded = {row["variable"] for row in sheet(path, 1)}
    return ((row["valueType"] in ("integer", "decimal"), row["name"] in coded) for row in sheet(path, 0))


def nda(path):
    """Values are listed, or else the notes label every number of a range."""
    for row in rows(path):
        span = re.fullmatch(r"(\d+)::(\d+)", row["ValueRange"])
        is_labelled = span and row["Notes"].count("=") == int(span[2]) - int(span[1]) + 1 > 2
        yield row["DataType"] in ("Integer", "Float"), ";" in row["ValueRange"] or is_labelled


def omop(path):
    return ((row["cdmDatatype"].lower() in ("integer", "float"), False) for row in rows(path))


def redcap(path):
    for row in rows(path):
        kind, validation = row["Field Type"], row["Text Validation Type OR Show Slider Number"]
        if kind != "descriptive":
            is_number = kind in ("calc", "slider") or validation.startswith(("int", "number", "float"))
            yield is_number, kind in ("radio", "dropdown", "checkbox", "yesno", "truefalse")


def frictionless(path):
    fields = json.loads(path.read_bytes())["fields"]
    return ((field["type"] in ("integer", "number"), "enum" in field["constraints"]) for field in fields)


def linkml(path):
    schema = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    for own in schema["classes"].values():
        for name in dict.fromkeys(own["slots"]):
            slot = schema["slots"][name] | (own.get("slot_usage", {}).get(name) or {})
            ranges = [option.get("range") for option in slot.get("any_of", [slot])]
            yield ranges[0] in ("integer", "float"), all(name in schema["enums"] for name in ranges)


def gen3(folder):
    files = {path.name: yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in folder.glob("*.yaml")}

    def followed(entry):
        merged = {}
        for key, targets in entry.items():
            for target in (targets if isinstance(targets, list) else [targets]) * key.startswith("$ref"):
                file, _, name = target.replace("#/", "#").partition("#")
                merged |= followed(reduce(getitem, name.split("/"), files[file or "_definitions.yaml"]))
        return merged | {key: value for key, value in entry.items() if not key.startswith("$ref")}

    for node in (file for file in files.values() if "links" in file):
        links = [link["name"] for group in node["links"] for link in group.get("subgroup", [group])]
        for name, entry in followed(node["properties"]).items():
            if name not in ("type", *node["systemProperties"], *links):
                whole = followed(entry)
                types = [str(option.get("type")) for option in (whole, *whole.get("oneOf", ()))]
                yield re.search("integer|number", " ".join(types)), "enum" in whole.get("items", whole)


COUNTED = {
    "argo/icgc-argo-dictionary.json": lectern,
    "argo_schemas": lectern,
    "cbioportal/clinical_attributes_metadata.txt": cbioportal,
    "sdtm/SDTM_spec_CDISC_pilot.xlsx": pinnacle,
    "sdtm/SDTM_define.xml": define,
    "dbgap/DD_Example2.xlsx": dbgap_sheet,
    "dbgap/2b_dbGaP_SubjectPhenotypesDD.xlsx": dbgap_sheet,
    "dbgap/CAMP_CData.data_dict.xml": dbgap_xml,
    "opal/2_4_non_rep.xlsx": opal,
    "nda/image03_definitions.csv": nda,
    "omop/OMOP_CDMv5.4_Field_Level.csv": omop,
    "redcap/checkboxes-1/dictionary.csv": redcap,
    "redcap/longitudinal/dictionary.csv": redcap,
    "redcap/simple/dictionary.csv": redcap,
    "frictionless/observations-table-schema.json": frictionless,
    "linkml/include_schema.yaml": linkml,
    "gen3": gen3,
    "gdc/3.0.3": gen3,
}


@pytest.mark.parametrize("name", COUNTED)
def test_variables_numbers_and_code_lists_are_as_many_as_in_the_file(name):
    standard, counted = read_standard(PUBLISHED / name), list(COUNTED[name](PUBLISHED / name))
    found = standard.variables
    assert len(found) == len(counted)
    assert sum(v.is_numeric for v in found) == sum(bool(number and not listed) for number, listed in counted)
    assert sum(bool(v.values) for v in found) == sum(bool(listed) for _, listed in counted)
    assert bool(standard.left_out) == (name == "argo_schemas")  # Their references are in another file.


def test_htan():
    """Its numbers are those with a rule that says so, and those that state a unit."""
    standard = read_standard(path := PUBLISHED / "htan/HTAN.model.csv")
    defined = {row["Attribute"].strip(): row for row in rows(path)}
    used = {name.strip() for row in defined.values() for name in row["DependsOn"].split(",")} - {""}
    used |= {name for name, row in defined.items() if row["Valid Values"]}
    listed = {name for name in used if defined[name]["Valid Values"]}
    typed = {name for name in used - listed if re.match(r"int|num", defined[name]["Validation Rules"])}
    found = standard.matchable
    assert (set(found), {name for name, v in found.items() if v.values}) == (used, listed)
    numbers = {name for name, variable in found.items() if variable.is_numeric}
    assert numbers >= typed | {"Height", "Weight", "Age at Diagnosis", "Days to Death"}
    units = r"days|weeks|months|years|hours|minutes|seconds|gram|meter|micron|percent"
    units += r"|fraction|cigarettes|\b[cmu]m\b|/min|µm"
    assert not [n for n in numbers - typed if not re.search(units, f"{n} {defined[n]['Description']}", re.I)]
    assert (found["Gender"].node, found["Gender"].required, standard.left_out) == ("Demographics", True, ())


def test_what_a_table_of_sdtm_or_omop_needs_is_kept():
    sdtm, cdm = (read_standard(PUBLISHED / name) for name in ("sdtm/SDTM_spec_CDISC_pilot.xlsx", "omop"))
    assert [v.name for v in sdtm.variables if v.node == "DM"][:3] == ["STUDYID", "DOMAIN", "USUBJID"]
    assert [v.name for v in sdtm.variables if v.node == "DM" and v.primary_key] == ["STUDYID", "USUBJID"]
    assert ("PULSE", "Pulse Rate", "C49676") in [
        (v.value, v.label, v.code) for v in sdtm.variable("VS.VSTESTCD").values
    ]
    assert (sdtm.node_descriptions["DM"], sdtm.variable("DM.RFSTDTC").calendar) == ("Demographics", "date")
    assert (cdm.variable("person.person_id").primary_key, cdm.variable("death.person_id").foreign_table) == (
        True,
        "person",
    )
    assert (cdm.variable("birth_datetime").calendar, cdm.variable("person_source_value").max_length) == (
        "datetime",
        50,
    )
