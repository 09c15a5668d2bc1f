"""What a file leaves open is asked before anything that depends on it is written."""

import os
import sys

import pytest
from click.testing import CliRunner

from ssm_local import api
from ssm_local.api import opening
from ssm_local.cli import cli
from ssm_local.tables.questions import GuessedEncodingError, HiddenRowsError
from tests.tables.test_workbook_markup import encrypted, xlsx

PAIRS = [api.Pair("Patient ID", "case.submitter_id"), api.Pair("Sex", "gender")]
ROWS = [["Patient ID", "Sex"], ["P1", "M"], ["P2", "F"], ["P3", "F"]]


@pytest.fixture
def save(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ssm_local.tables.read.workbooks.passwords._typed", {})
    (tmp_path / "pairs.csv").write_text("source,target\nPatient ID,case.submitter_id\nSex,gender\n")

    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def harmonize(monkeypatch):
    """Runs the command, on a terminal if there is something to type."""

    def run(*arguments, typed=None):
        monkeypatch.setattr("ssm_local.cli.console.is_interactive", lambda: typed is not None)
        words = [
            "harmonize",
            *map(str, arguments),
            "--mapping",
            "pairs.csv",
            "-o",
            "out.csv",
            "--db",
            "runs.db",
        ]
        return CliRunner().invoke(cli, words, typed, catch_exceptions=False)

    return run


def keyed(*keys):
    return "Patient ID,Sex\n" + "".join(f"{key},F\n" for key in keys)


def keys_written(folder):
    return [line.split(",")[0] for line in (folder / "out.csv").read_text("utf-8").splitlines()[1:]]


def hide_second(book, sheet):
    sheet.set_row(2, options={"hidden": True})


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "ОНК"), ("gbk", "甲"), ("euc-kr", "환자")])
def test_keys_wait_for_a_guessed_encoding(encoding, word, save, harmonize, tmp_path):
    path = save(keyed(*(keys := [f"{word}-{n:03}" for n in range(12)])).encode(encoding))
    stopped = harmonize(path)
    assert stopped.exit_code == 1 and not (tmp_path / "out.csv").exists()
    assert "is a guess" in stopped.output and "--encoding" in stopped.output
    assert harmonize(path, typed=f"{encoding}\n").exit_code == 0
    assert keys_written(tmp_path) == keys


def test_a_guess_stops_only_what_it_could_garble(save, tmp_path):
    path = save("Patient ID,Sex,Größe\nP1,F,groß\nP2,M,groß\n".encode("cp1252"))
    assert api.harmonize(path, mappings=[PAIRS], db="runs.db").to_arrow().num_rows == 2
    with pytest.raises(GuessedEncodingError):
        api.export_mapping(api.plan(path, PAIRS, db="runs.db"), "mapping.yaml")


def test_a_named_encoding_holds_for_the_files_that_are_not_unicode(save, harmonize, tmp_path):
    old, new = save(keyed("Ö-1", "Ö-2").encode("cp1252"), "old.csv"), save(keyed("Ä-1", "Ä-2"), "new.csv")
    harmonize(old, new, "--encoding", "cp1252")
    assert all(key in (tmp_path / "out.csv").read_text("utf-8") for key in ("Ö-1", "Ä-1"))
    table = save("Patient ID,Âge\nP1,50\n".encode("cp1252"))
    pairs = save("source,target\nÂge,age_at_index\n".encode("cp1252"), "pairs.csv")
    assert api.plan(table, pairs, options=api.ReadOptions(encoding="cp1252"), db="runs.db").mapping.links


def test_hidden_rows_are_not_written_unasked(save, harmonize, tmp_path):
    path = save(xlsx(ROWS, hide_second), "table.xlsx")
    with pytest.raises(HiddenRowsError):
        api.harmonize(path, mappings=[PAIRS], db="runs.db").to_arrow()
    stopped = harmonize(path)
    assert "--hidden-rows omit" in stopped.output and not (tmp_path / "out.csv").exists()
    harmonize(path, typed="omit\n")
    assert keys_written(tmp_path) == ["P1", "P3"]
    harmonize(path, "--hidden-rows", "keep")
    assert keys_written(tmp_path) == ["P1", "P2", "P3"]


