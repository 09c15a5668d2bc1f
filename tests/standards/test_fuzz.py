"""Damaged copies of sound files are read or refused, and nothing but an `SsmError` comes out."""

import json
import os
from pathlib import Path
from random import Random

import pytest
import yaml

from ssm_local.api.planning import read_given
from ssm_local.core.errors import SsmError
from ssm_local.core.parsing import parse_yaml
from ssm_local.mapping.mapping_file import mapping_text
from ssm_local.standards.codebook import as_table
from ssm_local.standards.corpus import read_corpus
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.stored import dump_standard, load_standard
from tests.standards.test_declarations import DBGAP, DEFINE

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
EXAMPLES = Path(__file__).parents[2] / "examples"

SCHEMAS = {
    "json_schema": """
        title: T
        required: [a]
        allOf: [{$ref: '#/$defs/more'}]
        properties:
          a: {$ref: '#/$defs/list/0', description: A, unit: kg}
          b: {type: array, items: {oneOf: [{const: 1, title: Low}, {type: integer, maximum: 9}]}}
          c: {properties: {d: {enum: [x], enumNames: [X], enumDef: {x: {termDef: {source: NCIt}}}}}}
        $defs: {more: {properties: {e: {}}}, list: [{enum: [F, M]}]}""",
    "gen3": """
        _terms.yaml: {age: {description: Days, termDef: {cde_id: 1}}}
        case.yaml:
          {id: case, category: clinical, systemProperties: [id], links: [{subgroup: [{name: p}]}],
           deprecated: [age], properties: {age: {term: {$ref: '_terms.yaml#/age'}, type: [integer]}}}""",
    "frictionless": """
        resources:
        - name: visit
          schema: {fields: [{name: a, type: list, itemType: integer, constraints: {enum: [1], minimum: 0}}]}
        - name: arm
          schema: {missingValues: [{value: 9}], primaryKey: [c], foreignKeys: [{fields: c, reference: {}}],
                   fields: [{name: c, type: boolean, trueValues: [Y], missingValues: [], decimalChar: ','}]}
        - {name: site, schema: {fields: [{name: b, categories: [{value: 0, label: None}]}]}}""",
    "lectern": """
        references: {list: {a: [x, '#/list/b'], b: [y]}}
        schemas:
        - name: donor
          restrictions: {uniqueKey: [a], foreignKey: [{schema: s, mappings: [{local: a}]}]}
          fields:
          - {name: a, valueType: string, restrictions: {codeList: '#/list/a', regex: [a, b]}}
          - {name: b, meta: {units: d}, restrictions: [{range: {min: 0}}, {if: {}, then: {empty: true}}]}""",
    "linkml": """
        imports: [linkml:types]
        types: {Days: {typeof: integer}}
        classes:
          A: {abstract: true, slots: [s]}
          B: {is_a: A, slot_usage: {s: {required: true}}, attributes: {t: {any_of: [{range: E}]}}}
        slots: {s: {range: Days, unit: {symbol: d}}}
        enums:
          E: {permissible_values: {f: {meaning: 'NCIT:C1'}, m: Male}, minus: [{inherits: [F]}]}
          F: {}""",
}
TEXTS = {
    "sheet.csv": "Table,Variable,Description,Type,Values,Min,Max\n"
    'a,sex,Sex,category,1=M; 2=F,,\n,age,Age,integer,"0-120, 999=Unknown",0,"1,5"\nb,arm,Arm,,"[1, 2]",,\n',
    "long.csv": "Variable,Label,Code,Description\nsex,Sex,1,Male\n,,2,Female\nage,Age,,\narm,Arm,1|2,A|B\n",
    "redcap.csv": "field_name,form_name,field_type,field_label,select_choices,text_validation_min\n"
    'race,a,checkbox,<b>Race</b>,"1, A | 2, &amp;B",\npain,a,slider,Pain,,1\n',
    "omop.csv": "cdmTableName,cdmFieldName,isRequired,cdmDatatype,userGuidance\nnote,id,Yes,integer,NA\n",
    "model.csv": "Attribute,Valid Values,DependsOn,Validation Rules\n"
    'A,,"Component, B",\nComponent,,,\nB,"C, D",,list\nC,,E,\nE,,,inRange 1 2::regex match a+\n',
    "nda.csv": "ElementName,DataType,Size,ValueRange,Notes,Aliases\n"
    "a,Integer,2,1::2;9,1=A; 2=B,b\nc,Float,,1+,,\n",
    "define.xml": DEFINE,
    "dbgap.xml": DBGAP,
    "pairs.csv": "source,target,suggestion,occurrence\nSex,gender,,1\nSex,,race,2\nBatch,,,1\n",
    "corpus.txt": "## smoker\nsmk | 1 => Yes | 0 => No\n\n## NONE\nbatch | a\n",
    "mapping.yaml": (EXAMPLES / "mapping.yaml").read_text("utf-8")[:1500].rpartition("\n-")[0],
    "schema.yaml": "a: &a {enum: [x, 'y']}\nproperties:\n  b: {<<: [*a], title: !!str 1}\n  c: *a\n",
}
PIECES = [
    *"\n\r\t\0 ,;|:=-#&*!?%@\"'`[]{}()<>/\\.0é²①\u2028\ufeff",
    *(
        "---\n",
        "<<: ",
        "*a",
        "&a ",
        "## ",
        " => ",
        "1e999",
        "nan",
        "9" * 5000,
        "&#x110000;",
        "&#" + "9" * 5000,
    ),
]
ODD_VALUES = [
    *(
        None,
        True,
        -1,
        1.5,
        1e300,
        "",
        "#",
        "#/properties",
        "#/$defs/list/9",
        "A",
        "E",
        "\0",
        "\ud800",
        "x" * 300,
    ),
    *([], {}, [[]], [None], [{}], ["a", {"a": []}], {"a": None}, {"$ref": "#"}, {"$ref": ["\0", {}]}),
]


