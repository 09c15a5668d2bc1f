"""What each format declares of a variable, from a small file of that format."""

import pytest

from ssm_local.core.errors import SsmError
from ssm_local.standards.formats.detect import read_standard
from ssm_local.values.convert import convert
from ssm_local.values.value_map import ValueMap


def meanings(variable):
    return {value.value: value.label for value in variable.values}


def written(variable, *cells):
    return [value for result in convert(cells, ValueMap(), variable) for value in result.values]


def test_lectern(read):
    listed = {"if": {}, "then": {"codeList": ["Cancer"]}, "else": {"empty": True}}
    fields = [
        {"name": "id", "valueType": "string", "restrictions": {"regex": "#/id"}, "meta": {"primaryId": True}},
        {
            "name": "alive",
            "valueType": "string",
            "restrictions": {"required": True, "codeList": ["#/a/b", "?"]},
        },
        {
            "name": "time",
            "valueType": "integer",
            "meta": {"units": "days", "displayName": "Time", "foreignKey": "visit.time"},
            "restrictions": [{"range": {"exclusiveMin": 0, "max": 9}}],
        },
        {"name": "cause", "valueType": "string", "isArray": True, "restrictions": listed},
    ]
    schemas = [{"name": "donor", "fields": fields}, {"name": "visit", "fields": fields[2:3]}]
    standard = read({"schemas": schemas, "references": {"id": "^D", "a": {"b": ["Yes", "No"]}}}, "argo.json")
    key, alive, time, cause, _ = standard.variables
    assert (key.id, key.primary_key, written(key, "D1", "X1")) == ("donor.id", True, ["D1"])
    assert (list(meanings(alive)), alive.required) == (["Yes", "No", "?"], True)
    assert (time.unit, time.label, time.permitted_range, time.foreign_table) == (
        "days",
        "Time",
        (1, 9),
        "visit",
    )
    assert (list(meanings(cause)), cause.is_array, standard.left_out) == (["Cancer"], True, ())
    assert read(schemas[0], "donor.json").left_out == ("References that are not defined: #/id, #/a/b.",)


def test_schematic(read):
    standard = read(
        """
        Attribute,Description,Valid Values,DependsOn,Required,Parent,Validation Rules
        Patient,A person,,,FALSE,,
        Component,The kind of record,,,TRUE,,
        Demographics,Who they are,,"Component, Vital Status, Height",FALSE,Patient,
        Visit,When they came,,"Component, Height, Sites, Code",FALSE,Patient,
        Vital Status,Whether alive,"Alive, Dead",,TRUE,Demographics,
        Dead,Has died,,Year of Death,FALSE,Demographics,
        Year of Death,When,,,TRUE,Demographics,int::inRange 1900 2100
        Height,The height in centimeters,,,FALSE,Visit,
        Sites,Where,"Lung, 1=2",,FALSE,Visit,list like
        Code,Its code,,,FALSE,Visit,regex match C\\d+
        """
    )
    assert set(standard.matchable) == {
        "Component",
        "Vital Status",
        "Height",
        "Year of Death",
        "Sites",
        "Code",
    }
    year, sites = standard.variable("Demographics.Year of Death"), standard.variable("Visit.Sites")
    assert (year.type, year.minimum, year.maximum, year.required) == ("integer", 1900, 2100, False)
    assert (list(meanings(sites)), sites.is_array) == (["Lung", "1=2"], True)
    assert (standard.variable("Visit.Height").type, standard.variable("Vital Status").required) == (
        "number",
        True,
    )
    assert written(standard.variable("Code"), "C12", "xC12") == ["C12"]
    assert standard.node_descriptions["Visit"] == "When they came"