def test_a_run_keeps_its_answers_but_not_its_password(save, tmp_path):
    path = save(encrypted(xlsx(ROWS, hide_second), "CANARY"), "table.xlsx")
    unlocking = api.ReadOptions(password="CANARY")
    with pytest.raises(HiddenRowsError):
        opening.open_review(path, unlocking, db="runs.db")
    first = opening.open_review(path, api.ReadOptions(hidden_rows="omit", password="CANARY"), db="runs.db")
    again = opening.open_review(path, unlocking, db="runs.db")
    assert (again.id, len(again.run.table.held_rows)) == (first.id, 2)
    plan = api.reviewed_plan(first.id, options=unlocking, db="runs.db")
    assert b"CANARY" not in plan.to_yaml().encode() + (tmp_path / "runs.db").read_bytes()


def test_a_password_is_asked_for_on_a_terminal(save, harmonize, tmp_path):
    path = save(encrypted(xlsx(ROWS), "CANARY"), "table.xlsx")
    assert "protected by a password. Run this on a terminal" in harmonize(path).output
    done = harmonize(path, typed="other\nCANARY\n")
    assert "password is wrong" in done.output and "CANARY" not in done.output
    assert keys_written(tmp_path) == ["P1", "P2", "P3"]


@pytest.mark.parametrize(
    "content",
    [
        keyed("1.23457E+15", "1.23457E+15", "1.23458E+15"),
        keyed("1234567890123450", "1234567890123450", "1234567890123460"),
        xlsx([ROWS[0], [1234567890123450, "F"], [1234567890123450, "F"]]),
    ],
    ids=["exponents", "zeros", "workbook"],
)
def test_keys_that_a_spreadsheet_rounded_are_an_error(content, save, harmonize, tmp_path):
    done = harmonize(save(content))
    assert "has rounded these keys" in done.output and not (tmp_path / "out.csv").exists()


def test_each_pooled_table_has_its_own_codebook(save, harmonize, tmp_path):
    tables = [save(f"Patient ID,Sex\n{name}1,1\n{name}2,2\n", f"{name}.csv") for name in "AB"]
    head = "Variable,Label,Type,Values\nPatient ID,Patient,text,\nSex,Sex,category,"
    first, second = save(f"{head}1=Male; 2=Female\n", "a.txt"), save(f"{head}1=Female; 2=Male\n", "b.txt")
    harmonize(*tables, "--codebook", first, "--codebook", second)
    sexes = [line.split(",")[-1] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert sexes == ["male", "female", "female", "male"]
    assert "one codebook for each" in harmonize(*tables, *["--codebook", first] * 3).output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("match table.csv --codebook a --codebook b", "--codebook takes one value"),
        ("harmonize table.csv -o a.csv --output=b.csv", "--output takes one value"),
        ("standards add table.csv --sheet 1 --sheet 2", "--sheet takes one value"),
        ("--llm off --llm all", "--llm takes one value"),
        ("match table.csv -o matches.xlsx", "end its name in .csv, .tsv"),
        ("harmonize table.csv --report report.pdf", "end its name in .html"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(line, cause, save):
    done = CliRunner().invoke(cli, line.split())
    assert done.exit_code and cause in done.output


def test_any_header_is_printed_and_matches_go_to_a_real_tsv(save, command, tmp_path):
    path = save("Patient ID,性别\nP1,男\nP2,女\n")
    done = command("match", path, "--llm", "off", "-o", "m.tsv", "--db", "runs.db", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and "性别" in done.stdout
    assert (tmp_path / "m.tsv").read_text("utf-8").startswith("source\ttarget\t")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a file's name is always Unicode")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".sav"])
def test_a_name_need_not_be_utf8(suffix, save, tmp_path):
    from tests.tables.test_formats import save as save_as

    plain = save(keyed("P1", "P2")) if suffix == ".csv" else save_as(tmp_path, suffix)
    path = plain.rename(os.fsdecode(b"caf\xe9") + suffix)
    review = opening.open_review(path, db="runs.db")
    assert api.list_runs(db="runs.db")[0].path == path.resolve()
    api.harmonize(run=review.id, output="out.csv", report="report.html", llm="off", db="runs.db")
    api.export_mapping(review.plan(), "mapping.tsv")
