"""Which column of a dictionary sheet holds what, and whether a table is such a sheet at all."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import pairwise

from ssm_local.cells.lexicon import any_of
from ssm_local.cells.missing import MISSING_CODE, is_missing
from ssm_local.core.text import letters, words
from ssm_local.standards.formats.declared import NUMBERS, declared_type
from ssm_local.standards.formats.value_lists import is_list, read_choices
from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.table import Column, ColumnKey


class Role(IntEnum):
    NAME = 0
    NODE = auto()
    NODE_DESCRIPTION = auto()
    DESCRIPTION = auto()
    LABEL = auto()
    TYPE = auto()
    VALUE_LABEL = auto()
    VALUES = auto()
    UNIT = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    RANGE = auto()
    REQUIRED = auto()
    CDE_ID = auto()
    # From here on, a role is no sign that a table is a dictionary.
    LIST = auto()  # The name of a code list.
    ALIASES = auto()
    MISSING = auto()
    NULLABLE = auto()
    LENGTH = auto()
    PATTERN = auto()
    KEY = auto()
    FOREIGN_TABLE = auto()
    ORDER = auto()
    REMARKS = auto()  # Read only for the labels of codes.

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


_VARIABLE = (
    "(?:variable|var|field|column|col|(?:data)?element|attribute|property|dataitem|feature|header|slot"
    "|campo|columna|champ|colonne|feld|spalte|variabile|variavel|variabele)"
)
_OF = rf"(?:{_VARIABLE}|item|data)?"
_NAME = "(?:name|nombre|nom|nome|naam)"
_NODE = "(?:table|tbl|form|node|entity|dataset|domain|instrument|crf|class|sheet|file|tabla|tabelle)"
_ABOUT = "(?:description|descr?|definition|descripcion|definicion|beschreibung|descrizione|descricao)"
_ALLOWED = "(?:permissible|permitted|allowed|allowable|valid|possible|accepted|acceptable|coded|encoded|enum)"
_SURE_NAME = (
    rf"[a-z]{{0,10}}?{_VARIABLE}n?{_NAME}s?|{_VARIABLE}s?|{_NAME}(?:of|de|del|du|da)(?:the|la)?{_VARIABLE}"
)
# Matched against a header's letters. For each role, the likeliest wording comes first.
_WORDINGS = {
    Role.NAME: (
        rf"{_VARIABLE}n?{_NAME}s?",
        _SURE_NAME,
        rf"(?:item|short|code)?{_NAME}",
        rf"{_VARIABLE}(?:id|code|key)|item|term|parameter",
        "code",
    ),
    Role.NODE: (rf"(?:cdm|source|target)?{_NODE}{_NAME}?",),
    Role.NODE_DESCRIPTION: (rf"{_NODE}(?:{_ABOUT}|label)",),
    Role.DESCRIPTION: (
        rf"{_OF}(?:long|full|short)?{_ABOUT}s?(?:of(?:the)?{_VARIABLE})?",
        r"explanation|meaning|details?|userguidance|documentation|significado|bedeutung|what(?:it|this)\w+",
    ),
    Role.LABEL: (
        rf"{_OF}(?:label|title|caption|question(?:text)?|prompt|etiqueta|libelle)|(?:display|long){_NAME}",
    ),
    Role.TYPE: (rf"(?:cdm)?{_OF}(?:data|value)?(?:type|typ|tipo)(?:de\w+)?|dtype|datentyp", rf"{_OF}format"),
    Role.VALUE_LABEL: (
        rf"(?:value|code|category|option|choice|level)(?:label|meaning|text|{_ABOUT})s?|decode(?:dvalue)?",
    ),
    Role.VALUES: (
        rf"{_ALLOWED}(?:values?|codes?|responses?|entries|options)\w*|(?:value|code|pick)(?:list|set)s?|listofvalues"
        r"|(?:values|codes)1",
        r"(?:response|answer)?(?:values|codes|choices|options|categories|levels)(?:and\w+|or\w+|codes|labels)?"
        r"|coding|encoding|enum(?:eration)?s?|responses|answers|controlled(?:terms|vocabulary|terminology)"
        r"|allowed|val(?:ores|eurs|ori)\w*|werte|codigos|codificacion",
        "value|code|choice|option",
    ),
    Role.UNIT: (r"(?:measurement)?units?(?:ofmeasure(?:ment)?)?|uom|unidad(?:es)?|unite|einheit",),
    Role.MINIMUM: (rf"(?:{_ALLOWED}|logical|range)?min(?:imum)?(?:value)?|lower(?:limit|bound)",),
    Role.MAXIMUM: (rf"(?:{_ALLOWED}|logical|range)?max(?:imum)?(?:value)?|upper(?:limit|bound)",),
    Role.RANGE: (rf"(?:{_ALLOWED}|value)?range",),
    Role.REQUIRED: (
        r"(?:is)?(?:required|mandatory)(?:field)?|obligatorio|obligatoire",
        "requirement(?:level)?|core",
    ),
    Role.CDE_ID: (r"(?:cadsr|cde)+(?:public)?(?:id)?",),
    Role.LIST: (
        rf"(?:(?:value|code|pick|choice|option)(?:list|set)|list|lookup(?:table)?)(?:{_NAME}|id|ref)?",
    ),
    Role.ALIASES: (rf"{_OF}(?:alias(?:es)?|synonyms?)|(?:other|alternat(?:iv)?e){_NAME}s?|alsoknownas",),
    Role.MISSING: (r"(?:is)?missing(?:data|value)?(?:values?|codes?)?",),
    Role.NULLABLE: (r"(?:is)?(?:nullable|optional)|allownulls?|nulls?allowed",),
    Role.LENGTH: (rf"{_OF}(?:max(?:imum)?)?(?:length|size|width)",),
    Role.PATTERN: (r"regexp?|regularexpression",),
    Role.KEY: (rf"(?:is)?(?:pk|(?:primary|unique)key)|key(?:sequence|{_VARIABLE}s)",),
    Role.FOREIGN_TABLE: (rf"(?:fk|foreign(?:key)?|referenced)table{_NAME}?", "foreignkey"),
    Role.ORDER: (rf"{_OF}(?:order|position)(?:number)?",),
    Role.REMARKS: (r"(?:coding|value)?(?:notes?|comments?|remarks?)",),
}
_FITS = [
    (role, re.compile(wording).fullmatch) for role, wordings in _WORDINGS.items() for wording in wordings
]
_LANGUAGE = re.compile(r":(:\w+ ?|[a-z]{2})$")  # As in `label:en`.
_COUNT = re.compile(r"\d[\d.,]* ?(%|\(.*)?")
_ENTITY = re.compile(any_of("patient", "specimen"), re.IGNORECASE)
_OF_A_CODE = re.compile(rf"label|meaning|{_ABOUT}")  # Straight after a column of single codes.
_OF_A_PERSON = re.compile(
    rf"(?:{any_of('patient', 'specimen')}|record)(?:id|no|number)"
    r"|patient|subject|participant|mrn|dob|age|sex|gender"
)
_CODE_NAME = re.compile(r"[^\W\d][\w.]{0,79}")
_AS_CODE = re.compile(r"^[a-z]\w*$|^\w+_[^\W\d_]{2}\w*$")
# Words that most lists of variables have, and no list of people.
_COMMON_WORDS = frozenset(
    words(
        "id age sex gender date time type status code count number weight height site stage grade score race"
    )
)
_MOSTLY = 0.8

SheetRoles = dict[Role, int]  # Each role's column.
GivenRoles = Mapping[int, Role | None]  # What a person says that a column holds. None is for nothing.


def find_roles(headers: Sequence[str], rows: Sequence[Sequence[str]], given: GivenRoles) -> SheetRoles | None:
    """None for a table of data, whose cells must never be taken for the names of variables."""
    plain, is_told = plain_headers(headers), Role.NAME in given.values()
    if tells_of_people(plain) and not is_told:
        return None
    columns = [[cell for row in rows if not is_missing(cell := row[n].strip())] for n in range(len(plain))]
    every = roles_by_headers(plain, given)
    if Role.TYPE not in given.values():
        _settle_type(every, plain, columns, given)
    gaps = every.get(Role.MISSING)
    if gaps is not None and gaps not in given and "code" not in plain[gaps] and _are_counts(columns[gaps]):
        del every[Role.MISSING]
    named = sum(role < Role.LIST for role in every)
    is_sure = Role.NAME in every and names_variables(plain[every[Role.NAME]])
    _by_cells(every, plain, columns, given)
    if Role.NAME not in every or not (names := columns[every[Role.NAME]]):
        return None
    roles = {role: position for role, position in every.items() if role < Role.LIST}
    has_types = Role.TYPE in roles and are_types(columns[roles[Role.TYPE]])
    explanation = roles.get(Role.DESCRIPTION, roles.get(Role.LABEL))
    repeats = len(set(names)) <= _MOSTLY * len(names)
    if repeats and Role.VALUES in roles and plain[roles[Role.VALUES]] == "value":
        # Rows of a name and a value are measurements, unless the other columns explain them.
        fits = is_sure and (len(roles) == len(plain) > 2 or any(h.startswith("valuelabel") for h in plain))
    elif is_sure:
        is_bare_list = named > len(plain) / 2 and (not repeats or len(roles) > 1)
        fits = has_types or explanation is not None or is_bare_list
    elif identifying_data(Column(ColumnKey(""), 0), names):
        fits = False
    else:
        has_lists = Role.VALUES in roles and are_lists(columns[roles[Role.VALUES]])
        is_narrow = len(roles) > len(plain) / 2
        is_familiar = mostly(names, lambda name: _COMMON_WORDS.intersection(words(name)), 0.1)
        is_coded = named > 1 and mostly(names, _AS_CODE.search)
        is_explained = explanation is not None and (
            (is_familiar and (named > 1 or is_narrow))
            or (is_narrow and (is_coded or _echo(rows, roles[Role.NAME], explanation)))
        )
        fits = has_types or (has_lists and is_narrow) or is_explained
    if not fits and not is_told:
        return None
    return every if Role.VALUE_LABEL in given.values() else _with_value_labels(every, rows)


def heads_a_dictionary(cells: Sequence[str]) -> bool:
    roles = roles_by_headers(plain_headers(cells), {})
    return Role.NAME in roles and sum(role < Role.LIST for role in roles) > 1


def plain_headers(headers: Sequence[str]) -> list[str]:
    return [letters(_LANGUAGE.sub("", header[:100].partition("(")[0])) for header in headers]


def tells_of_people(plain: Sequence[str]) -> bool:
    return any(map(_OF_A_PERSON.fullmatch, plain))


def names_variables(plain_header: str) -> bool:
    return re.fullmatch(_SURE_NAME, plain_header) is not None


@lru_cache(maxsize=4096)
def roles_worded(plain_header: str) -> tuple[Role, ...]:
    """Every role that the header may mean."""
    return tuple(role for role, fits in _FITS if fits(plain_header))


def roles_by_headers(plain: Sequence[str], given: GivenRoles) -> SheetRoles:
    roles = {role: position for position, role in given.items() if role is not None}
    worded = [(n, header) for n, header in enumerate(plain) if n not in given and roles_worded(header)]
    for role, fits in _FITS:
        for position, header in worded:
            if role not in roles and position not in roles.values() and fits(header):
                roles[role] = position
    if Role.VALUES not in roles and Role.VALUE_LABEL in roles and roles[Role.VALUE_LABEL] not in given:
        roles[Role.VALUES] = roles.pop(Role.VALUE_LABEL)
    for after, (header, following) in enumerate(pairwise(plain), 1):
        is_code = roles.get(Role.VALUES) == after - 1 and header in ("value", "code")
        if (
            is_code
            and after not in given
            and Role.VALUE_LABEL not in roles
            and _OF_A_CODE.fullmatch(following)
        ):
            roles = {role: position for role, position in roles.items() if position != after}
            roles[Role.VALUE_LABEL] = after
    return roles


def _settle_type(
    roles: SheetRoles, plain: Sequence[str], columns: Sequence[Sequence[str]], given: GivenRoles
) -> None:
    """Of the columns headed as types, the one whose cells are. One of `PATIENT` and `SAMPLE` holds nodes."""

    def fitness(position: int) -> tuple[bool, bool, bool]:
        are_types = mostly(cells := columns[position], declared_type, 0.5)
        has_numbers = are_types and any(declared_type(cell) in NUMBERS for cell in cells)
        return are_types, not plain[position].endswith("format"), has_numbers

    headed = [n for n, header in enumerate(plain) if Role.TYPE in roles_worded(header) and n not in given]
    if Role.TYPE in roles:
        roles[Role.TYPE] = max(headed, key=fitness)
    for position in headed:
        if position not in roles.values() and mostly(columns[position], _ENTITY.fullmatch):
            roles.setdefault(Role.NODE, position)


def _by_cells(
    roles: SheetRoles, plain: Sequence[str], columns: Sequence[Sequence[str]], given: GivenRoles
) -> None:
    """Give the main roles that no header claims to the columns whose cells fit them."""
    tests: dict[Role, Callable[[Sequence[str]], bool]] = {
        Role.TYPE: are_types,
        Role.NAME: _are_names,
        Role.VALUES: are_codes,
        Role.DESCRIPTION: _are_prose,
    }
    for role, fits in tests.items():
        for position, cells in enumerate(columns):
            if role in roles or position in given or not cells:
                continue
            if Role.REMARKS in roles_worded(plain[position]):
                is_free = role == Role.DESCRIPTION and Role.LABEL not in roles
            else:
                is_free = position not in roles.values()
            if is_free and fits(cells):
                roles[role] = position


def _with_value_labels(roles: SheetRoles, rows: Sequence[Sequence[str]]) -> SheetRoles:
    """Where each code has a row, its label is in the column that changes within a variable."""
    if Role.VALUES not in roles:
        return roles
    name, code = roles[Role.NAME], roles[Role.VALUES]
    further = [
        (above, row)
        for above, row in pairwise(rows)
        if row[name] in ("", above[name]) and row[code] not in ("", above[code]) and not is_list(row[code])
    ]
    changing = [
        role
        for role in (Role.VALUE_LABEL, Role.LABEL, Role.DESCRIPTION)
        if role in roles
        and sum(row[roles[role]] not in ("", above[roles[role]]) for above, row in further) > len(further) / 2
    ]
    if not changing or changing[0] == Role.VALUE_LABEL:
        return roles
    found = {role: position for role, position in roles.items() if role != changing[0]}
    if Role.VALUE_LABEL in roles:
        found.setdefault(Role.DESCRIPTION, roles[Role.VALUE_LABEL])
    return found | {Role.VALUE_LABEL: roles[changing[0]]}


def mostly(cells: Sequence[str], test: Callable[[str], object], share: float = _MOSTLY) -> bool:
    return bool(cells) and sum(bool(test(cell)) for cell in cells) >= share * len(cells)


def _echo(rows: Sequence[Sequence[str]], name: int, explanation: int) -> bool:
    """Whether most explanations repeat a word of what they explain."""
    return sum(not set(words(row[name])).isdisjoint(words(row[explanation])) for row in rows) > len(rows) / 2


def are_types(cells: Sequence[str]) -> bool:
    # `Binary` or `Ordinal` alone may be what a column of data says.
    kinds = {declared_type(cell) for cell in cells} - {None}
    return len(kinds) > 1 and mostly(cells, lambda cell: len(cell) < 30 and declared_type(cell))


def _are_names(cells: Sequence[str]) -> bool:
    """Whether the cells are distinct words, and not serial numbers."""
    stems = {re.sub(r"\d+", "", cell) for cell in cells}
    return len(stems) > max(1, len(cells) / 2) and mostly(cells, _CODE_NAME.fullmatch)


def are_lists(cells: Sequence[str]) -> bool:
    def reads_as_list(cell: str) -> bool:
        values = read_choices(cell).values
        return len(values) > 1 and all(v.label or len(words(v.value)) <= 3 for v in values)

    return mostly(cells, reads_as_list, 0.6)


def are_codes(cells: Sequence[str]) -> bool:
    """Under an unknown header, lists without codes may as well be examples, synonyms or keys."""
    return are_lists(cells) and mostly(cells, lambda c: any(v.label for v in read_choices(c).values), 0.3)


def _are_counts(cells: Sequence[str]) -> bool:
    """A column headed `Missing` may say how many cells are, and not which."""
    return any(_COUNT.fullmatch(c) and not MISSING_CODE.fullmatch(c) for c in cells)


def _are_prose(cells: Sequence[str]) -> bool:
    return len(set(cells)) > len(cells) / 2 and mostly(cells, lambda cell: " " in cell, 0.6)
