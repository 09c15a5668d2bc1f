import random
import shutil
import zipfile

import openpyxl
import pandas
import pytest
from click.testing import CliRunner

from ssm_local import Choices, SsmError, decide, export_mapping, harmonize, map_values, plan
from ssm_local.api.exports import WORKBOOK
from ssm_local.cli import cli
from ssm_local.clinician.reading import read_answered
from ssm_local.clinician.record import RIGHT
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import ColumnDecision, NoteDecision
from ssm_local.decisions.from_mapping import decisions_in_mapping
from ssm_local.mapping.mapping_file import read_mapping
from ssm_local.tables.table import ColumnKey, ReadOptions
from tests.clinician import libreoffice
from tests.review.fakes import CLINICAL, COHORT, PATHOLOGIC, SITE, VITAL, column

TABLE = {header: cells for header, cells in COHORT.items() if header != "Sex"} | {
    "Status": ["Alive", "Alive", "Lost"]
}
TYPED = ("Your answer", "Comment")
FIRST = 5  # The row of the first question.


class Book:
    """A workbook in a clinician's hands."""

    def __init__(self, path):
        self.path, self.book = path, openpyxl.load_workbook(path)
        self.sheet = self.book["Review"]
        headings = [cell.value for cell in self.sheet[FIRST - 1]]
        self.rows = [dict(zip(headings, row, strict=True)) for row in self.sheet.iter_rows(min_row=FIRST)]

    def row(self, header, question="", cell=None):
        return next(
            row
            for row in self.rows
            if (row["Column"].value, row["Cell"].value) == (header, cell)
            and question in row["Question"].value
        )

    def offered(self, row):
        lists, number = self.book["Lists"], row["No."].value
        start, length = lists.cell(number, 2).value, lists.cell(number, 3).value
        return [cell.value for cell in lists["A"][start : start + length]]

    def put(self, text, *about, under="Your answer"):
        self.row(*about)[under].value = text
        self.book.save(self.path)

    def shuffle(self):
        values = [[cell.value for cell in row.values()] for row in self.rows]
        random.Random(1).shuffle(values)
        for row, new in zip(self.rows, values, strict=True):
            for cell, value in zip(row.values(), new, strict=True):
                cell.value = value
        self.book.save(self.path)


@pytest.fixture
def send(fakes, write, db, tmp_path):
    def sent(columns=TABLE, change=lambda planned: planned, **arguments):
        table = write(columns)
        planned = change(plan(table, llm="off", db=db, **arguments))
        export_mapping(planned, tmp_path / "review.xlsx")
        return table, planned, Book(tmp_path / "review.xlsx")

    return sent


def credited(planned):
    return {
        (each.topic, *map(str, each.columns))
        for each in decisions_in_mapping(planned.mapping, planned.standard)
    }


def answer(book):
    stage = next(label for label in book.offered(book.row("Stage")) if PATHOLOGIC in label)
    book.put(stage, "Stage")
    book.put(RIGHT, "Status")
    book.put("Unknown", "Status", "", "Lost")
    book.put("lb", "Weight", "unit")
    book.put(RIGHT, "Diagnosed", "From which date")
    book.put("Leave this column out", "Age (years)")
    book.put("I am not sure", "Scanner")
    book.put("Ask the lab", "Scanner", under="Comment")


def check_answers(table, path, db):
    found = harmonize(table, mappings=path, db=db).to_arrow().to_pydict()
    assert found["ajcc_pathologic_stage"][:2] == ["Stage I", "Stage II"]
    assert found["vital_status"][:3] == ["Alive", "Alive", "Unknown"]
    assert (round(found["weight"][0], 1), found["days_to_last_follow_up"][0]) == (49.9, 731)
    assert not {"age_at_diagnosis", "ajcc_clinical_stage"} & found.keys()
    back = plan(table, path, db=db)
    assert back.comments == (("Scanner", "Ask the lab"),)
    assert credited(back) == {
        *(("column", header) for header in ("Stage", "Status", "Age (years)")),
        ("cell", "Status"),
        ("unit", "Weight"),
        ("index date", "Diagnosed"),
    }


