"""Signs of identifying data in the cells of a column that would be written as it stands."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.cells.dates import is_date
from ssm_local.cells.lexicon import any_of, spellings
from ssm_local.core.text import CASE_BOUNDARY, fold
from ssm_local.standards.public_words import LETTERS, is_sentence, known_words, person_names, unknown_words
from ssm_local.tables.arrays import Counted, digits_as_zeros, matching, merged, numbers_in, numeric_array

FREE_TEXT = "free text"

_MOSTLY = 0.8
_SAMPLED = 500  # Cells whose numbers are read.
_MOST_SHAPES = 20_000
_FEWEST = 4  # Cells, below which a pattern may be chance.
_HASH = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{20,}"
_SHORT_HASH = r"(?i)[0-9a-f]{6,}"
_EIGHT_DIGITS = re.compile(r"(?<!\d)\d{8}(?!\d)")
_THREE_PAIRS = re.compile(r"(?<!\d)(\d\d)([-.]?)(\d\d)\2(\d\d)(?!\d)")
_NUMBER = re.compile(r"(?<![\d.,])\d+(?:[- /]\d+|(?:\.\d{3}){2,})*(?![.,]?\d)")
_INITIALS = re.compile(r"[0\W_]*((?:[^\W\d_][. -]?){2,4})[0\W_]*|.*0[\W_]?((?:[A-Z]\.?){2,3})")
_VOWEL = re.compile(r"[aeiouyаеиоуыэюяіαεηιουω]")
_LONG_NUMBER_IN_WORDS = re.compile(r"(?=.*[^\W\d_]{3} ).*(0[ -]?){7}")


def date_pattern() -> str:
    """Finds a date within other text, in RE2 and in Python alike."""
    day, month, year = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[012])", "(19|20)[0-9]{2}"
    either = f"({day}[-_./]{month}|{month}[-_./]{day})"
    named = any_of(*(f"month.{number}" for number in range(1, 13)))
    ways = (
        f"{year}[-_./]{month}[-_./]{day}",
        f"{either}[-_./]{year}",
        f"({day}/{month}|{month}/{day})/[0-9]{{2}}",
        f"{day}[-_. ]?({named})[-_. ]?({year}|[0-9]{{2}})",
        f"{year} ?[年년] ?{month} ?[月월]",
    )
    return f"(?i)(^|[^0-9])({'|'.join(ways)})($|[^0-9])"


def in_codes(cells: pa.Array) -> str:
    """What a column of identifiers seems to be made of, or "". The cells are distinct and not missing."""
    cells = _without_hashes(cells)
    shapes, counts = _shapes(cells)
    some = _spread(shapes, _MOST_SHAPES), _spread(numeric_array(counts), _MOST_SHAPES)
    rows = Counter(dict(zip(*some, strict=True)))
    long = matching(cells, "[1-9]([- ]?[0-9]){6}")
    if _are_names(rows):
        return "name"
    if _are_initials(rows):
        return "initials"
    is_stray = 0 < long.sum() < len(cells) / 5 and matching(cells, "[1-9]([- ]?[0-9]){4}").sum() == long.sum()
    return "record number" if is_stray else _in_numbers(cells)


def in_text(cells: pa.Array) -> str:
    """Likewise for any other text, which passes only as known words, abbreviations, codes and numbers."""
    cells = _without_hashes(cells)
    if any(_is_free(shape.as_py()) for shape in _shapes(cells)[0]):
        return FREE_TEXT
    return _in_numbers(cells)


def _without_hashes(cells: pa.Array) -> pa.Array:
    """One cell may look like a short hash by chance, so most must."""
    if not matching(cells, f"(?i)[a-f]|{_HASH}").any():
        return cells
    short = matching(cells, _SHORT_HASH) & matching(cells, "(?i)[0-9][a-f]+[0-9]")
    are_short = 2 * short.sum() > len(cells)
    return pc.replace_substring_regex(cells, f"{_HASH}|{_SHORT_HASH}" if are_short else _HASH, "#")


def _shapes(cells: pa.Array) -> Counted:
    """The cells with each digit as 0, counted. A million serial numbers have a few shapes."""
    found = pc.value_counts(digits_as_zeros(cells))
    unmarked = pc.replace_substring_regex(found.field(0), r"\pM", "")  # A vowel sign would split a word.
    return merged(unmarked, numbers_in(found.field(1), np.int64))


def _spread(items: pa.Array, most: int) -> list[Any]:
    return [items[place].as_py() for place in range(0, len(items), -(-len(items) // most) or 1)]


def _is_free(shape: str) -> bool:
    unknown = unknown_words(shape)
    doubted = (word for word in LETTERS.findall(shape) if fold(word) in unknown)
    return (
        is_sentence(shape)
        or _LONG_NUMBER_IN_WORDS.match(shape) is not None
        or any(_may_be_name(word) or len(word) > (5 if word.isupper() else 3) for word in doubted)
    )


def _may_be_name(word: str) -> bool:
    """Whether an unknown word is one that could be spoken, and not an abbreviation or random letters."""
    folded = fold(word)
    if folded in person_names():
        return True
    if word.lower() == word.upper():  # The script has no capitals.
        return len(word) > 1
    vowels = len(_VOWEL.findall(folded))
    return (len(word) > 3 and word.istitle()) or (len(word) > 4 and 4 * vowels >= len(word))


def _are_names(shapes: Counter[str]) -> bool:
    """A study's codes share a few words. Names differ from one case to the next."""
    cells, counts = shapes.total(), Counter[str]()
    for shape, count in shapes.items():
        counts.update(dict.fromkeys(LETTERS.findall(CASE_BOUNDARY.sub(" ", shape)), count))
    varying = [
        word for word in counts if counts[word] < max(cells, 2) and (len(word) > 2 or not word.isascii())
    ]
    unknown = [word for word in varying if fold(word) not in known_words()]
    names = list(filter(_may_be_name, unknown))
    rare = [word for word in names if counts[word] <= max(1, cells / 10)]
    if any(len(word) > 3 and word.istitle() and fold(word) in person_names() for word in rare):
        return True
    are_generated = len(names) > 2 * _FEWEST and len({word[:2] for word in names if word.isupper()}) == 1
    return len(names) > len(unknown) / 2 and bool(rare or names[2:]) and not are_generated


