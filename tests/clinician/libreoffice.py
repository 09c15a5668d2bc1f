"""Has LibreOffice sort, answer and save a workbook. As a script, it runs in the Python that has `uno`."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

PYTHON = "/usr/bin/python3"
FILTERS = {"xlsx": "Calc MS Excel 2007 XML", "xls": "MS Excel 97", "ods": "calc8"}
HEADINGS = 3  # Their row, from 0.


def is_installed():
    found = shutil.which("soffice") and shutil.which(PYTHON)
    return bool(found) and subprocess.run([PYTHON, "-c", "import uno"], capture_output=True).returncode == 0


def work_on(path, typed, folder):
    """Writes `sorted.xlsx` and `answered.*`. Returns each row's number and drop-down in the saved file."""
    pipe = f"pipe,name=ssm-local-test-{os.getpid()};urp;"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    with subprocess.Popen(["soffice", profile, "--headless", f"--accept={pipe}"]) as office:
        try:
            command = [PYTHON, __file__, pipe, path, folder, json.dumps(typed)]
            return json.loads(subprocess.check_output(command, timeout=200))
        except subprocess.SubprocessError:
            office.terminate()
            raise


def _struct(name, **fields):
    struct = uno.createUnoStruct(f"com.sun.star.{name}")
    for field, value in fields.items():
        setattr(struct, field, value)
    return struct


def _properties(**values):
    return tuple(_struct("beans.PropertyValue", Name=name, Value=value) for name, value in values.items())


def _desktop(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while True:
        try:
            context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            return context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.2)


class _Document:
    def __init__(self, desktop, path):
        self.book = desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, _properties(Hidden=True))
        self.sheet = self.book.Sheets.getByName("Review")
        used = self.sheet.createCursor()
        used.gotoEndOfUsedArea(False)
        end = used.RangeAddress
        self.table = self.sheet.getCellRangeByPosition(0, HEADINGS, end.EndColumn, end.EndRow)
        self.headings = self.table.DataArray[0]

    def rows(self):
        return [(row, int(cells[0])) for row, cells in enumerate(self.table.DataArray[1:], HEADINGS + 1)]

    def cell(self, row, heading):
        return self.sheet.getCellByPosition(self.headings.index(heading), row)

    def sort(self, heading, *, with_formats):
        key = _struct("table.TableSortField", Field=self.headings.index(heading), IsAscending=False)
        keys = uno.Any("[]com.sun.star.table.TableSortField", (key,))
        self.table.sort(_properties(SortFields=keys, ContainsHeader=True, BindFormatsToContent=with_formats))

    def save(self, path):
        self.book.storeToURL(path.as_uri(), _properties(FilterName=FILTERS[path.suffix[1:]]))

    def drop_down(self, row):
        """What the cell's validation lists, as LibreOffice works it out."""
        validation, scratch = self.cell(row, "Your answer").Validation, self.sheet.getCellByPosition(20, row)
        names, origin = self.book.NamedRanges, validation.SourcePosition
        if not names.hasByName("listed"):  # A name shifts its relative references as a validation does.
            names.addNewByName("listed", validation.Formula1, origin, 0)
        scratch.Formula = '=TEXTJOIN("¦";0;listed)'
        return scratch.String.split("¦")


def _main(desktop, path, folder, typed):
    document = _Document(desktop, path)
    document.sort("Column", with_formats=True)
    document.save(folder / "sorted.xlsx")
    for row, number in document.rows():
        for heading, text in typed[str(number)].items():
            document.cell(row, heading).String = text
    document.sort("Proposal", with_formats=False)
    for ending in FILTERS:
        document.save(folder / f"answered.{ending}")
    saved = _Document(desktop, folder / "answered.xlsx")
    print(json.dumps([(number, saved.drop_down(row)) for row, number in saved.rows()]))


if __name__ == "__main__":
    import uno

    desktop = _desktop(sys.argv[1])
    try:
        _main(desktop, sys.argv[2], Path(sys.argv[3]), json.loads(sys.argv[4]))
    finally:
        desktop.terminate()