def test_doubtful_items_come_first_in_plain_words(send):
    *_, book = send()
    statuses = [row["Status"].value for row in book.rows]
    assert statuses[0] == "Please answer" and statuses == sorted(statuses, key="Please answer".__ne__)
    row = book.row("Stage")
    assert sorted(row["Examples"].value.split("; ")) == TABLE["Stage"]
    assert CLINICAL in row["Proposal"].value and "cancer" in row["What the proposal means"].value
    assert book.offered(row)[:3] == [RIGHT, "Leave this column out", "I am not sure"]


def test_unedited_it_is_the_same_mapping(send, db):
    table, planned, book = send()
    book.shuffle()
    back = plan(table, book.path, db=db)
    assert back.to_yaml() == planned.to_yaml() and credited(back) == set()
    before, after = (harmonize(table, mappings=each, db=db) for each in (planned, book.path))
    assert (after.to_arrow(), after.findings) == (before.to_arrow(), before.findings)
    assert not after.is_complete


def test_only_the_answers_are_credited_however_the_rows_are_sorted(send, db):
    table, _, book = send()
    answer(book)
    book.shuffle()
    check_answers(table, book.path, db)


@pytest.mark.skipif(not libreoffice.is_installed(), reason="LibreOffice and its Python are not installed")
def test_it_survives_a_sort_and_a_save_in_libreoffice(send, db, tmp_path):
    table, planned, book = send()
    unedited = shutil.copy(book.path, tmp_path / "unedited.xlsx")
    answer(book)
    typed = {row["No."].value: {name: row[name].value or "" for name in TYPED} for row in book.rows}
    seen = libreoffice.work_on(unedited, typed, tmp_path)
    assert plan(table, tmp_path / "sorted.xlsx", db=db).to_yaml() == planned.to_yaml()
    for ending in ("xlsx", "xls", "ods"):
        check_answers(table, tmp_path / f"answered.{ending}", db)
    assert [number for number, _ in seen] != sorted(typed)
    assert dict(seen) == {row["No."].value: book.offered(row) for row in book.rows}


def test_a_confirmed_column_keeps_its_doubtful_cells_and_brings_its_followers(send, db, monkeypatch):
    monkeypatch.setattr("tests.review.fakes.ANSWERS", {"site": (0.5, SITE)})
    table, _, book = send({"Site": ["Lung, NOS", "Chest"]})
    book.put(RIGHT, "Site")
    own, follower = plan(table, book.path, db=db).mapping.links
    assert [(x.status, x.decided_by) for x in (own, follower)] == [
        ("matched", "person"),
        ("matched", "model"),
    ]
    assert {cell.raw: cell.status for cell in own.values.cells} == {"Lung, NOS": "matched", "Chest": "review"}


def test_a_review_takes_the_answers_and_keeps_its_newer_decisions(opened, tmp_path):
    review = opened(TABLE)
    review.decide([column("Scanner", VITAL)])
    review.export(WORKBOOK, path := tmp_path / "review.xlsx")
    review.decide([column("Scanner", None)])
    assert review.decisions_in(path) == []
    answer(Book(path))
    found = review.decisions_in(path)
    assert NoteDecision(ColumnKey("Scanner"), "In review.xlsx: Ask the lab") in found
    assert {each.column.header for each in found if isinstance(each, ColumnDecision)} == {
        "Stage",
        "Status",
        "Age (years)",
    }
    review.decide(found)
    assert review.check().to_arrow()["vital_status"].to_pylist()[2] == "Unknown"