def _are_initials(shapes: Counter[str]) -> bool:
    found = {shape: each for shape in shapes if (each := _INITIALS.fullmatch(shape))}
    letters = {"".join(LETTERS.findall(each[1] or each[2])) for each in found.values()}
    fitting = sum(shapes[shape] for shape in found)
    return fitting >= _MOSTLY * shapes.total() and len(letters) >= max(_FEWEST + 1, min(fitting / 2, 40))


def _in_numbers(cells: pa.Array) -> str:
    sample: list[str] = _spread(cells, _SAMPLED)
    if not sample:
        return ""
    if _mostly(sample, _has_checksum(sample)):
        return "national number"
    packed = _mostly(sample, lambda cell: any(map(_is_packed_date, _EIGHT_DIGITS.findall(cell))))
    if packed or matching(cells, date_pattern()).any() or _hold_short_dates(sample):
        return "date"
    return "record number" if _are_scattered(sample, len(cells)) else ""


def _mostly(cells: Sequence[str], holds: Callable[[str], object]) -> bool:
    return sum(bool(holds(cell)) for cell in cells) >= _MOSTLY * len(cells)


def _has_checksum(sample: Sequence[str]) -> Callable[[str], bool]:
    """The test of the national number that the first cells fit best."""
    first = [cell for cell in sample[:10] if sum(map(str.isdigit, cell.lstrip("0"))) > 6]
    if len(first) < _FEWEST:
        return lambda _: False
    return max(_checksums(), key=lambda is_valid: sum(map(is_valid, first)))


@cache
def _checksums() -> list[Callable[[str], bool]]:
    return [import_module(f"stdnum.{name}").is_valid for name in spellings("checked_number")]


def _is_packed_date(digits: str) -> bool:
    year_last = digits[4:6] in ("19", "20") and is_date(f"{digits[:2]}/{digits[2:4]}/{digits[4:]}")
    return year_last or is_date(digits)


def _hold_short_dates(sample: Sequence[str]) -> bool:
    """Six digits are dates if they fit one order, and each part varies as a serial number's would not."""
    found = [(int(f[1]), int(f[3]), int(f[4])) for f in map(_THREE_PAIRS.search, sample) if f]
    if (
        len(found) < max(_FEWEST, _MOSTLY * len(sample))
        or min(map(len, map(set, zip(*found, strict=True)))) < 3
    ):
        return False
    return any(
        sum(1 <= parts[day] <= 31 and 1 <= parts[month] <= 12 for parts in found) >= 0.9 * len(found)
        and max(parts[3 - day - month] for parts in found) > 12
        for day, month in ((0, 1), (1, 0), (2, 1))
    )


def _are_scattered(sample: Sequence[str], total: int) -> bool:
    """A study counts its cases up, perhaps site by site. A hospital's long numbers lie far apart."""
    numbers, prefixes = [], {"".join(LETTERS.findall(cell)) for cell in sample}
    is_studys = len(prefixes) <= 2 and min(map(len, prefixes)) > 1
    for cell in sample:
        digits = max((re.sub(r"\D", "", number) for number in _NUMBER.findall(cell)), key=len, default="")
        if len(digits := digits[:30].lstrip("0")) >= (7 if is_studys else 6):
            numbers.append(int(digits))
    if len(set(numbers)) < 2 or len(numbers) < len(sample) / 2:
        return False
    gap = median(high - low for low, high in pairwise(sorted(set(numbers)))) * len(sample) / total
    return gap > 20 and sum(number % 1000 >= 100 for number in numbers) > len(numbers) / 2
