"""An installation on Windows, which may lack llama.cpp and can remove no file that is in use."""

import importlib
import shutil
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ssm_local.api import resources
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import silent
from ssm_local.install import parts, setup
from ssm_local.runtime import encoder
from ssm_local.runtime.language_model import has_llama
from ssm_local.store import own_standards
from ssm_local.tables.table import ReadOptions
from ssm_local.upkeep import doctor


@pytest.fixture
def no_llama(monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    monkeypatch.delitem(sys.modules, "ssm_local.runtime.llama", raising=False)


@pytest.mark.skipif(not has_llama(), reason="llama.cpp is not installed")
def test_llama_cpp_is_pinned_to_what_is_tested_and_is_an_extra_on_windows():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (*project["dependencies"], *project["optional-dependencies"]["llm"])
    needed, extra = (found for found in map(Requirement, lines) if found.name == "llama-cpp-python")
    assert needed.specifier == extra.specifier == f"=={version('llama-cpp-python')}"
    assert [needed.marker.evaluate({"sys_platform": name}) for name in ("linux", "win32")] == [True, False]


def test_with_no_llama_cpp_what_needs_it_says_so(no_llama):
    with pytest.raises(SsmError, match=r"needs llama\.cpp.*installation\.md"):
        importlib.import_module("ssm_local.runtime.llama")


def test_with_no_llama_cpp_the_self_test_passes_and_says_what_is_missing(installed, no_llama):
    assert "No language model can run here" in doctor._self_test(is_safe=True)


def test_an_encoder_in_use_can_be_removed(installed, tmp_path, monkeypatch):
    expected = resources.load_encoder().embed(["tumour size"])
    monkeypatch.setattr(encoder, "WINDOWS", True)
    loaded = encoder.OnnxEncoder(folder := shutil.copytree(parts.ENCODER.folder, tmp_path / "encoder"))
    (folder / encoder.WEIGHTS).write_bytes(b"")
    shutil.rmtree(folder)
    assert (loaded.embed(["tumour size"]) == expected).all()


def test_set_up_goes_on_when_an_older_part_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path))
    (older := parts.runtime_folder() / "tiny-older").mkdir(parents=True)
    monkeypatch.setitem(setup.BUILDERS, part := parts.Part("tiny", 1, ()), lambda *_: None)

    def remove(folder):
        if folder == older:
            raise SsmError("It is in use.")

    monkeypatch.setattr(setup, "remove_folder", remove)
    setup.set_up([part], silent)
    assert part.is_intact()


def test_a_standard_gets_no_name_that_windows_cannot_give_a_folder(gdc, tmp_path, monkeypatch):
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path))
    for name in ("NUL", "com1.v2", "gdc."):
        with pytest.raises(SsmError, match="Windows cannot"):
            own_standards._checked(name, set())
    assert own_standards.keep(gdc, tmp_path / "(Aux).csv", ReadOptions()).name == "standard-aux"
