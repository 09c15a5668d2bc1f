import csv
import json

import pytest
from click.testing import CliRunner

from ssm_local.api.values import map_values
from ssm_local.cli import cli
from ssm_local.mapping.mapping import Pair

TABLE = "Sex,Site,Age,Stroma %,Side\nF,head,60,10;30,[Not Applicable]\nM,tail,40,20,[bold]\nF,head,50,5,L\n"
PAIRS = "source,target\nSex,gender\nSite,tissue_or_organ_of_origin\nSite,primary_site\nAge,age_at_diagnosis\n"
MORE_PAIRS = "Stroma %,percent_stromal_cells\nSide,laterality\n"


@pytest.fixture
def run(installed, tmp_path):
    (tmp_path / "cohort.csv").write_text(TABLE)
    (tmp_path / "pairs.csv").write_text(PAIRS + MORE_PAIRS)

    def invoke(*options):
        files = [
            f"{tmp_path}/cohort.csv",
            "--mapping",
            f"{tmp_path}/pairs.csv",
            "--db",
            f"{tmp_path}/runs.db",
        ]
        return CliRunner().invoke(cli, ["values", *files, *options])

    return invoke


def answers(result):
    found = json.loads(result.stdout)["values"]
    return {(v["target"].rpartition(".")[2], v["raw"]): (v["value"], v["status"]) for v in found}


def test_json_gives_each_cell_a_value_and_a_status(run):
    found = answers(run("--json"))
    assert found["gender", "F"] == ("female", "matched")
    assert found["age_at_diagnosis", "60"] == (21915, "matched")
    assert found["tissue_or_organ_of_origin", "head"] == ("Head of pancreas", "review")
    assert found["percent_stromal_cells", "10;30"] == (None, "review")
    assert found["laterality", "[Not Applicable]"] == (None, "no_match")


def test_options_settle_what_was_in_review(run):
    found = answers(run("--json", "--site", "pancreas", "--several", "mean"))
    assert found["tissue_or_organ_of_origin", "head"] == ("Head of pancreas", "matched")
    assert found["primary_site", "tail"] == ("Pancreas", "matched")
    assert found["percent_stromal_cells", "10;30"] == (20, "matched")


def test_the_table_shows_cells_as_text_and_the_next_step(run):
    shown = run().stdout
    assert "[bold]" in shown
    assert "(years)" in shown
    assert "--site Pancreas" in shown


def test_an_unknown_site_is_a_one_line_error(run):
    result = run("--site", "Atlantis")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: 'Atlantis' is not one primary site")


def test_the_benchmark_figures_hold(installed, bench):
    with (bench / "values.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    found = {}
    for table in {case["table"] for case in cases}:
        pairs = dict.fromkeys(
            Pair(case["source"], case["target"]) for case in cases if case["table"] == table
        )
        for column in map_values(next(bench.glob(f"tables/{table}.*")), list(pairs)).columns:
            source = column.link.column.header.strip()
            found |= {(table, source, column.variable.name, cell.raw): cell for cell in column.cells}
    cells = [found[c["table"], c["source"].strip(), c["target"], c["raw"].strip()] for c in cases]
    right = [
        str(*cell.values).lower() == case["expected"].lower() for cell, case in zip(cells, cases, strict=True)
    ]
    matched = [is_right for is_right, cell in zip(right, cells, strict=True) if cell.status == "matched"]
    assert sum(right) >= 0.95 * len(cases)
    assert sum(matched) >= max(0.99 * len(matched), 0.8 * len(cases))
