"""Every command, the TUI and the Python API on the canary table, with the real models.

What is meant to hold identifiers goes to `exports/`, and what must not goes to `reports/`.
"""

from pathlib import Path

import pandas

from ssm_local.install import parts
from tests.privacy.canaries import COLUMNS, MISTAKES, ROWS, SETTLED, write_csv

TABLE, OFF = "tables/cohort.csv", ("--llm", "off")
LEFT_THE_SCREEN = "\x1b[?1049l"
_WARD = {"pulse_rate": "zorp", "eye_colour": "quib", "shoe_size": "flen"}
# The real command, on one column: measuring a model in full takes minutes.
_BRIEFLY = """
from dataclasses import replace
from ssm_local.api import resources
from ssm_local.cli import main
from ssm_local.training import measure
gdc, examples = resources.load_standard(), resources.load_examples()[::10]
few = replace(gdc, variables=tuple(v for v in gdc.variables if v.node == "demographic"))
resources.load_standard, resources.load_examples, measure.COLUMNS = lambda: few, lambda: examples, 1
main()
"""


def use_everything(machine):
    write_csv(machine.work / TABLE, [COLUMNS, *ROWS])
    write_csv(machine.work / "gold/cohort.csv", [("source", "target"), ("Sex", "gender"), ("V1", "")])
    write_csv(machine.work / "mistakes.csv", [("source", "target"), *MISTAKES.items()])
    frame = pandas.read_csv(machine.work / TABLE, dtype=str)
    frame.to_excel(machine.work / "tables/other.xlsx", index=False)
    frame.to_parquet(machine.work / "tables/other.parquet")
    frame[["V1", "V2", "Sex"]].to_stata(machine.work / "tables/other.dta")
    for folder in ("exports", "reports"):
        (machine.work / folder).mkdir()
    for stage in (_harmonize, _review, _err, _train, _look_after):
        stage(machine)


def _harmonize(machine):
    run = machine.run
    run("match", TABLE, "--llm-k", "2", "--json", "-o", "reports/matches.csv")
    run("values", TABLE, *OFF, "--codebook", "tables/other.parquet")
    run("mapping", TABLE, *OFF, "-o", "reports/mapping.yaml")
    run("mapping", TABLE, *OFF, "-o", "reports/review.xlsx")
    outputs = "-o", "exports/table.xlsx", "--report", "reports/report.html"
    submission = "--gdc", "exports/gdc", "--project", "X", "--not-reported", "--case-key", "Patient ID"
    outputs += "--keep-sensitive", "Patient ID"
    run("harmonize", TABLE, "--mapping", "reports/mapping.yaml", *outputs, *submission, status=(0, 1, 3))
    _pass_on(machine)
    run("harmonize", TABLE, "--mapping", "mistakes.csv", "--report", "reports/mistakes.html", status=(3,))
    run("evaluate", ".", *OFF, "-o", "reports/evaluation")


def _pass_on(machine):
    """With pseudonyms, and nothing let through, even the data holds no identifier."""
    write_csv(machine.work / "settled.csv", [("source", "target"), *SETTLED.items()])
    given = TABLE, "--mapping", "settled.csv"
    for name in ("settled.yaml", "settled.sssom.tsv", "settled-bdi-kit.csv", "settled.xlsx"):
        machine.run("mapping", *given, "-o", f"reports/{name}")
    machine.run("harmonize", *given, "-o", "reports/no-key.csv", status=(3,))
    given += "--pseudonymize", "--db", "vault/runs.db"
    machine.run(
        "harmonize", *given, "-o", "reports/table.csv", "--report", "reports/settled.html", status=(3,)
    )
    in_review = ("Histology", "Ethnicity")  # They feed required variables.
    write_csv(
        machine.work / "settled.csv",
        [("source", "target"), *(p for p in SETTLED.items() if p[0] not in in_review)],
    )
    machine.run("harmonize", *given, "--gdc", "reports/gdc", "--project", "X", "--not-reported", status=(3,))


