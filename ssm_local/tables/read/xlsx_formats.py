"""What Calamine leaves out of an .xlsx sheet: number formats, and formulas with no result."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from ssm_local.tables.read.to_text import spell

UNCALCULATED = "#UNCALCULATED"
_LARGEST_TREE = 20_000_000  # Bytes of XML.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_PADDED = re.compile(r'(?:"([^"]*)")?(00+)')
_CELL = rb' r="([A-Z]{1,3})(\d{1,7})"'
_FORMULA = re.compile(_CELL + rb"([^<>]{0,99})><f\b[^<>]*+(?:(?<=/)>|>[^<]*+</f>)(?:<v>([^<]*))?")


class Markup:
    def __init__(self, path: Path, sheet: str) -> None:
        with ZipFile(path) as archive:
            book = _tree(archive, "xl/workbook.xml")
            links = (each.attrib for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
            link = next((value for key, value in next(links, {}).items() if key.endswith("}id")), "")
            targets = {
                each.get("Id"): each.get("Target", "")
                for each in _tree(archive, "xl/_rels/workbook.xml.rels")
            }
            part = "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/")
            self._xml = archive.read(part) if part in archive.namelist() else b""
            self._formats = _telling_formats(_tree(archive, "xl/styles.xml"))
        self._recalculates = book.find("{*}calcPr[@fullCalcOnLoad]") is not None

    def formatted(self) -> Iterator[tuple[int, int, str]]:
        """The row, column and format of each cell whose format changes what it says."""
        if self._formats:
            for found in re.finditer(_CELL + b'(?: t="n")? s="(%b)"' % b"|".join(self._formats), self._xml):
                yield *_place(found), self._formats[found[3]]

    def uncalculated(self) -> list[tuple[int, int]]:
        """Programs that write formulas leave the result out, or put 0 and ask for it to be worked out."""
        formulas = list(_FORMULA.finditer(self._xml)) if b"</f>" in self._xml else []
        if self._recalculates and all(found[4] == b"0" for found in formulas):
            return list(map(_place, formulas))
        return [_place(found) for found in formulas if not found[4] and b'"str"' not in found[3]]


def shown(number: float, code: str) -> str:
    """`0.45` as `45%`, or `7` as `007`. Nothing is rounded."""
    if padded := _PADDED.fullmatch(code):
        cell = spell(number)
        return (padded[1] or "") + cell.zfill(len(padded[2])) if cell.isdecimal() else cell
    return f"{number * 100:.14g}%"


def _tree(archive: ZipFile, part: str) -> ElementTree.Element:
    is_there = part in archive.namelist() and archive.getinfo(part).file_size < _LARGEST_TREE
    return ElementTree.fromstring(archive.read(part) if is_there else "<none/>")


def _telling_formats(styles: ElementTree.Element) -> dict[bytes, str]:
    """The formats that `shown` knows, by the number of their style."""
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "")[:255] for each in styles.iterfind("{*}numFmts/*")
    }
    used = (codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*"))
    return {
        b"%d" % style: code
        for style, code in enumerate(used)
        if _PADDED.fullmatch(code) or "%" in _LITERAL.sub("", code)
    }


def _place(found: re.Match[bytes]) -> tuple[int, int]:
    """A cell's row and column, from 0."""
    column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(found[1])))
    return int(found[2]) - 1, column - 1
