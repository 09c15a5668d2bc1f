import csv
import json
import os
import pty
import re
import subprocess
import sys

import pytest


def test_json_follows_the_contract(command, example, tmp_path):
    done = command(
        "match", example, "--json", "--top-k", 3, "--db", tmp_path / "runs.db", "--standard", "gdc"
    )
    result = json.loads(done.stdout)
    assert [column["source"] for column in result["columns"]] == example.read_text().split("\n")[0].split(",")
    sex = result["columns"][1]
    assert (sex["status"], sex["candidates"][0]["target"]) == ("matched", "demographic.sex_at_birth")
    assert 0.9 < sex["confidence"] <= 1
    assert len(sex["candidates"]) == 3
    assert result["versions"]["dictionary"] == "3.0.3 with changes to 4.0.3"
    assert "SYN-0" not in done.stdout


def test_the_table_shows_headers_as_text(command, table_file):
    table = table_file(("Weight [kg]", ["71", "80"]), ("[/uL]\x1b[2J", ["a"]), rows=60)
    done = command("match", table, "--llm", "off")
    assert re.search(r"Weight \[kg\] +weight +matched", done.stdout)
    assert r"[/uL]\x1b[2J" in done.stdout
    assert "2 columns against GDC 3.0.3" in done.stdout


def test_the_csv_confirms_only_what_is_matched(command, table_file, tmp_path):
    table = table_file(("Sex", ["F", "M"]), ("years_smoked", ["10", "30"]), ("=1+1", ["a"]))
    command("match", table, "--llm", "off", "-o", tmp_path / "mapping.csv")
    sex, doubtful, formula = csv.DictReader((tmp_path / "mapping.csv").read_text().splitlines())
    assert sex["target"] == "demographic.sex_at_birth"
    assert (doubtful["target"], doubtful["suggestion"]) == ("", "exposure.years_smoked")
    assert formula["source"] == "'=1+1"


def test_the_output_cannot_replace_the_input(command, table_file):
    table = table_file(("Sex", ["F", "M"]), ("Age", ["50"]))
    before = table.read_bytes()
    assert "is an input" in command("match", table, "--llm", "off", "-o", table).stderr
    assert table.read_bytes() == before


@pytest.mark.parametrize("content", [None, b"", bytes(range(256)) * 9, b"a,b\n1,2\n3,4,SECRET\n5,6\n"])
def test_a_bad_file_gets_one_line(command, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.csv").write_bytes(content)
    done = command("match", tmp_path / "bad.csv")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"Error: .*bad\.csv.*\n", done.stderr)
    assert "SECRET" not in done.stderr


def test_without_set_up_match_names_it(command, example, tmp_path):
    done = command("match", example, SSM_LOCAL_HOME=tmp_path)
    assert done.returncode == 1
    assert "ssm-local setup" in done.stderr


def test_on_a_terminal_match_offers_set_up(example, tmp_path):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    done = subprocess.run(
        [sys.executable, "-m", "ssm_local", "match", example, "--json"],
        env=os.environ | {"SSM_LOCAL_HOME": str(tmp_path)},
        stdin=terminal,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    )
    shown = os.read(keyboard, 10_000).decode()
    os.close(keyboard)
    os.close(terminal)
    assert "build them now?" in shown
    assert done.returncode == 1


@pytest.mark.parametrize(("llm", "loads_llama"), [("off", False), ("all", True)])
def test_matching_loads_only_what_it_needs(command, table_file, llm, loads_llama):
    done = command(
        "match", table_file(("Sex", ["F"]), ("Age", ["50"])), "--llm", llm, PYTHONPROFILEIMPORTTIME=1
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert ("llama_cpp" in imported) == loads_llama
    assert not imported & {"torch", "transformers", "huggingface_hub"}
