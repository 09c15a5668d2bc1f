"""What is written for a standard other than the GDC."""

from dataclasses import replace

import pytest

from ssm_local.api.harmonized import export_mapping
from ssm_local.api.harmonizing import harmonize
from ssm_local.api.planning import plan
from ssm_local.decisions.options import Choices
from ssm_local.tables.read.files import read_table
from ssm_local.values.value_map import ValueMap

REDCAP = """
    Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider Labels"
    sym,visit,checkbox,Symptoms,"{}"
"""
SYMPTOMS = REDCAP.format("1, Pain | 2, Fever | 0, None")


@pytest.fixture
def against(installed, tmp_path, monkeypatch, write):
    """Harmonizes a table's text to a standard's, with every column feeding one variable."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "runtime").symlink_to(installed / "runtime")
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path / "home"))

    def against(standard, table, target, **options):
        pairs = "".join(f"{header},{target}\n" for header in table.split("\n")[0].split(","))
        return harmonize(
            write("table.csv", table),
            mappings=[write("pairs.csv", f"source,target\n{pairs}")],
            standard=write("standard.csv", standard),
            **options,
        )

    return against


def data_table(header, *categories):
    return f"weight,{header}\n" + "".join(f"{60 + n},{cell}\n" for n, cell in enumerate(categories * 4))


def said(result, words):
    return [finding.rows.first for finding in result.findings if words in finding.message]


def test_cells_wait_for_a_person_where_the_categories_were_not_kept(against, tmp_path):
    result = against(data_table("v2", "Qorvath", "Zelnix"), "group\nZELNIX\nNA\nZELNIX\n", "v2")
    assert (result.to_arrow()["v2"].to_pylist(), result.is_complete) == ([None] * 3, False)
    mapping = tmp_path / "mapping.yaml"
    assert "not listed" in export_mapping(plan(tmp_path / "table.csv", result.cohorts[0].mapping), mapping)
    shared = Choices(keep_sensitive=("group",))
    export_mapping(plan(tmp_path / "table.csv", mapping, choices=shared), mapping.with_name("shared.yaml"))
    mapping = mapping.with_name("shared.yaml")
    mapping.write_text(mapping.read_text().replace("value: ZELNIX, status: review", "value: Zelnix"))
    settled = harmonize(tmp_path / "table.csv", mappings=[mapping])
    assert (settled.to_arrow()["v2"].to_pylist(), settled.is_complete) == (["Zelnix", None, "Zelnix"], True)


@pytest.mark.parametrize("header", ["Studienarm", "drug_name", "Treatment arm 2"])
def test_categories_under_a_plain_header_are_mapped(against, header):
    result = against(data_table(header, "Qorvath", "Zelnix"), "group\nZELNIX\nqorvath\nThrell\n", header)
    assert result.to_arrow()[header].to_pylist() == ["Zelnix", "Qorvath", None]


def test_categories_that_go_into_free_text_are_noted(against):
    result = against("variable,description\nsex,Sex at birth\n", "gender\nM\nF\nM\n", "sex")
    assert (result.to_arrow()["sex"].to_pylist(), said(result, "copied")) == (["M", "F", "M"], [()])


def test_checkboxes_make_one_variable_in_the_standards_codes(against, write):
    codebook = write("codebook.csv", REDCAP.format("1, Fever | 2, Pain"))
    result = against(SYMPTOMS, "sym___1,sym___2\n1,0\n0,1\n1,1\n0,0\n", "sym", codebook=codebook)
    assert (result.to_arrow().to_pydict(), result.is_complete) == ({"sym": ["2", "1", "1|2", None]}, True)


def test_checkboxes_exported_with_labels_need_no_codebook(against):
    table = "Has (choice=Pain),Has (choice=Fever)\nChecked,Checked\nUnchecked,Checked\nUnchecked,Unchecked\n"
    assert against(SYMPTOMS, table, "sym").to_arrow().to_pydict() == {"sym": ["1|2", "2", None]}


def test_a_checkboxs_bare_code_is_only_a_guess(against):
    result = against(SYMPTOMS, "sym___2,sym___0\n1,0\n0,1\n", "sym")
    assert (result.to_arrow().to_pydict(), result.is_complete) == ({"sym": [None, None]}, False)
    links = result.cohorts[0].mapping.links
    assert [cell.value for link in links for cell in link.values.cells if cell.raw == "1"] == ["2", "0"]


@pytest.mark.parametrize(
    ("variable", "cells"),
    [
        ("age,,text", "61\n93"),
        ("dm3,Age at entry,integer", "61\n93"),
        ("Erkrankungsalter,,number", "61\n93"),
        ("days_to_birth,,integer", "-22000\n-34000"),
    ],
)
def test_ages_over_89_are_written_and_noted(against, variable, cells):
    name = variable.partition(",")[0]
    result = against(f"variable,label,type\n{variable}\n", f"{name}\n{cells}\n", name)
    assert said(result, "an age over 89") == [(2,)]
    assert [f"{float(age):.0f}" for age in result.to_arrow()[name].to_pylist()] == cells.split()


def test_a_long_whole_number_keeps_every_digit_or_waits(against, tmp_path):
    cells = "key\n912345678901234567\n7\n12345678901234567890123\n"
    result = against("variable,type\nperson_id,bigint\n", cells, "person_id", output=tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").held_rows[0] == ["912345678901234567"]
    assert result.to_arrow()["person_id"].to_pylist() == [912345678901234567, 7, None]
    assert said(result, "more digits") == [(3,)]


def test_proposing_again_keeps_the_sign_and_decimal_mark_of_a_number_with_no_unit(against, tmp_path):
    mapping = against("variable,type\nscore,number\n", "points\n1.250\n2.500\n", "score").cohorts[0].mapping
    [link] = mapping.links
    given = mapping.with_link(link, replace(link, values=ValueMap(decimal_mark=",", negate=True)))
    assert plan(tmp_path / "table.csv", given, refresh=True).mapping.links == given.links