def test_the_commands_write_and_read_it(fakes, write, db, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(cli, [*map(str, arguments), "--llm", "off", "--db", str(db)])

    table, path = write(TABLE), tmp_path / "review.xlsx"
    assert run("mapping", table, "-o", path).exit_code == 0
    answer(Book(path))
    assert "Comment on Scanner: Ask the lab" in run("mapping", table, "--mapping", path).output
    assert "never replaced" in run("mapping", table, "--mapping", path, "-o", path).output
    assert "holds answers" in run("mapping", table, "-o", path).output
    assert "with --mapping" in run("harmonize", table, path, "-o", tmp_path / "out.csv").output
    run("harmonize", table, "--mapping", path, "-o", tmp_path / "out.csv")
    assert "ajcc_pathologic_stage" in (tmp_path / "out.csv").read_text()


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


PRIVATE = TABLE | {
    "Status": ["Alive", "Alive", "Dead", "Qzxjval rang", "Lost"],
    "Weight": ["70", "71", "82", "40718263"],
    "Surname": ["White", "Qzxjvson", "Qzxjvberg"],
    "Code": ["Long", "Qzxjva", "Qzxjvb"],
}


def settle_private(planned):
    cells = {"Status": {"Qzxjval rang": "Dead"}, "Weight": {"40718263": None}}
    return decide(planned, columns={"Status": VITAL, "Surname": "race"}, cells=cells, units={"Weight": "kg"})


def test_it_holds_no_private_cell_and_still_gives_the_same_table(send, db, tmp_path):
    table, planned, book = send(PRIVATE, settle_private, choices=Choices(keep_sensitive=("Surname",)))
    text = everything_in(book.path)
    assert [word for word in ("Qzxjv", "CANARY", "40718263", "2019-03", ">Long") if word in text] == []
    assert {book.row(header)["Examples"].value for header in ("Surname", "Code")} == {"(not shown)"}
    before, after = (harmonize(table, mappings=each, db=db).to_arrow() for each in (planned, book.path))
    assert after == before and after["vital_status"].to_pylist()[3] == "Dead"
    elsewhere = harmonize(table, mappings=book.path, db=tmp_path / "other.db").to_arrow()
    assert elsewhere["vital_status"].to_pylist()[2:4] == ["Dead", None]
    assert "weight" not in elsewhere.column_names


def test_a_name_in_a_codes_label_is_not_passed_on(installed, db, tmp_path):
    table, path = pandas.DataFrame({"q1": [1, 2] * 6}), tmp_path / "review.xlsx"
    values = "1=per Dr Qzxjval; 2=FOLFOX"
    codebook = pandas.DataFrame({"Variable": ["q1"], "Description": ["Regimen"], "Values": [values]})
    mapped = map_values(table, {"q1": "regimen_or_line_of_therapy"}, codebook=codebook, db=db)
    export_mapping(mapped.plan, path)
    for text in (everything_in(path), mapped._repr_html_()):
        assert "FOLFOX" in text and "Qzxjv" not in text


def test_a_private_formula_needs_its_database(send, db, tmp_path):
    table, _, book = send(choices=Choices(keep_rows="[Patient ID] != 'CANARY-003'"))
    assert "CANARY" not in everything_in(book.path)
    assert harmonize(table, mappings=book.path, db=db).to_arrow().num_rows == 11
    with pytest.raises(SsmError, match="another database"):
        plan(table, book.path, db=tmp_path / "other.db")


def test_text_stays_text(send, db):
    headers = ["=1+1", "<r><t>a</t></r>", "a_x000D_b", "007", "http://example.org", "tab\there"]
    table, _, book = send({header: ["Alive"] for header in headers})
    assert "<f>" not in everything_in(book.path) and "hyperlink" not in everything_in(book.path)
    assert {row["Column"].data_type for row in book.rows} == {"s"}
    assert [entry.column.header for entry in plan(table, book.path, db=db).mapping.no_match] == headers


def test_a_number_needs_its_unit_where_the_column_has_another(send, db):
    table, _, book = send(TABLE | {"Age (years)": [*map(str, range(41, 52)), "old"]})
    book.put("80", "Age (years)", "", "old")
    with pytest.raises(SsmError, match="needs its unit"):
        plan(table, book.path, db=db)
    book.put("80 years", "Age (years)", "", "old")
    assert harmonize(table, mappings=book.path, db=db).to_arrow()["age_at_diagnosis"][11].as_py() == 29220


def test_every_answer_that_is_not_understood_is_named(send, db):
    table, _, book = send()
    book.put("Qzxjv knows", "Stage")
    book.put("Asleep", "Status", "", "Lost")
    with pytest.raises(
        SsmError, match=r"row \d+: the answer is no variable.*row \d+: .* does not permit"
    ) as e:
        plan(table, book.path, db=db)
    assert "Qzxjv" not in str(e.value)


@pytest.mark.parametrize("under", ["Proposal", "No."])
def test_a_changed_question_is_refused(send, db, under):
    table, _, book = send()
    book.put("1", "Stage", under=under)
    with pytest.raises(SsmError, match="was changed"):
        plan(table, book.path, db=db)


def test_a_lost_record_is_told(send, db):
    table, _, book = send()
    del book.book["ssm-local"]
    book.put(RIGHT, "Stage")
    with pytest.raises(SsmError, match="changed or gone"):
        plan(table, book.path, db=db)


def test_the_case_key_can_be_confirmed(send, db, monkeypatch):
    monkeypatch.setattr("tests.review.fakes.ANSWERS", {"patient": (0.5, "case.submitter_id")})
    table, planned, book = send()
    assert not planned.mapping.case_key.confirmed
    book.put(RIGHT, "Patient ID", "identifies")
    key = plan(table, book.path, db=db).mapping.case_key
    assert (key.confirmed, key.decided_by) == (True, DecidedBy.PERSON)


def test_accepting_every_proposal_settles_every_column(send, db):
    table, _, book = send()
    for row in book.rows:
        row["Your answer"].value = RIGHT if RIGHT in book.offered(row) else None
    book.book.save(book.path)
    links = plan(table, book.path, db=db).mapping.links
    assert {(x.status, x.decided_by) for x in links if not x.follows} == {(Status.MATCHED, DecidedBy.PERSON)}


@pytest.mark.parametrize(
    ("header", "cells", "shown"),
    [
        ("Grade", [*map(str, range(61, 71)), "3/14", "999"], {"999"}),
        ("Status", ["1", "2", "99"], {"1", "2", "99"}),
        ("Grade", ["Grade 2", "1d", "pT1", "3+4"], {"Grade 2", "1d", "pT1", "3+4"}),
        ("Grade", ["0.7mm", "<4 mm", "6 g", "Low"], {"Low"}),
        ("Grade", ["-2.5", "0.3", "1,5"], set()),
        ("Grade", ["24", "48"], set()),
        ("Status", [*["Alive"] * 9, "lost 5 kg", "died at 67", "age 94"], {"Alive"}),
        ("Status notes", [*["no change"] * 10, "died at home", "lives with her daughter"], {"no change"}),
        ("Age (years)", ["3", "4"], set()),
    ],
)
def test_of_the_cells_it_holds_words_and_codes_and_no_measurement_or_prose(send, header, cells, shown):
    *_, book = send({"Patient ID": TABLE["Patient ID"], header: cells})
    visible = {
        text for row in book.rows for text in (row["Cell"].value, *str(row["Examples"].value).split("; "))
    }
    hidden = read_mapping(book.path, read_answered(book.path, ReadOptions()).record.mapping.encode())
    assert visible & {*cells} == shown
    assert {cell.raw for link in hidden.links for cell in link.values.cells} & {*cells} <= shown


def test_a_median_is_neither_shown_nor_lost(send, db, write, tmp_path):
    weights = {"Patient ID": TABLE["Patient ID"], "Weight": ["61", "73", "73", "84"]}
    table, _, book = send(weights, choices=Choices(units=(("Weight", "kg"),)))
    assert book.row("Weight")["Examples"].value == "(numbers, typically 70 to 80)"
    assert "typical:" not in everything_in(book.path)
    assert plan(table, book.path, db=tmp_path / "other.db").table.notes == ()
    in_grams = write(weights | {"Weight": ["61000", "73000", "84000"]}, "later.csv")
    export_mapping(plan(in_grams, book.path, db=db), again := tmp_path / "again.xlsx")
    assert Book(again).row("Weight", "unit")["Status"].value == "Please answer"
    assert "about 73" not in everything_in(again)


def test_the_cells_of_a_doubtful_column_come_after_the_other_doubts(send):
    *_, book = send()
    assert book.row("Status", "", "Lost")["Status"].value == "If the column is right"


def test_a_workbook_of_pairs_is_still_read_as_pairs(fakes, write, db, tmp_path):
    pairs = openpyxl.Workbook()
    pairs.active.append(["source", "target"])
    pairs.active.append(["Stage", PATHOLOGIC])
    pairs.create_sheet("Empty")
    pairs.create_sheet("Far")["XFD1048576"] = "stray"
    pairs.save(tmp_path / "pairs.xlsx")
    assert [x.target for x in plan(write(TABLE), tmp_path / "pairs.xlsx", db=db).mapping.links] == [
        PATHOLOGIC
    ]
