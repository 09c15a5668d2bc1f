import hashlib
import json
from base64 import urlsafe_b64encode

import pytest
from click.testing import CliRunner

from ssm_local.api import match
from ssm_local.api.standards import add_standard
from ssm_local.cli import cli
from ssm_local.install import packages, parts, sources
from ssm_local.upkeep import doctor as diagnosing


@pytest.fixture
def site(machine_home, tmp_path, monkeypatch):
    """A small installation, with no models yet: the program, a library that it needs, and its test tools."""
    for shared in ("runtime", "downloads"):
        (machine_home / shared).unlink()
    site = tmp_path / "site"
    needs = "Requires-Dist: small_library>=1\nRequires-Dist: tool; extra == 'dev'\n"
    files = {
        "ssm_local": ["__init__.py", "models/calibration.json"],
        "small_library": ["a.so"],
        "tool": ["b.py"],
    }
    digest = urlsafe_b64encode(hashlib.sha256(b"original").digest()).decode().rstrip("=")
    for name, own in files.items():
        (about := site / f"{name}-1.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n{needs * (name == 'ssm_local')}")
        (about / "RECORD").write_text("".join(f"{name}/{file},sha256={digest},8\n" for file in own))
        for file in own:
            (site / name / file).parent.mkdir(parents=True, exist_ok=True)
            (site / name / file).write_bytes(b"original")
    found = packages.distributions
    monkeypatch.setattr(packages, "distributions", lambda name: found(name=name, path=[str(site)]))
    monkeypatch.setattr(diagnosing, "_PROGRAM", site / "ssm_local")
    return site


def check(name, **options):
    return next(found for found in diagnosing.doctor(**options).checks if found.name == name)


def test_a_sound_installation_passes_and_every_stored_file_is_listed(used):
    found = json.loads(next(step for step in used.steps if step.arguments[0] == "doctor").stdout)
    passed = {check["name"] for check in found["checks"] if check["outcome"] == "passed"}
    assert found["sound"] and passed >= {"libraries", "models", "additions", "database", "self-test"}
    assert found["runs"] and not [item for item in found["stored"] if item["holds"].startswith("Unknown")]
    listed = [item["path"] for item in found["stored"]]
    files = [file for file in used.data.rglob("*") if file.is_file()]
    assert [file for file in files if not any(map(file.is_relative_to, listed))] == []


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [
        ("ssm_local/__init__.py", b"changed!", "program"),
        ("ssm_local/models/calibration.json", None, "program"),
        ("ssm_local/added.py", b"", "program"),
        ("small_library/a.so", b"changed!", "libraries"),
    ],
)
def test_a_changed_missing_or_added_file_is_named(site, file, content, name):
    (site / "tool" / "b.py").unlink()
    assert check(name).outcome == "passed"
    (site / file).unlink() if content is None else (site / file).write_bytes(content)
    assert check(name).outcome == "failed" and file in check(name).detail


def test_a_damaged_model_or_download_is_named_and_not_loaded(site):
    for part in parts.REQUIRED:
        part.folder.mkdir(parents=True)
        (part.folder / "weights").write_bytes(b"original")
        parts.seal(part.folder)
    (parts.ENCODER.folder / "weights").write_bytes(b"changed!")
    (folder := sources.source(sources.ENCODER_BASE).folder).mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    result = CliRunner().invoke(cli, ["doctor", "--json"])
    outcomes = {found["name"]: found["outcome"] for found in json.loads(result.stdout)["checks"]}
    assert [outcomes[name] for name in ("models", "downloads", "self-test")] == [
        "failed",
        "failed",
        "skipped",
    ]
    assert (
        result.exit_code == 1
        and parts.ENCODER.folder.name in result.stderr
        and "config.json" in result.stderr
    )


def test_with_nothing_set_up_it_names_the_command_and_stores_nothing(site, machine_home):
    (machine_home / "table.csv").touch()
    result = CliRunner().invoke(cli, ["doctor"])
    assert (result.exit_code, "ssm-local setup" in result.stderr) == (1, True)
    assert "Unknown to ssm-local" in result.stdout
    assert [file.name for file in machine_home.iterdir()] == ["table.csv"]


def test_a_database_that_others_may_read_or_that_is_damaged_fails(machine_home, example, tmp_path, request):
    match(example, llm="off", db=(db := tmp_path / "runs.db"))
    request.getfixturevalue("site")
    assert check("database", db=db).outcome == "passed"
    db.chmod(0o644)
    assert "chmod 600" in check("database", db=db).detail
    db.write_bytes(db.read_bytes()[:5000])
    assert "damaged" in check("database", db=db).detail


def test_a_standard_that_was_changed_fails(machine_home, example, request):
    stored = add_standard(example.with_name("dictionary.csv"), "trial").folder / "standard.json"
    request.getfixturevalue("site")
    assert check("additions").outcome == "passed"
    stored.write_text(stored.read_text().replace("Female", "Fenale"))
    assert "standards update trial" in check("additions").detail


def test_the_self_test_notices_a_model_that_answers_wrongly(installed, monkeypatch):
    class Contrary:
        def score_continuations(self, prompt, replies):
            return [-50.0 * ("vital" in reply) for reply in replies]

    monkeypatch.setattr("ssm_local.api.language_models._load", lambda *_: Contrary())
    for name in ("_program", "_libraries", "_models", "_downloads"):
        monkeypatch.setattr(diagnosing, name, str)
    assert check("self-test").detail == "The language model got the sample table wrong."
