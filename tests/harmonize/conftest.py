import csv
from textwrap import dedent

import pytest

from ssm_local.api.harmonizing import harmonize


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8", newline="")
        return tmp_path / name

    return write


@pytest.fixture
def mapping_file(write):
    return lambda text, name="mapping.yaml": write(name, "format: 1\nstandard: GDC\n" + dedent(text))


@pytest.fixture
def run(installed, write, mapping_file, tmp_path):
    """Harmonizes a table's text to `out.csv`, with the text of a full mapping or of pairs."""

    def run(table, mapping, **options):
        given = write("pairs.csv", mapping) if "source,target" in mapping else mapping_file(mapping)
        return harmonize(
            write("table.csv", table), mappings=[given], **{"output": tmp_path / "out.csv"} | options
        )

    return run


@pytest.fixture
def read(tmp_path):
    """A written table, as lists of cells by header."""

    def read(name="out.csv"):
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ",")
        assert len(set(header)) == len(header)
        return {name: [row[position] for row in rows] for position, name in enumerate(header)}

    return read


@pytest.fixture
def found():
    """A result's findings of one severity, each as its target or column, its message and its rows."""
    return lambda result, severity: [
        (finding.target or finding.subject, finding.message, finding.rows.first)
        for finding in result.findings
        if finding.severity == severity
    ]
