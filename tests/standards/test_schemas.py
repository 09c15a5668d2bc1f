import pytest

from ssm_local.core.errors import SsmError
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.standard import ValueType


def listed(variable):
    return [value.value for value in variable.values]


def referring(target):
    return {"properties": {"sex": {"$ref": target}}}


def test_json_schema(read, write):
    write(
        "parts/common.json",
        {
            "$defs": {
                "sex": {"description": "At birth", "$ref": "#/$defs/codes"},
                "codes": {"enum": ["F", "M", None]},
            }
        },
    )
    standard = read(
        {
            "title": "Registry",
            "version": "2.1",
            "required": ["sex"],
            "allOf": [
                {
                    "properties": {
                        "weight": {
                            "type": ["number", "null"],
                            "minimum": 0.5,
                            "title": "Weight (kg)",
                            "description": "At entry",
                        }
                    }
                }
            ],
            "properties": {
                "sex": {"$ref": "parts/common.json#/$defs/sex"},
                "grade": {"oneOf": [{"const": 1, "title": "Low"}, {"const": 2, "title": "High"}]},
                "age": {"anyOf": [{"type": "integer"}, {"enum": ["unknown"]}]},
                "sites": {"type": "array", "items": {"enum": ["lung", "skin"]}},
                "visits": {
                    "type": "array",
                    "description": "Each stay",
                    "items": {"properties": {"ward": {}}},
                },
                "mother": {"$ref": "#"},
            },
        },
        "registry.json",
    )
    found = standard.matchable
    assert (standard.name, standard.version) == ("Registry", "2.1")
    assert list(found) == ["sex", "grade", "age", "sites", "visits.ward", "weight"]
    assert (listed(found["sex"]), found["sex"].description, found["sex"].required) == (
        ["F", "M"],
        "At birth",
        True,
    )
    assert [(value.value, value.label) for value in found["grade"].values] == [("1", "Low"), ("2", "High")]
    assert (found["age"].type, found["age"].special_values[0].value) == (ValueType.INTEGER, "unknown")
    assert (found["sites"].is_array, listed(found["sites"])) == (True, ["lung", "skin"])
    assert (found["weight"].minimum, found["weight"].label) == (0.5, "Weight (kg)")
    assert standard.node_descriptions == {"visits": "Each stay"}


def test_yaml_keeps_values_as_they_are_written(read):
    standard = read("base: &b {enum: [Yes, No, 007, 1.10, 2020-01-01]}\nproperties: {a: {<<: *b}}", "s.yaml")
    assert listed(standard.variable("a")) == ["Yes", "No", "007", "1.10", "2020-01-01"]


GEN3 = {
    "_settings.yaml": {"_dict_version": "4.2"},
    "_terms.yaml": {"age": {"description": "In days", "termDef": {"cde_id": 123}}},
    "_definitions.yaml": {
        "shared": {"id": {}, "type": {}, "submitter_id": {"$ref": "#/name"}},
        "name": {"type": "string"},
    },
    "diagnosis.yaml": {
        "id": "diagnosis",
        "systemProperties": ["id"],
        "links": [{"subgroup": [{"name": "subjects"}]}],
        "properties": {
            "$ref_ubiq": "_definitions.yaml#/shared",
            "age": {"term": {"$ref": "_terms.yaml#/age"}, "type": "integer"},
            "subjects": {"$ref": "_definitions.yaml#/to_one"},
        },
    },
    "subject.yaml": {
        "id": "subject",
        "systemProperties": ["id"],
        "properties": {"$ref": "_definitions.yaml#/shared"},
    },
}


def test_gen3_from_a_folder_or_a_bundle(read, write):
    folder, *_ = [write(f"gen3/{name}", part).parent for name, part in GEN3.items()]
    standard = read_standard(folder)
    assert [v.id for v in standard.matchable.values()] == ["subject.submitter_id", "diagnosis.age"]
    assert (standard.variable("age").description, standard.variable("age").cde_id) == ("In days", "123")
    bundled = read(GEN3, "schema.json")
    assert (bundled.variables, bundled.version, standard.version) == (standard.variables, "4.2", "4.2")


def test_frictionless(write):
    fields = [
        {"name": "n", "type": "integer", "constraints": {"required": True, "maximum": 9}},
        {"name": "sex", "type": "integer", "categories": [{"value": 0, "label": "Female"}]},
        {"name": "arm", "constraints": {"enum": ["a", "b"]}},
    ]
    n, sex, arm = read_standard(write("visit.json", {"fields": fields})).variables
    assert (n.type, n.required, n.maximum) == (ValueType.INTEGER, True, 9)
    assert (sex.values[0].label, listed(arm)) == ("Female", ["a", "b"])
    resources = [
        {"name": "visit", "schema": "visit.json"},
        {"name": "site", "schema": {"fields": fields[:1]}},
    ]
    package = write("datapackage.json", {"resources": resources})
    assert list(read_standard(package.parent).matchable) == ["visit.n", "visit.sex", "visit.arm", "site.n"]


