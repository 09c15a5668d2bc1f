"""The markup of an .xlsx sheet. Patterns find the few cells that matter far sooner than a parser would."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from ssm_local.tables.read.workbooks.markup import PERCENT_FORMATS, Markup, Style
from ssm_local.tables.read.workbooks.package import linked_part, tree

_CELL = rb' r="([A-Z]{1,3})(\d{1,7})"'
_FORMULA = re.compile(_CELL + rb"([^<>]{0,99})><f\b[^<>]*+(?:(?<=/)>|>[^<]*+</f>)(?:<v>([^<]*))?")
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col)( [^<>]*?\bhidden="(?:1|true)"[^<>]*)')
_NUMBERED = re.compile(rb' (r|min|max)="(\d{1,7})"')


def xlsx_markup(archive: ZipFile, sheet: str) -> Markup:
    book = tree(archive, "xl/workbook.xml")
    links = (each.attrib for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next((value for key, value in next(links, {}).items() if key.endswith("}id")), "")
    xml = linked_part(archive, "workbook.xml", link)
    hidden: dict[bytes, list[range]] = {b"row": [], b"col": []}
    for kind, attributes in _HIDDEN.findall(xml) if b' hidden="' in xml else ():
        if numbers := [int(number) for _, number in _NUMBERED.findall(attributes)]:
            hidden[kind].append(range(min(numbers) - 1, max(numbers)))
    return Markup(
        _styled(xml, _styles(tree(archive, "xl/styles.xml"))),
        hidden[b"row"],
        hidden[b"col"],
        _uncalculated(xml, recalculates=book.find("{*}calcPr[@fullCalcOnLoad]") is not None),
    )


def _styles(styles: Element) -> dict[bytes, Style]:
    """Those that matter, by their number."""
    codes = {str(number): code for number, code in PERCENT_FORMATS.items()}
    codes |= {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")
    }
    struck = {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(line.get("val") not in ("0", "false") for line in font.iterfind("{*}strike"))
    }
    used = (
        Style(codes.get(each.get("numFmtId", ""), ""), each.get("fontId") in struck)
        for each in styles.iterfind("{*}cellXfs/*")
    )
    return {b"%d" % number: style for number, style in enumerate(used) if style.matters}


def _styled(xml: bytes, styles: dict[bytes, Style]) -> Iterator[tuple[int, int, Style]]:
    if styles:
        for found in re.finditer(_CELL + b'(?: t="\\w+")? s="(%b)"' % b"|".join(styles), xml):
            yield *_place(found), styles[found[3]]


def _uncalculated(xml: bytes, recalculates: bool) -> list[tuple[int, int]]:
    """Programs that write formulas leave the result out, or put 0 and ask for it to be worked out."""
    formulas = list(_FORMULA.finditer(xml)) if b"</f>" in xml else []
    if recalculates and all(found[4] == b"0" for found in formulas):
        return list(map(_place, formulas))
    return [_place(found) for found in formulas if not found[4] and b'"str"' not in found[3]]


def _place(found: re.Match[bytes]) -> tuple[int, int]:
    column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(found[1])))
    return int(found[2]) - 1, column - 1