def read(path):
    """Whatever is read can also be stored and read back."""
    if path.stem == "corpus":
        read_corpus(path.parent)
    elif path.stem == "pairs":
        read_given(path)
    elif path.stem == "mapping":
        path.write_text(text := mapping_text(read_given(path)), "utf-8")
        assert mapping_text(read_given(path)) == text
    else:
        standard = read_standard(path)
        assert load_standard(dump_standard(standard)) == standard
        assert len(as_table(standard).columns) == len(standard.variables)


def survives(path, sound, damaged):
    path.write_bytes(sound)
    read(path)
    for content in damaged:
        path.write_bytes(content)
        try:
            read(path)
        except SsmError as error:
            assert len(str(error)) < 10_000, content
        except Exception as error:
            error.add_note(repr(content))
            raise


def with_bytes_changed(content, random):
    for _ in range(random.randint(1, 3)):
        start, other = random.randrange(len(content) + 1), random.randrange(len(content) + 1)
        piece = random.choice([b"", random.randbytes(1), content[other : other + 20], None, None, None])
        piece = random.choice(PIECES).encode() if piece is None else piece
        content = content[:start] + piece + content[start + random.choice((0, 0, 1, 8)) :]
    return content


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_a_part_changed(content, random):
    document = json.loads(content)
    every = list(places(document))
    for _ in range(random.randint(1, 2)):
        (holder, key), (other, other_key) = random.choices(every, k=2)
        holder[key] = json.loads(json.dumps(random.choice([*ODD_VALUES, *[other[other_key]] * 5])))
    return json.dumps(document).encode()


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text(tmp_path, name):
    random, sound = Random(name), TEXTS[name].encode()
    survives(tmp_path / name, sound, (with_bytes_changed(sound, random) for _ in range(ROUNDS)))


@pytest.mark.parametrize("name", [*SCHEMAS, "mapping"])
def test_parts_of_the_wrong_kind(tmp_path, name):
    document = yaml.safe_load(SCHEMAS.get(name) or TEXTS["mapping.yaml"])
    random, sound = Random(name), json.dumps(document).encode()
    path = tmp_path / ("mapping.yaml" if name == "mapping" else "schema.json")
    survives(path, sound, (with_a_part_changed(sound, random) for _ in range(ROUNDS)))


@pytest.mark.parametrize("text", [*SCHEMAS.values(), TEXTS["mapping.yaml"]], ids=[*SCHEMAS, "mapping"])
def test_yaml_is_built_as_pyyaml_builds_it(tmp_path, text):
    random, path, compared = Random(0), tmp_path / "any.yaml", 0
    for _ in range(ROUNDS):
        path.write_bytes(content := with_bytes_changed(text.encode(), random))
        try:
            expected, built = yaml.load(content, yaml.CBaseLoader), parse_yaml(path).document
        except (yaml.YAMLError, SsmError):
            continue
        assert b"<<" in content or built == (expected or None)
        compared += 1
    assert compared > ROUNDS / 10