def test_cbioportal(read):
    weight, kind = read(
        "NORMALIZED_COLUMN_HEADER\tATTRIBUTE_TYPE\tDATATYPE\tDESCRIPTIONS\tDISPLAY_NAME\tPRIORITY\n"
        "MASS\tPATIENT\tNUMBER\tBody mass\tMass\t1\nKIND\tSAMPLE\tSTRING\tKind of sample\tKind\t1\n",
        "attributes.txt",
    ).variables
    assert (weight.id, weight.type, kind.id, kind.type) == ("PATIENT.MASS", "number", "SAMPLE.KIND", "text")


@pytest.mark.parametrize("headers", ["VALUES,,", "VALUES1,VALUES2,VALUES3", "VALUES,...9,Unnamed: 10"])
def test_dbgap_sheets(read, headers):
    key, weight, sick, mood = read(
        f"""
        VARNAME,VARDESC,TYPE,UNITS,MIN,MAX,UNIQUEKEY,{headers}
        ID,The subject,string,,,,X,,,
        WT,Weight,"decimal, encoded value",pounds,99.5,350,,1000=Not weighed,DECIMALS,9999=Unknown
        HTN,Hypertension,"integer, encoded value",,,,,0=no,1=yes,-9999=missing value
        MOOD,Mood,"integer, encoded value",,1,30,,1=lowest,30=highest,-9999=missing value
        """
    ).variables
    assert (key.primary_key, weight.type, weight.unit, weight.minimum) == (True, "number", "pounds", 99.5)
    assert (meanings(sick), mood.type) == ({"0": "no", "1": "yes", "-9999": "missing value"}, "integer")


DBGAP = """<data_table id="pht1">
    <variable><name>sex</name><type>encoded value</type><value code="1">Male</value><value code="2">Female</value></variable>
    <variable><name>ht</name><description>Height</description><type>decimal</type><unit>cm</unit>
      <logical_min>90</logical_min><logical_max>210</logical_max><value code="-9">missing</value></variable>
    </data_table>"""  # noqa: E501
DEFINE = """<ODM xmlns="http://www.cdisc.org/ns/odm/v1.3"><Study>
    <BasicDefinitions><MeasurementUnit OID="U" Name="kg"/></BasicDefinitions><MetaDataVersion>
    <ItemGroupDef OID="G" Name="VS"><Description><TranslatedText>Vital Signs</TranslatedText></Description>
      <ItemRef ItemOID="B" OrderNumber="2" Mandatory="No"/><ItemRef ItemOID="C" OrderNumber="3"/>
      <ItemRef ItemOID="A" OrderNumber="1" Mandatory="Yes" KeySequence="1"/></ItemGroupDef>
    <ItemDef OID="A" Name="VSTESTCD" DataType="text" Length="8"><CodeListRef CodeListOID="L"/></ItemDef>
    <ItemDef OID="B" Name="WT" DataType="float"><MeasurementUnitRef MeasurementUnitOID="U"/>
      <Description><TranslatedText xml:lang="fr">Poids</TranslatedText>
        <TranslatedText xml:lang="en">Weight</TranslatedText></Description>
      <RangeCheck Comparator="GT" SoftHard="Hard"><CheckValue>0</CheckValue></RangeCheck></ItemDef>
    <ItemDef OID="C" Name="VSDTC" DataType="partialDatetime"/>
    <CodeList OID="L"><CodeListItem CodedValue="PULSE"><Decode><TranslatedText>Pulse Rate</TranslatedText></Decode>
      <Alias Name="C49676" Context="nci:ExtCodeID"/></CodeListItem></CodeList>
    </MetaDataVersion></Study></ODM>"""  # noqa: E501


def test_dbgap_xml(read, write):
    sex, height = read(DBGAP, "study/phs1.pht1.People.data_dict.xml").variables
    assert meanings(sex) == {"1": "Male", "2": "Female"}
    assert (height.type, height.unit, height.minimum, height.maximum) == ("number", "cm", 90, 210)
    folder = write("study/phs1.pht2.Visits.data_dict.xml", DBGAP).parent
    assert list(read_standard(folder).matchable) == ["People.sex", "People.ht", "Visits.sex", "Visits.ht"]


