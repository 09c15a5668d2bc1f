"""Asks a language model how other data sets would name a variable, and what their cells would be."""

from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from ssm_local.core.text import words
from ssm_local.runtime.language_model import Request, TextGenerator
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.training.variants import usual_values

_SHOWN_VALUES = 3
_CELLS = "Cells:"

_OPENING = """\
Variables of a data dictionary, each with synonyms that other studies use as its column header, and cells.

Variable: systolic blood pressure value
Meaning: Pressure in the arteries while the heart contracts, in mmHg.
Values: number
Headers: SBP, systolic, sys BP mmHg, blood pressure, upper reading
Cells: 120, 135, 98

Variable: discharge disposition
Meaning: The place to which the patient went on leaving the hospital.
Values: Home, Skilled Nursing Facility, Other Hospital
Headers: destination, discharged to, dispo, discharge location, sent where
Cells: own house, SNF, transferred

Variable: attending clinician identifier
Meaning: The code of the person who is responsible for the care.
Values: text
Headers: doctor, physician ID, provider no, MD code, consultant
Cells: D-0142, DR77, 50318

Variable: hearing aid use indicator
Meaning: Whether the participant wears a device for hearing loss.
Values: Yes, No
Headers: hearing aid, wears aid, deafness device, HA user, amplification
Cells: Y, N

"""

_GRAMMAR = r"""
root ::= name ("," name){4} "\nCells:" cell ("," cell){%d} "\n"
name ::= " " [A-Za-z0-9%%#] [A-Za-z0-9%%# _/-]{0,47}
cell ::= " " %s
"""
_TEXT = r"[A-Za-z0-9<>+-] [A-Za-z0-9%<>+ ./_:'()-]{0,39}"
_CELL_OF = {ValueType.INTEGER: "[0-9]{1,5}", ValueType.NUMBER: '[0-9]{1,4} ("." [0-9]{1,2})?'}


class Proposal(NamedTuple):
    headers: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()  # Synonyms of its values, or typical cells.


def propose(variables: Sequence[Variable], writer: TextGenerator) -> Iterator[tuple[Variable, Proposal]]:
    """In the order in which they are finished."""
    for place, text in writer.write(_OPENING, [_request(variable) for variable in variables]):
        headers, _, cells = text.partition(_CELLS)
        yield variables[place], Proposal(_items(headers), _items(cells))


def _request(variable: Variable) -> Request:
    values = usual_values(variable)[:_SHOWN_VALUES]
    shown = values or variable.example_cells[:_SHOWN_VALUES]
    meaning = ". ".join(filter(None, (variable.label, variable.description.partition(". ")[0])))
    prompt = (
        f"Variable: {shorten(' '.join(words(variable.name)), 80, placeholder='')}\n"
        f"Meaning: {shorten(meaning, 160, placeholder='')}\n"
        f"Values: {', '.join(shorten(value, 40, placeholder='') for value in shown) or variable.type}\n"
        "Headers:"
    )
    count = len(values) or _SHOWN_VALUES
    return Request(prompt, _GRAMMAR % (count - 1, _TEXT if values else _CELL_OF.get(variable.type, _TEXT)))


def _items(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
