"""One table, saved in many ways, goes through `match`, `values` and `harmonize`."""

import csv
import gzip
import io
import zipfile
from datetime import date
from pathlib import Path

import pytest
import xlsxwriter

from ssm_local import api
from ssm_local.core.errors import SsmError
from ssm_local.mapping.mapping import Pair

TARGETS = {
    "Sex": "gender",
    "Date of diagnosis": "year_of_diagnosis",
    "Weight (kg)": "weight",
    "Necrosis (%)": "necrosis_percent",
    "Days to last follow up": "days_to_last_follow_up",
}
HEADER = ["Patient ID", *TARGETS]
ROWS = [
    [f"{n:03}", ["Female", "Male"][n % 2], date(2005 + n, 3, 10 + n), 60.5 + n, n, 1001 + 100 * n]
    for n in range(3, 13)
]
WRITTEN = {
    "submitter_id": [row[0] for row in ROWS],
    "gender": [row[1].lower() for row in ROWS],
    "year_of_diagnosis": [row[2].year for row in ROWS],
    **{name: [row[at] for row in ROWS] for at, name in enumerate(list(TARGETS.values())[2:], 3)},
}
TOTAL = ["Total", "", "", *(sum(row[at] for row in ROWS) for at in (3, 4, 5))]
DESCRIPTIONS = ["Code given at entry", "Sex as recorded", "Day of the biopsy", *["Taken from the chart"] * 3]


def changed(position, change, rows=ROWS):
    return [[change(cell) if at == position else cell for at, cell in enumerate(row)] for row in rows]


def text(*rows, delimiter=",", **dialect):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, **dialect).writerows(rows or (HEADER, *ROWS))
    return saved.getvalue().encode()