def test_define_xml(read):
    standard = read(DEFINE, "define.xml")
    test, weight, taken = standard.variables
    assert (test.id, test.required, test.primary_key, test.max_length) == ("VS.VSTESTCD", True, True, 8)
    assert (meanings(test), test.values[0].code) == ({"PULSE": "Pulse Rate"}, "C49676")
    assert (weight.label, weight.unit, weight.minimum, weight.excludes_minimum) == ("Weight", "kg", 0, True)
    assert (taken.calendar, standard.node_descriptions) == ("datetime", {"VS": "Vital Signs"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + DBGAP, "declares entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "declares entities"),
        (DBGAP[:-5], "not sound XML"),
        ('<?xml version="1.0" encoding="none"?><a/>', "Save it as UTF-8"),
        ("<html/>", "is not Define-XML"),
    ],
)
def test_other_xml_is_refused(read, content, message):
    with pytest.raises(SsmError, match=message):
        read(content, "any.xml")


def test_nda(read):
    key, age, sex, side, count, score = read(
        """
        ElementName,DataType,Size,Required,ElementDescription,ValueRange,Notes,Aliases
        subjectkey,GUID,,Required,The subject,NDAR*,,"guid,subject_key"
        interview_age,Integer,,Required,Age in months,0::1440,Rounded down,
        sex,String,20,Required,Sex at birth,M;F; O,M = Male; F = Female; O=Other,"gender,sex"
        side,Integer,,Recommended,Side,1::2; 9,1 = Left; 2 = Right; 9 = Unknown; at random,
        count,Integer,,Conditional,How many,1+,,
        score,Integer,,Recommended,Score,0::5; -999,0 = Least; 5 = Most; -999 = Missing,
        """
    ).variables
    assert (key.type, key.aliases, key.required, side.required) == (
        "text",
        ("guid", "subject_key"),
        True,
        False,
    )
    assert (meanings(sex), sex.aliases, sex.max_length) == (
        {"M": "Male", "F": "Female", "O": "Other"},
        ("gender",),
        20,
    )
    assert meanings(side) == {"1": "Left", "2": "Right", "9": "Unknown"}
    assert (age.maximum, count.minimum, score.type, score.maximum) == (1440, 1, "integer", 5)


def test_keys_and_dates_of_a_sheet(read):
    key, born, seen, parent = read(
        """
        Table,Column,Data type,Nullable,Primary key,Foreign key
        visit,id,varchar(12),no,yes,
        visit,born,date,yes,,
        visit,seen,timestamp,yes,,
        visit,person_id,integer,no,,person.id
        """
    ).variables
    assert (key.primary_key, key.required, key.max_length, born.required) == (True, True, 12, False)
    assert (born.calendar, seen.calendar, parent.foreign_table) == ("date", "datetime", "person")


@pytest.mark.parametrize(
    ("row", "is_number"),
    [
        ("glucose,Fasting,mmol/L", True),
        ("Weight,Measured in kilograms.,", True),
        ("Age,Expressed in number of days since birth,", True),
        ("height_cm,Standing,", True),
        ("Age group,Age in years,", False),
        ("seen,When seen,dd/mm/yyyy", False),
        ("town,The town they live in,none", False),
    ],
)
def test_an_untyped_variable_with_a_unit_is_a_number(read, row, is_number):
    assert read(f"Variable,Description,Unit\nid,The key,\n{row}\n").variables[1].is_numeric == is_number


def test_the_first_variable_of_a_short_dictionary_is_kept(read):
    standard = read("""
        Variable,Description,Values
        STROKE,Stroke of any kind.,0 = Did not happen during the study|1 = Did happen during the study
        ASTHMA,Asthma at entry,0 = No asthma|1 = Asthma
        """)
    assert list(standard.matchable) == ["STROKE", "ASTHMA"]


