"""What users on Windows need of matching and of the exports."""

import shutil
import sys

import pytest

from ssm_local import api
from ssm_local.api import language_models
from ssm_local.install import parts
from ssm_local.mapping.mapping import Pair
from ssm_local.matching import index

MARK = "\ufeff".encode()


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr("ssm_local.core.text.WINDOWS", True)


def test_with_no_llama_cpp_close_calls_go_without_it(installed, example, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    monkeypatch.setattr("ssm_local.matching.select.CLOSE_MARGIN", float("inf"))
    monkeypatch.setattr(language_models, "load_selector", lambda **_: pytest.fail("loaded"))
    auto, off = (api.match(example, llm=llm, db=tmp_path / "runs.db") for llm in ("auto", "off"))
    assert auto.columns == off.columns


def test_an_index_in_use_can_be_removed(installed, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "WINDOWS", True)
    loaded = index.Index.load(folder := shutil.copytree(parts.INDEX.folder, tmp_path / "index"))
    for file in folder.iterdir():
        file.write_bytes(bytes(file.stat().st_size))
    shutil.rmtree(folder)
    assert loaded.vectors.any()


@pytest.mark.usefixtures("as_on_windows")
@pytest.mark.parametrize(
    ("key", "name", "is_marked"), [("É-1", "o.csv", True), ("E-1", "o.csv", False), ("É-1", "o.tsv", False)]
)
def test_excel_is_told_when_a_csv_needs_utf_8(installed, table_file, tmp_path, key, name, is_marked):
    table = table_file(("id", [key, "E-2"]), ("sex", ["F", "M"]), rows=2)
    pairs = [Pair("id", "case.submitter_id"), Pair("sex", "demographic.gender")]
    api.harmonize(table, mappings=[pairs], output=tmp_path / name, llm="off", db=tmp_path / "runs.db")
    written = (tmp_path / name).read_bytes()
    assert key.encode() in written and written.startswith(MARK) == is_marked


def test_matches_with_a_mark_are_read_back(installed, as_on_windows, table_file, tmp_path):
    table, db = table_file(("Gender", ["F", "M"]), ("Größe", ["1", "2"])), tmp_path / "runs.db"
    api.match(table, llm="off", db=db).to_csv(matches := tmp_path / "matches.csv")
    assert matches.read_bytes().startswith(MARK)
    api.harmonize(table, mappings=[matches], output=tmp_path / "out.csv", llm="off", db=db)
    assert "female" in (tmp_path / "out.csv").read_text("utf-8")
