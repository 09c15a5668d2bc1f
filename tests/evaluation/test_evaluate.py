import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from ssm_local.api import evaluate
from ssm_local.core.errors import SsmError
from ssm_local.evaluation.gold import Judged
from ssm_local.evaluation.metrics import bands, estimate, metrics

TABLE = "Sex,Weight (kg),Smoker,Plate,Remarks\nF,61.5,Never smoker,A1,x\nM,80.2,Current smoker,B2,y\n"
GOLD = "source,target\nSex,demographic.gender\nSex,sex_at_birth\nWeight (kg),weight\nPlate,\n"


@pytest.fixture
def site(installed, tmp_path):
    def write(name="ward", gold=GOLD, table=TABLE):
        for folder, text in (("tables", table), ("gold", gold)):
            (tmp_path / "site" / folder).mkdir(parents=True, exist_ok=True)
            (tmp_path / "site" / folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return tmp_path / "site"

    return write


def test_metrics_follow_their_definitions():
    outcomes = [
        Judged("a", True, 1, True, 0.99),
        Judged("b", True, 4, True, 0.99),
        Judged("c", True, 1, False, 0.6),
        Judged("d", True, None, False, 0.1),
        Judged("e", False, None, True, 0.99),
        Judged("f", False, None, False, 0.2),
    ]
    found = {name: estimate.value for name, estimate in metrics(outcomes).items()}
    recalls = {"R@3": 0.5, "R@5": 0.75, "R@10": 0.75, "R@20": 0.75, "R@50": 0.75}
    statuses = {"precision": 1 / 3, "coverage": 0.25, "false_accepts": 0.5}
    assert found == pytest.approx({"P@1": 0.5, "MRR": 2.25 / 4, **recalls, **statuses})
    assert [(band.start, band.right.columns) for band in bands(outcomes)] == [(0, 2), (0.5, 1), (0.98, 3)]


def test_the_interval_is_that_of_a_proportion():
    found = estimate([1] * 320 + [0] * 80)
    assert (found.low, found.high) == pytest.approx((0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02), abs=0.005)


def test_the_command_scores_plots_and_stores_nothing(site, command, installed, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in installed.iterdir()}
    done = command("evaluate", site(), "--llm", "off", "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert "ward" in done.stdout and "R@50" in done.stdout
    pooled = json.loads((tmp_path / "out" / "evaluation.json").read_text())["methods"]["ssm-local"]["pooled"]
    assert pooled["P@1"] == {"value": 1, "low": 1, "high": 1, "columns": 2}
    assert pooled["false_accepts"]["columns"] == 1
    for plot in ("recall.svg", "confidence.svg"):
        assert "ssm-local" in "".join(ElementTree.parse(tmp_path / "out" / plot).getroot().itertext())
    assert {path: path.stat().st_mtime_ns for path in installed.iterdir()} == before


def test_gold_that_names_nothing_counts_as_wrong_and_is_noted(site):
    found = evaluate(site(gold="Source;Target\nSex;gendre\nHeight;height\nWeight (kg);weight\n"), llm="off")
    assert found.methods["ssm-local"].pooled["P@1"].value == pytest.approx(1 / 3)
    assert "'gendre'" in found.notes[0] and "'Height'" in found.notes[1]


def test_tables_are_chosen_by_name(site):
    site("ward_a"), site("ward_b")
    found = evaluate(site("lab"), llm="off", only="ward", skip="ward_b")
    assert list(found.methods["ssm-local"].tables) == ["ward_a"]


def test_what_cannot_be_scored_is_named(site, tmp_path):
    with pytest.raises(SsmError, match=r"gold/NAME\.csv"):
        evaluate(tmp_path)
    with pytest.raises(SsmError, match="no method 'magic'"):
        evaluate(site(), methods=["magic"])
    with pytest.raises(SsmError, match="gives a column a variable"):
        evaluate(site(), only="other")
    (site() / "tables" / "ward.csv").unlink()
    with pytest.raises(SsmError, match="one table named ward"):
        evaluate(tmp_path / "site")


def test_it_agrees_with_the_benchmark_s_scorer(installed, bench):
    arguments = ["columns", "--only", "cptac", "--command", f"{sys.executable} -m ssm_local"]
    done = subprocess.run(
        [sys.executable, bench / "score.py", *arguments, "--", "--llm", "off"],
        env=os.environ,
        capture_output=True,
        text=True,
        check=True,
    )
    theirs = json.loads(done.stdout.splitlines()[-1])
    ours = evaluate(bench, llm="off", only="cptac").methods["ssm-local"]
    assert ours.mrr_per_table == pytest.approx(theirs["MRR_per_table"], abs=6e-4)
    for name, found in ours.pooled.items():
        assert found.value == pytest.approx(theirs.get(name, theirs.get(f"accept_{name}")), abs=6e-4), name