def test_json_schemas_bounds_and_patterns_are_kept_to(read):
    properties = {
        "dose": {"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 10},
        "old": {"type": "number", "minimum": 0, "exclusiveMinimum": True, "maximum": 1},
        "code": {"type": "string", "pattern": "^C[0-9]{2}$"},
        "either": {
            "anyOf": [{"type": "string", "pattern": "^a"}, {"pattern": "^b"}, {"const": "none given"}]
        },
        "any": {"anyOf": [{"type": "string", "pattern": "^a"}, {"type": "string"}], "format": "date-time"},
    }
    dose, old, code, either, anything = read({"properties": properties}, "schema.json").variables
    assert (written(dose, "0", "0.3", "1", "9", "10"), written(old, "0", "0.1", "1")) == ([1, 9], [0.1, 1])
    assert written(code, "C50", "C500", "c50") == ["C50"]
    assert written(either, "a", "b", "c", "none given") == ["a", "b", "none given"]
    assert (written(anything, "c"), anything.calendar) == (["c"], "datetime")


def test_a_pattern_that_cannot_be_used_is_left_out(read):
    standard = read({"properties": {"code": {"type": "string", "pattern": r"\p{L}"}}}, "schema.json")
    assert (standard.variables[0].pattern, len(standard.left_out)) == ("", 1)


def test_linkmls_enum_expressions_and_aliases(read):
    standard = read(
        """
        classes:
          Person:
            attributes:
              g: {alias: gender_code, aliases: [sex], range: Few}
              site: {range: Both}
              dx: {range: Any}
        enums:
          All: {permissible_values: {a: , b: , c: }}
          Few: {inherits: [All], minus: [{permissible_values: {c: }}]}
          Both: {include: [{permissible_values: {x: }}, {inherits: [Few]}]}
          Any: {include: [{inherits: [Few]}, {reachable_from: {source_nodes: ['NCIT:C3262']}}]}
        """,
        "model.yaml",
    )
    few, both, dynamic = standard.variables
    assert (few.name, few.aliases, list(meanings(few))) == ("gender_code", ("g", "sex"), ["a", "b"])
    assert (list(meanings(both)), dynamic.type, standard.left_out) == (["x", "a", "b"], "text", ())


def test_frictionless_as_a_standard(read):
    fields = [
        {"name": "id", "constraints": {"pattern": "P[0-9]", "maxLength": 2}},
        {"name": "smoker", "type": "boolean", "trueValues": ["Y", "y"], "falseValues": ["N"]},
        {"name": "weight", "type": "number", "constraints": {"exclusiveMinimum": 0}},
        {"name": "seen", "type": "date", "format": "%d/%m/%Y"},
    ]
    foreign = [{"fields": "id", "reference": {"resource": "person", "fields": "id"}}]
    schema = {"fields": fields, "missingValues": ["", "77"], "primaryKey": "id", "foreignKeys": foreign}
    key, smoker, weight, seen = read(schema, "schema.json").variables
    assert (key.primary_key, key.foreign_table, written(key, "P1", "P12")) == (True, "person", ["P1"])
    assert (meanings(smoker), written(weight, "0", "70", "77")) == ({"Y": "Yes", "N": "No"}, [70])
    assert (seen.calendar, seen.date_format) == ("date", "%d/%m/%Y")


def test_fields_of_another_format_are_not_taken_for_frictionless_unseen(read):
    standard = read({"fields": [{"name": "sex", "dataType": "int", "choices": [1, 2]}]}, "other.json")
    assert "dataType, choices" in standard.left_out[0]


@pytest.mark.parametrize(
    ("column", "missing"),
    [
        (("Missing values", "-9; 999", "99"), ("-9", "999")),
        (("Missing", "12", "0"), ()),
        (("Missing code", "0", ""), ("0",)),
    ],
)
def test_missing_codes_are_told_from_counts_of_missing_cells(read, column, missing):
    standard = read("Variable,Type,{}\nweight,number,{}\nheight,number,{}\n".format(*column))
    assert standard.variable("weight").missing_values == missing