def _review(machine):
    with machine.terminal("match", TABLE, *OFF) as (process, until):
        until("Candidates")
        until("Saved", "n")
        until("A note on", "t")
        until(": note: ask", "ask Qzxjvson\r")
        until("Why:", "v")
        until("error", "e")
        until("Open a table", "H")
        until(LEFT_THE_SCREEN, "q")
        assert process.wait(60) == 0
    with machine.terminal(*OFF) as (process, until):
        until(" variables")
        until("Path", "o")
        until("Which file", "/")
        until("Qzxjval-000", f"{TABLE}\r")
        until("goes on where it was", "\r")
        until(LEFT_THE_SCREEN, "q")
        assert process.wait(60) == 0
    step = machine.run(TABLE, program=[Path(__file__).with_name("through_the_api.py")])
    number, note = step.stdout.split(" ", 1)
    assert note.startswith("Qzxjvson")
    machine.run("decisions", "export", number, "-o", "exports/mapping.yaml")
    for arguments in (["list"], ["history"], ["runs"], ["forget", "--column", "V1"]):
        machine.run("decisions", *arguments)


def _err(machine):
    write_csv(machine.work / "tables/ragged.csv", [COLUMNS, *ROWS, [*ROWS[0], *ROWS[1]]])
    write_csv(machine.work / "tables/headless.csv", ROWS)
    (machine.work / "tables/cut.xlsx").write_bytes((machine.work / "tables/other.xlsx").read_bytes()[:-500])
    (machine.work / "tables/table.yaml").write_bytes((machine.work / TABLE).read_bytes())
    for arguments in (
        ("match", "tables/ragged.csv", *OFF),
        ("match", "tables/headless.csv", *OFF),
        ("match", "tables/cut.xlsx", *OFF),
        ("match", TABLE, *OFF, "--db", "tables/ragged.csv"),
        ("values", TABLE, "--mapping", TABLE),
        ("values", TABLE, "--mapping", "tables/table.yaml"),
        ("standards", "add", "tables/table.yaml"),
    ):
        assert "has a bug" not in machine.run(*arguments, status=(1,)).stderr
    for column, told in (("Notes", "give different values"), ("V1", "breaks the dictionary")):
        pairs = [("source", "target"), ("Patient ID", "case.submitter_id"), (column, "diagnosis.icd_10_code")]
        mapping, report = write_csv(machine.work / "pairs.csv", pairs), f"reports/{column}.html"
        shared = "--keep-sensitive", column, "--keep-sensitive", "Patient ID"
        arguments = "--mapping", mapping, *shared, "--project", "X", "--report", report, "--json"
        machine.run("harmonize", TABLE, *arguments, status=(1,))
        assert told in (machine.work / report).read_text()


def _train(machine):
    run = machine.run
    write_csv(
        machine.work / "ward.csv", [("name", "description"), *((n, n.replace("_", " ")) for n in _WARD)]
    )
    lines = [f"## {name}\n" + "".join(f"{word} {n} | x\n" for n in range(22)) for name, word in _WARD.items()]
    (machine.work / "corpus.txt").write_text("".join(lines[1:]))
    run("standards", "add", "ward.csv")
    write_csv(machine.work / "gold/cohort.csv", [("source", "target"), ("Sex", "eye_colour")])
    methods = [f"--method={name}" for name in ("coma", "similarity-flooding", "distribution", "jaccard")]
    run("evaluate", ".", "--standard", "ward", *OFF, *methods)
    run("augment", "ward", "--import", "corpus.txt")
    run("augment", "ward")
    assert "held-back columns" in run("train", "ward").stdout


def _look_after(machine):
    run = machine.run
    run("standards", "check", TABLE)
    run("standards", "add", TABLE)
    run("standards", "update", "cohort")
    run("standards", "show", "cohort")
    run("standards", "list")
    run("standards")
    run("standards", "remove", "ward", "--yes")
    run("models", "add", parts.LANGUAGE_MODEL.folder / parts.GGUF, "--name", "mine", program=("-c", _BRIEFLY))
    run("models", "use", "mine")
    run("models", "remove", "mine")
    run("models")
    (machine.work / "athena").mkdir()
    (machine.work / "athena/CONCEPT.csv").write_text(
        "concept_id\tconcept_name\tdomain_id\tvocabulary_id\tconcept_code\tstandard_concept\tinvalid_reason\n"
        "901\tHypertension\tCondition\tTest\tH1\tS\t\n"
    )
    run("vocabulary", "add", "athena")
    run("vocabulary", "search", "high blood pressure")
    run("vocabulary", "remove")
    run("doctor", "--json")
    run("forget", "1", "--yes")
