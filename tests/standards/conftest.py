import json
from textwrap import dedent

import pytest
import xlsxwriter

from ssm_local.standards.formats.detect import read_standard


@pytest.fixture
def write(tmp_path):
    """Writes text, or anything else as JSON."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, name="standard.csv": read_standard(write(name, content))


@pytest.fixture
def workbook(tmp_path):
    """Each sheet is text, with a line for each row and `|` between its cells."""

    def workbook(**sheets):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            for name, text in sheets.items():
                sheet = book.add_worksheet(name)
                for number, line in enumerate(text.strip().splitlines()):
                    sheet.write_row(number, 0, line.strip().split("|"))
        return path

    return workbook


@pytest.fixture
def redcap(write):
    return write(
        "dictionary.csv",
        """
        Variable / Field Name,Form Name,Section Header,Field Type,Field Label,"Choices, Calculations, OR Slider Labels",Field Note,Text Validation Type OR Show Slider Number,Text Validation Min,Text Validation Max,Required Field?
        record_id,intake,,text,Record ID,,,,,,
        intro,intake,,descriptive,Read this first,,,,,,
        dm1,intake,,radio,<b>Sex</b> at birth,"1, Female|2, Male, as recorded",,,,,y
        dm2,intake,,checkbox,Race,"1, Asian | B, Black | -1, Other",,,,,
        wt,visit,,text,Weight,,kg,number_1dp,2.5,300,
        bmi,visit,,calc,BMI,"round([wt], 1)",,,,,
        seen,visit,,text,Date seen,,,date_ymd,2020-01-01,,
        q1,visit,Was the patient...,yesno,in pain?,,,,,,
        q2,visit,,slider,tired?,Not at all | Very,,,,,
        """,  # noqa: E501
    )