def xlsx(*rows, at=(0, 0), formats=(), before=(), finish=None, **options):
    """`formats` are by column, and `before` are the names and rows of earlier sheets."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"default_date_format": "dd/mm/yy", **options}) as book:
        for name, lines in before:
            sheet = book.add_worksheet(name)
            for number, line in enumerate(lines):
                sheet.write_row(number, 0, line)
        sheet = book.add_worksheet("Sheet9")
        styles = {column: book.add_format({"num_format": code}) for column, code in dict(formats).items()}
        for number, row in enumerate(rows or (HEADER, *ROWS)):
            for column, cell in enumerate(row):
                sheet.write(at[0] + number, at[1] + column, cell, styles.get(column))
        if finish:
            finish(sheet)
    return saved.getvalue()


def ods(rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind, field = ("date", "date-value") if isinstance(value, date) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{field}="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    padding = '<table:table-cell table:number-columns-repeated="1024"/>'
    body += f'<table:table-row table:number-rows-repeated="1048000">{padding}</table:table-row>'
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{body}</table:table>')
    return saved.getvalue()


def merge_title_and_groups(sheet):
    sheet.merge_range("A1:F1", "Table S1. The cohort")
    sheet.merge_range("A2:C2", "At entry")
    sheet.merge_range("D2:F2", "Later")


def add_formulas(sheet):
    for number, row in enumerate(ROWS, 1):
        sheet.write_formula(number, 3, f"={row[3]}*1", None, row[3])


SAME = {
    "clean.csv": lambda: text(),
    "unicode text.txt": lambda: text(delimiter="\t").decode().encode("utf-16"),
    "packed.csv.gz": lambda: gzip.compress(text()),
    "really text.xls": lambda: text(delimiter="\t"),
    "continental.csv": lambda: text(
        HEADER,
        *changed(5, lambda n: f"{n:,}".replace(",", "."), changed(3, lambda n: str(n).replace(".", ","))),
        delimiter=";",
    ),
    "day first.csv": lambda: text(HEADER, *changed(2, lambda day: f"{day:%d/%m/%Y}")),
    "units in cells.csv": lambda: text(HEADER, *changed(4, "{}%".format, changed(3, "{} kg".format))),
    "spaces and quotes.csv": lambda: text(quoting=csv.QUOTE_ALL).replace(b",", b", "),
    "zeros kept by formulas.csv": lambda: text(HEADER, *changed(0, '="{}"'.format), quotechar="'"),
    "database export.txt": lambda: text(
        HEADER, ["---"] * 6, *ROWS, [], ["(10 rows affected)"], delimiter="|"
    ),
    "two files joined.csv": lambda: text(HEADER, *ROWS[:5]) + b"\xef\xbb\xbf" + text(HEADER, *ROWS[5:]),
    "descriptions.csv": lambda: text(HEADER, DESCRIPTIONS, *ROWS),
    "units row.csv": lambda: text(HEADER, ["-", "-", "yyyy-mm-dd", "kg", "%", "days"], *ROWS),
    "dates and numbers.xlsx": lambda: xlsx(),
    "old Mac dates.xlsx": lambda: xlsx(date_1904=True),
    "all as text.xlsx": lambda: xlsx(HEADER, *([str(cell) for cell in row] for row in ROWS)),
    "zeros and percents by format.xlsx": lambda: xlsx(
        HEADER, *changed(0, int, changed(4, lambda n: n / 100)), formats={0: "000", 4: "0.0%", 3: '0.0" kg"'}
    ),
    "merged title and groups.xlsx": lambda: xlsx(at=(2, 0), finish=merge_title_and_groups),
    "not at A1.xlsx": lambda: xlsx(at=(4, 2)),
    "a patient in each column.xlsx": lambda: xlsx(*zip(HEADER, *ROWS, strict=True), at=(1, 1)),
    "a spacer.xlsx": lambda: xlsx(*([row[0], "", *row[1:]] for row in (HEADER, *ROWS))),
    "formulas.xlsx": lambda: xlsx(finish=add_formulas),
    "summaries and legend.xlsx": lambda: xlsx(
        HEADER, *ROWS, TOTAL, ["Mean", "", "", "=AVERAGE(D2:D11)"], [], ["Key"], ["NA", "not asked"]
    ),
    "total with no label.xlsx": lambda: xlsx(HEADER, *ROWS, ["", *TOTAL[1:]]),
    "other sheets first.xlsx": lambda: xlsx(
        before=[
            ("Sheet1", [["Study", "A"], ["Version", 2]]),
            ("Sheet2", [["Variable", "Type", "Meaning"], ["Sex", "text", "At birth"]]),
            ("Change log v2", [["When", "Who", "What"], ["May", "registry", "first export"]]),
        ]
    ),
    "open document.ods": lambda: ods([HEADER, *ROWS]),
    "Excel 97.xls": (Path(__file__).parent / "files" / "excel97.xls").read_bytes,
}


@pytest.fixture
def outcome(installed, tmp_path):
    """Each column's best candidate, the reasons for any review, and the harmonized table."""

    def run(name, content):
        path, db = tmp_path / name, tmp_path / "runs.db"
        path.write_bytes(content)
        matches = api.match(path, llm="off", db=db).to_json()["columns"]
        best = {column["source"]: column["candidates"][0]["target"].split(".")[1] for column in matches}
        pairs = [Pair(*pair) for pair in TARGETS.items() if pair[0] in best]
        values = api.map_values(path, pairs, db=db).to_json()
        reasons = {
            each["reason"] for each in values["units"] + values["values"] if each["status"] == "review"
        }
        return best, reasons, api.harmonize(path, mappings=[pairs], db=db).to_arrow().to_pydict()

    return run


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_result(name, outcome):
    best, reasons, written = outcome(name, SAME[name]())
    assert list(best) == HEADER
    assert [best[header] for header in HEADER[:2]] == ["submitter_id", "sex_at_birth"]
    assert (reasons, written) == (set(), WRITTEN)


@pytest.mark.parametrize(
    ("position", "change", "cause"),
    [
        (2, lambda day: (day - date(1899, 12, 30)).days, "a spreadsheet's dates"),
        (4, lambda percent: percent / 100, "keeps 5% as 0.05"),
        (5, "{:,}".format, "commas may mark decimals or thousands"),
        (5, lambda days: f"{days / 1000:.3f}", "points may mark decimals or thousands"),
    ],
)
def test_an_ambiguous_column_is_held_back_with_its_cause(position, change, cause, outcome):
    rows = [[row[0], row[1], row[position]] for row in (HEADER, *changed(position, change))]
    _, reasons, written = outcome("table.csv", text(*rows))
    assert any(cause in reason for reason in reasons)
    assert set(written[TARGETS[HEADER[position]]]) == {None}


def test_an_error_cell_is_missing(outcome):
    content = xlsx(finish=lambda sheet: sheet.write_formula("D2", "=1/0", None, "#DIV/0!"))
    assert outcome("table.xlsx", content)[2]["weight"] == [None, *WRITTEN["weight"][1:]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: xlsx(HEADER, *changed(3, "={}*1".format)), "results were never saved"),
        (lambda: xlsx(HEADER, *ROWS, [], ["Sample", "Kind", "Taken", "Mass"], ROWS[0]), "header in row 13"),
    ],
)
def test_a_sheet_that_would_be_misread_is_refused(content, cause, outcome):
    with pytest.raises(SsmError, match=cause):
        outcome("table.xlsx", content())
