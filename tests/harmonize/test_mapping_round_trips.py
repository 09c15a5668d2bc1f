"""What is written in each mapping format comes back, whatever its text."""

import csv
import io
from urllib.parse import unquote

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import spreadsheet_safe
from ssm_local.mapping.mapping import CaseKey, Condition, Constant, IndexDate, Link, Mapping, NoMatch, Site
from ssm_local.mapping.mapping_file import mapping_text, read_mapping
from ssm_local.mapping.pairs_file import read_pairs
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from ssm_local.tables.headers import Headers
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping, Several, ValueMap
from ssm_local.writers.exchange import bdi_kit_text, sssom_text
from ssm_local.writers.matches import write_matches

TRICKY = [
    "no",
    "007",
    "1.0",
    "null",
    "~",
    "<<",
    "=1+1",
    "-",
    "a: b",
    "a, NOS",
    "#x",
    "[NA]",
    "*a",
    '"',
    "a\nb",
]
TEXT = st.sampled_from([*TRICKY, "a;b\tc", "a\x85b", "x" * 300, "source"]) | st.text(min_size=1, max_size=8)
CELL = TEXT.filter(lambda text: text == text.strip())
COLUMN = st.builds(ColumnKey, TEXT | st.just(""), st.integers(1, 2), st.just(""))
ORDER = st.sampled_from([None, "dmy", "mdy"])
BY_PERSON = (Status.MATCHED, None, DecidedBy.PERSON)
STANDING = st.sampled_from(
    [BY_PERSON, (Status.MATCHED, 0.999, DecidedBy.MODEL), (Status.REVIEW, 0.0, DecidedBy.MODEL)]
)


def tuples(items, **options):
    return st.lists(items, max_size=2, **options).map(tuple)


@st.composite
def cells(draw):
    status, confidence, decided_by = draw(STANDING)
    doubts = (draw(TEXT), ((draw(TEXT), 0.25),)) if status == Status.REVIEW else ("", ())
    return CellMapping(
        draw(CELL | st.just("")), draw(st.none() | TEXT), status, confidence, *doubts, decided_by
    )


@st.composite
def links(draw):
    status, _, decided_by = draw(STANDING)
    values = ValueMap(
        draw(tuples(cells(), unique_by=lambda cell: cell.raw)), "date", draw(ORDER),
        draw(st.sampled_from(".,")), draw(st.none() | st.sampled_from(Several)), status, draw(TEXT),
        decided_by, draw(st.booleans()),
    )  # fmt: skip
    when = tuples(st.builds(Condition, COLUMN, st.tuples(CELL | st.just(""))))
    return Link(draw(COLUMN), "a.b", *draw(STANDING), values, draw(when), draw(TEXT), draw(TEXT))


MAPPINGS = st.builds(
    Mapping, TEXT, TEXT, st.none() | st.builds(CaseKey, COLUMN, st.booleans()),
    st.none() | st.builds(IndexDate, COLUMN, st.booleans(), ORDER),
    st.none() | st.builds(Site, TEXT, st.booleans()), tuples(links()),
    tuples(st.builds(NoMatch, COLUMN, st.sampled_from(DecidedBy))), tuples(COLUMN),
    tuples(st.builds(Constant, TEXT, TEXT | st.just(""), TEXT)), tuples(TEXT), st.booleans(), tuples(TEXT),
    st.tuples(st.tuples(TEXT, TEXT)), st.booleans(),
)  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mappings")


@settings(max_examples=60)
@given(MAPPINGS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_a_full_mapping(folder, mapping, encoding, newline):
    (folder / "any.yaml").write_text(mapping_text(mapping), encoding, newline=newline)
    assert read_mapping(folder / "any.yaml") == mapping


@given(
    st.lists(
        st.tuples(
            st.sampled_from([*TRICKY, "", " a", "a"]) | st.text("a1,;|\t\"'=#é ", max_size=6),
            st.sampled_from(["a.b", "=b", "NA", "-x"]),
            st.sampled_from([Status.MATCHED, Status.REVIEW]),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_the_pairs_that_match_writes(folder, columns):
    keys = [column.key for column in name_columns([header for header, _, _ in columns])]
    expected = [(key, target, status) for key, (_, target, status) in zip(keys, columns, strict=True)]
    matches = [
        ColumnMatch(key, status, 0.5, (Candidate(target, 0.5),), "") for key, target, status in expected
    ]
    write_matches(matches, "GDC 1", folder / "pairs.csv", [])
    assert [
        (*Headers(keys).find(pair.source, pair.occurrence), pair.target, pair.confirmed)
        for pair in read_pairs(folder / "pairs.csv")
    ] == [(key, target, status == Status.MATCHED) for key, target, status in expected]


@given(TEXT, CELL, TEXT, TEXT)
def test_sssom_and_bdi_kit(header, raw, value, name):
    standard = Standard(name, name, (Variable("a", "b", "", ValueType.CATEGORY, (PermissibleValue(value),)),))
    link = Link(ColumnKey(header), "a.b", values=ValueMap((CellMapping(raw, value, Status.MATCHED),)))
    mapping = Mapping(name, name, links=(link,))

    _, line = csv.reader(io.StringIO(bdi_kit_text([(link, "b", {raw: value})]), newline=""))
    for field, text in zip(line, (header, "b", raw, value), strict=False):
        assert field == spreadsheet_safe(text) or (field == text and not set(text) & set("=@(|!"))

    preface, start, body = sssom_text(mapping, standard, name).partition("\nsubject_id\t")
    about = yaml.safe_load("\n".join(line[1:] for line in preface.split("\n")))
    assert about["object_source_version"] == f"{name} {name}"
    _, cell = csv.DictReader(io.StringIO(start[1:] + body, newline=""), delimiter="\t")
    assert [unquote(part) for part in cell["subject_id"].split("/")] == [f"column:{header}", raw]
    assert [unquote(part) for part in cell["object_id"].split("/")] == ["variable:a.b", value]
