"""The parts of a workbook that is a zip archive."""

from xml.etree import ElementTree
from zipfile import ZipFile

_LARGEST_TREE = 20_000_000  # Bytes of XML.


def part(archive: ZipFile, name: str) -> bytes:
    return archive.read(name) if name in archive.namelist() else b""


def tree(archive: ZipFile, name: str) -> ElementTree.Element:
    is_there = name in archive.namelist() and archive.getinfo(name).file_size < _LARGEST_TREE
    return ElementTree.fromstring(archive.read(name) if is_there else "<none/>")


def linked_part(archive: ZipFile, book: str, link: str) -> bytes:
    """The part that Excel's main part, `book`, knows by the id `link`."""
    targets = {each.get("Id"): each.get("Target", "") for each in tree(archive, f"xl/_rels/{book}.rels")}
    return part(archive, "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/"))
