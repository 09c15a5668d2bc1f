"""Inputs from which an identifier, or garbled text, easily reaches an output."""

import re

import pytest

from ssm_local import api
from ssm_local.api.dictionaries import DictionaryEncodingError
from tests.api.test_standards import home  # noqa: F401
from tests.faults.test_wrong_values import INPUTS

PRIVATE = re.compile("Quenneville|Okonkwo|40718263|1954")
KEY = "case.submitter_id"
SEXES = (
    "variable,description,type,values\npol,Пол пациента при рождении,category,Мужской|Женский|Неизвестно\n"
)


def everything_written(table, pairs, folder, **settings):
    """The result, with the text of the table, the report and each kind of mapping file."""
    pairs = [api.Pair(*pair) for pair in pairs.items()]
    outputs = {"output": folder / "table.csv", "report": folder / "report.html"}
    result = api.harmonize(INPUTS / table, mappings=[pairs], **outputs, **settings)
    for name in ("mapping.yaml", "sssom.tsv", "bdi-kit.csv"):
        api.export_mapping(api.plan(INPUTS / table, pairs, **settings), folder / name)
    return result, "".join(file.read_text("utf-8") for file in folder.iterdir() if file.is_file())


@pytest.mark.parametrize(
    ("table", "pairs", "told"),
    [
        ("01_report_leak.csv", {"Histology": "primary_diagnosis"}, "the cell is in review"),
        ("17_inpatient_number_as_key.csv", {"住院号": KEY, "Sex": "gender"}, "(record number)"),
        ("17_names_as_key.csv", {"Patient ID": KEY, "Sex": "gender"}, "(name)"),
        ("17_personnummer_as_key.csv", {"Patient ID": KEY, "Sex": "gender"}, "(date)"),
        ("18_birth_dates_in_mapping.csv", {"出生日期": "days_to_birth"}, "need an index date"),
        (
            "18_free_text_variable.csv",
            {"Regimen or line of therapy": "regimen_or_line_of_therapy"},
            "(free text)",
        ),
        ("18_sample_id.csv", {"Sample ID": "sample.submitter_id"}, "(name)"),
    ],
)
def test_no_output_holds_the_identifier(installed, tmp_path, table, pairs, told):
    result, text = everything_written(f"files/{table}", pairs, tmp_path)
    assert any(told in finding.message for finding in result.findings if finding.severity == "review")
    assert result.written and not PRIVATE.search(text)


def test_dates_with_spanish_months_are_held_back(home, tmp_path):  # noqa: F811
    pairs, standard = {"surgery_date": "surgery_date", "sex": "sex"}, INPUTS / "formats/dates_dictionary.csv"
    suggested = [api.Pair(*pair, occurrence=1) for pair in pairs.items()]
    result = api.harmonize(INPUTS / "formats/dates_spanish.csv", mappings=[suggested], standard=standard)
    assert result.to_arrow().column_names == ["patient_id", "sex"]


def test_a_cell_that_a_person_settled_stays_in_the_mapping_file_alone(installed, tmp_path):
    table, mapping = INPUTS / "files/01_report_leak.csv", tmp_path / "mapping.yaml"
    cell = "Adenocarcinoma (per Dr Quenneville, pt Ngozi Okonkwo 40718263)"
    link = f"{{column: Histology, target: primary_diagnosis, cells: {{'{cell}': 'Adenocarcinoma, NOS'}}}}"
    mapping.write_text(f"format: 2\nstandard: GDC\nlinks: [{link}]")
    planned = api.plan(table, mapping)
    assert cell in planned.to_yaml()
    for name in ("sssom.tsv", "bdi-kit.csv"):
        assert "Histology" in api.export_mapping(planned, tmp_path / name)
        assert not PRIVATE.search((tmp_path / name).read_text())
    api.check([planned]).write_report(tmp_path / "report.html")
    assert not PRIVATE.search((tmp_path / "report.html").read_text())


def test_a_dictionary_waits_for_its_encoding_which_is_then_kept(home, table_file, tmp_path):  # noqa: F811
    (path := tmp_path / "own.csv").write_text(SEXES, "cp1251")
    table = table_file(("pol", ["Мужской"]))
    for given in ({"standard": path}, {"codebook": path}):
        with pytest.raises(DictionaryEncodingError, match="is a guess") as asked:
            api.plan(table, [], **given)
    asked.value.answer("cp1251")
    for encoding in ("cp1251", "utf-8"):
        path.write_text(SEXES, encoding)
        result = api.harmonize(table, mappings=[[api.Pair("pol", "pol")]], standard=path, codebook=path)
        assert set(result.to_arrow()["pol"].to_pylist()) == {"Мужской"}


def test_the_command_names_how_to_confirm_it(home, command, tmp_path):  # noqa: F811
    (path := tmp_path / "own.csv").write_text(SEXES, "cp1251")
    refused = command("standards", "check", path)
    assert refused.returncode == 1 and f"ssm-local standards check {path} --encoding " in refused.stderr
    assert command("standards", "check", path, "--encoding", "cp1251").returncode == 0
    assert api.check_dictionary(path).variables[0].values[0].value == "Мужской"


def test_a_guess_that_touches_only_descriptions_is_not_asked(home, tmp_path):  # noqa: F811
    (path := tmp_path / "own.csv").write_text(SEXES.replace("Мужской|Женский|Неизвестно", "M|F"), "cp1251")
    assert api.check_dictionary(path).guessed_encoding
