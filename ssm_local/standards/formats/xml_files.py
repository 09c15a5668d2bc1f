"""An XML file becomes elements. Entities are refused, and nothing is fetched."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import read_bytes
from ssm_local.core.parsing import MOST_ENTRIES
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import check_limit


def parse_xml(path: Path) -> Element:
    """Tags and attributes lose their namespaces, which differ between a format's versions."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    content = read_bytes(path)
    check_limit(path.name, content.count(b"<"), MOST_ENTRIES, "tags")
    try:
        root: Element = fromstring(content)
    except DefusedXmlException:
        raise SsmError(f"{path.name} declares entities, which are not read. Write them out.") from None
    except ParseError as error:
        raise SsmError(f"{path.name} is not sound XML: {error}.") from None
    except (ValueError, LookupError):
        raise SsmError(f"{path.name} is in an encoding that XML is not read in. Save it as UTF-8.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: one_line(value) for name, value in element.items()}
    return root


def text_of(element: Element, path: str) -> str:
    """The text at the path, in English if it is there in several languages."""
    found = element.findall(path)
    english = (part for part in found if part.get("lang", "").startswith("en"))
    return one_line(next(english, found[0]).text) if found else ""