def test_linkml(read, write):
    write(
        "core.yaml",
        """
        imports: [linkml:types, model]
        types: {Days: {typeof: integer}}
        classes: {Thing: {abstract: true, slots: [id]}}
        slots: {id: {identifier: true}, span: {range: Days, minimum_value: 0}}
        enums: {Sex: {permissible_values: {f: {title: Female, meaning: "NCIT:C16576"}, no: }}}
        """,
    )
    standard = read(
        """
        name: model
        imports: [core]
        slots: {age: {is_a: span, description: Any age}}
        classes:
          Person:
            is_a: Thing
            description: Someone
            slots: [age]
            slot_usage: {age: {description: At entry}}
            attributes: {sex: {range: Sex, multivalued: true}}
        """,
        "model.yaml",
    )
    key, age, sex = standard.variables
    assert (key.id, key.required, standard.node_descriptions) == ("Person.id", True, {"Person": "Someone"})
    assert (age.type, age.minimum, age.description) == (ValueType.INTEGER, 0, "At entry")
    assert (listed(sex), sex.values[0].code, sex.is_array) == (["f", "no"], "C16576", True)


def test_a_web_address_may_stand_for_a_local_file_with_that_id(read, write):
    write("sex.json", {"$id": "https://schemas.invalid/sex.json", "enum": ["F", "M"]})
    standard = read(referring("https://schemas.invalid/sex.json"), "s.json")
    assert listed(standard.variable("sex")) == ["F", "M"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (referring("https://schemas.invalid/sex.json"), "nothing is fetched over the network"),
        ({"imports": ["https://schemas.invalid/core"]}, "nothing is fetched over the network"),
        (referring("../outside.yaml"), "outside the standard's folder"),
        (referring("%2e%2e/outside.yaml"), "outside the standard's folder"),
        (referring("link.yaml"), "outside the standard's folder"),
        ({"imports": ["../outside"]}, "outside the standard's folder"),
        ({"resources": [{"schema": "../outside.yaml"}]}, "outside the standard's folder"),
        (referring("absent.yaml"), "absent.yaml, which is not in the standard's folder"),
        (referring("#/absent"), "does not exist"),
        (referring("#/properties/sex"), "go round in a circle"),
        ({"allOf": [{"$ref": "#"}]}, "nested more than"),
        ({"classes": {"A": {"is_a": "B"}, "B": {"is_a": "A"}}}, "inherits from itself"),
        ("properties: " + "[" * 500, "nested more than"),
        ("properties: &a {b: *a}", "no finished anchor"),
        ("a: b\n---\nc: d", "line 3: a second document"),
        ("properties:\n\ta: {}", "line 2: .* Indent with spaces"),
        ("properties: !!python/object/apply:os.getcwd []", "line 1"),
        ("a: b\nproperties: [", "line"),
        ("a: b", "is not a JSON Schema"),
        ("properties: {}", "defines no variable"),
    ],
    ids=lambda part: part if isinstance(part, str) and len(part) < 50 else "",
)
def test_a_bad_schema_is_refused(read, write, tmp_path, content, message):
    (tmp_path / "standard").mkdir()
    (tmp_path / "standard" / "link.yaml").symlink_to(write("outside.yaml", {"enum": ["a"]}))
    with pytest.raises(SsmError, match=message):
        read(content, "standard/schema.yaml")


def test_what_a_schema_leaves_in_doubt_is_noted(read):
    twice = read('{"properties": {"a": {"enum": ["x"]}, "a": {"enum": [1.0, 2.50]}}}', "s.json")
    assert listed(twice.variable("a")) == ["1", "2.50"]
    assert twice.notes == ("Keys given twice, of which the last was kept: a.",)
    misspelt = read("slots: {a: {range: sex}, b: {range: uri}}\nenums: {Sex: {}}\n---\n", "s.yaml")
    assert misspelt.notes == ("Ranges that are not defined were read as text: sex.",)


def test_linkml_as_people_write_it(read):
    content = "slots: {a: {range: E, deprecated: false}}\nenums: {E: {permissible_values: {null: , b: }}}"
    (variable,) = read(content, "s.yaml").variables
    assert (variable.retired, listed(variable)) == (False, ["null", "b"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["S.JSON", "s.yml"])
def test_a_schema_may_be_saved_on_windows(tmp_path, name, encoding):
    (tmp_path / name).write_bytes('{"properties":\r\n {"gro\u0308ße": {}}}\r\n'.encode(encoding))
    assert list(read_standard(tmp_path / name).matchable) == ["größe"]
