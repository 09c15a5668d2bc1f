"""Each file is read in a child process, under a cap on memory and CPU time."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

CHILD = """
import gc, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)
gc.set_threshold(100_000)
from ssm_local.core.errors import SsmError
from ssm_local.mapping.mapping_file import read_mapping
from ssm_local.standards.formats.detect import read_standard
path = Path(sys.argv[1])
try:
    print(read_mapping(path) if path.stem == "mapping" else len(read_standard(path).variables))
except SsmError as error:
    print(error)
"""
LONG_TEXT = ("x" * 99 + " ") * 10_000
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def outcome(path):
    child = subprocess.run(
        [sys.executable, "-c", CHILD, path],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert (child.returncode, child.stderr) == (0, "")
    return child.stdout.strip()


def doubling_references():
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    return {"$defs": {**levels, "40": {}}, "properties": {"a": {"$ref": "#/$defs/0"}}}


PAST_A_LIMIT = {
    "aliases.yaml": (lambda: ALIASES, "5,000,000 entries"),
    "aliased/mapping.yaml": (lambda: ALIASES, "5,000,000 entries"),
    "aliased_text.yaml": (lambda: f"a: &a {LONG_TEXT}\nb: [{'*a, ' * 100_000}]", "5,000,000 entries"),
    "entries.json": (lambda: "[" + "[]," * 3_000_000 + "[]]", "5,000,000 entries"),
    "nested.json": (lambda: "[" * 1_000_000, "more than 64 levels"),
    "nested/mapping.yaml": (lambda: "- " * 1_000_000, "more than 64 levels"),
    "references.json": (doubling_references, "references written out"),
    "referred_text.json": (
        lambda: {"a": {"const": LONG_TEXT}, "properties": {"a": {"oneOf": [{"$ref": "#/a"}] * 50_000}}},
        "references written out",
    ),
    "ranges.json": (
        lambda: {
            "slots": {"a": {"any_of": [{"range": "E"}] * 50_000}},
            "enums": {"E": {"permissible_values": {"a": LONG_TEXT}}},
        },
        "references written out",
    ),
    "variables.csv": (lambda: "Variable\n" + "".join(f"v{n}\n" for n in range(900_000)), "100,000 variables"),
    "values.json": (
        lambda: {"E": {"enum": ["a"] * 1000}, "properties": {f"v{n}": {"$ref": "#/E"} for n in range(9000)}},
        "more than the limit",
    ),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_a_file_is_refused(write, name):
    content, message = PAST_A_LIMIT[name]
    assert message in outcome(write(name, content()))


@pytest.mark.parametrize("name", ["schema.json", "mapping.yaml"])
def test_a_huge_file_is_not_loaded(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2**32)
    assert "limit of 64 MB" in outcome(tmp_path / name)


NAMES = [f"v{n}" for n in range(50_000)]
LARGE = {
    "sheet.csv": lambda: (
        "Variable,Code,Label\n" + "".join(f"{v},{n},L{n}\n" for v in NAMES for n in range(2))
    ),
    "redcap.csv": lambda: (
        "field_name,form_name,field_type,field_label\n" + ",a,yesno,Seen\n".join([*NAMES, ""])
    ),
    "schema.json": lambda: {
        "$defs": {"a": [{"enum": ["a", "b"]}] * len(NAMES)},
        "properties": {v: {"$ref": f"#/$defs/a/{n}"} for n, v in enumerate(NAMES)},
    },
    "linkml.yaml": lambda: json.dumps({"classes": {"A": {"slots": NAMES}}, "slots": {v: {} for v in NAMES}}),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_standard_may_have_50_000_variables(write, name):
    assert outcome(write(name, LARGE[name]())) == "50000"
