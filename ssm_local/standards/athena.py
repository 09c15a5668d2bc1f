"""The user's own OMOP vocabulary, read from Athena's files into SQLite and searched by words."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ssm_local.core.errors import SsmError
from ssm_local.core.files import flush, move, writing
from ssm_local.core.folders import data_folder
from ssm_local.core.permissions import keep_private, make_private_folder
from ssm_local.core.progress import Progress, silent
from ssm_local.core.scratch import scratch_in
from ssm_local.core.text import words

FILE = "vocabulary.sqlite"
NO_CONCEPT = "0"
_CONCEPTS, _SYNONYMS = "concept.csv", "concept_synonym.csv"
_COLUMNS = ("concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_code")
_LINES_A_REPORT = 50_000
_MOST_WORDS, _BEGINNING = 12, 5
_COMMON = 20_000  # Names that have a word.
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE concept (id INTEGER PRIMARY KEY, name, domain, vocabulary, code COLLATE NOCASE);
    CREATE TABLE name (concept INTEGER, text COLLATE NOCASE, domain);
    CREATE VIRTUAL TABLE word USING fts5(text, domain, content = name, tokenize = 'porter unicode61');
"""
_INDEXES = """
    INSERT INTO name SELECT id, name, domain FROM concept;
    INSERT INTO word (word) VALUES ('rebuild');
    CREATE INDEX by_text ON name (text);
    CREATE INDEX by_code ON concept (code);
    CREATE INDEX by_domain ON concept (domain);
"""


class Concept(NamedTuple):
    """A standard concept of the OMOP vocabulary."""

    id: int
    name: str
    domain: str
    vocabulary: str
    code: str

    def __str__(self) -> str:
        return f"{self.name} ({self.vocabulary} {self.code})"


class Vocabulary:
    """An empty `domain` stands for any."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM concept").fetchone()[0])

    def concept(self, spelt: str) -> Concept | None:
        is_id = spelt.isascii() and spelt.isdigit() and len(spelt) < 19
        return next(iter(self._select("id = ?", "", int(spelt))), None) if is_id else None

    def called(self, text: str, domain: str) -> list[Concept]:
        """Those with this name or synonym."""
        return self._select("id IN (SELECT concept FROM name WHERE text = ?)", domain, text)

    def coded(self, text: str, domain: str) -> list[Concept]:
        return self._select("code = ?", domain, text)

    def few_of(self, domain: str, most: int) -> list[Concept]:
        """All of a domain, if it has no more than `most`."""
        found = self._database.execute("SELECT * FROM concept WHERE domain = ? LIMIT ?", (domain, most + 1))
        concepts = [Concept(*row) for row in found]
        return concepts if len(concepts) <= most else []

    def worded_like(self, text: str, domain: str, count: int) -> list[Concept]:
        """Those with all of its words or, if none has, with the most telling of them."""
        said = [word for word in words(text) if word.isalnum()][:_MOST_WORDS]
        # A word that no name has may be misspelt, so its beginning stands for it.
        terms = (f'"{word}"' if self._uses(f'"{word}"') else f'"{word[:_BEGINNING]}"*' for word in said)
        uses = {term: names for term in terms if (names := self._uses(term))}
        rare = [term for term, names in uses.items() if names < _COMMON] or uses
        within = ' AND domain : "{}"'.format(" ".join(words(domain))) if words(domain) else ""
        best = (
            "id IN (SELECT concept FROM name WHERE rowid IN "
            "(SELECT rowid FROM word WHERE word MATCH ? ORDER BY bm25(word, 1, 0), rowid LIMIT ?))"
        )
        # Ranking every name that has a common word would take seconds.
        for query in (" ".join(uses), f"({' OR '.join(rare)}) AND ({' OR '.join(uses)})") if uses else ():
            if found := self._select(best, domain, f"text : ({query}){within}", count):
                return found
        return []

    def _uses(self, term: str) -> int:
        """How many names have it, up to `_COMMON`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM word WHERE word MATCH ? LIMIT ?)"
        return int(self._database.execute(query, (f"text : {term}", _COMMON)).fetchone()[0])

    def _select(self, condition: str, domain: str, *values: object) -> list[Concept]:
        query = f"SELECT * FROM concept WHERE {condition} AND ? IN ('', +domain) ORDER BY id LIMIT 100"
        return [Concept(*row) for row in self._database.execute(query, (*values, domain))]


def vocabulary_file() -> Path:
    return data_folder() / FILE


@contextmanager
def opened() -> Iterator[Vocabulary | None]:
    """None if the user has added none."""
    if not (file := vocabulary_file()).exists():
        yield None
        return
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield Vocabulary(database)
    except sqlite3.DatabaseError:
        raise SsmError("The vocabulary is damaged. Add it again with `ssm-local vocabulary add`.") from None


def keep(path: Path, progress: Progress = silent) -> int:
    """Keep the valid standard concepts of a download, in place of any earlier one. Returns their number."""
    files = {file.name.lower(): file for file in (path.parent if path.is_file() else path).glob("*")}
    if _CONCEPTS not in files or (path.is_file() and path != files[_CONCEPTS]):
        raise SsmError(f"{path} has no CONCEPT.csv. Give the folder of Athena's download, unpacked.")
    lines = _lines(files[_CONCEPTS], (*_COLUMNS, "standard_concept", "invalid_reason"), progress)
    final = vocabulary_file()
    with writing(final):
        make_private_folder(final.parent)
        with scratch_in(final.parent) as scratch:
            (file := scratch / FILE).touch()
            keep_private(file)
            count = _build(file, (line[:5] for line in lines if line[5:] == ("S", "")), files, progress)
            if not count:
                raise SsmError(f"{files[_CONCEPTS]} lists no standard concept.")
            flush(file)
            move(file, final)
    return count


def _build(
    file: Path, concepts: Iterable[tuple[str, ...]], files: dict[str, Path], progress: Progress
) -> int:
    with closing(sqlite3.connect(file)) as database:
        try:
            database.executescript(_TABLES)
            database.executemany("INSERT INTO concept VALUES (?, ?, ?, ?, ?)", concepts)
            if _SYNONYMS in files:
                database.executemany(
                    "INSERT INTO name SELECT id, ?, domain FROM concept WHERE id = ?",
                    _lines(files[_SYNONYMS], ("concept_synonym_name", "concept_id"), progress),
                )
            progress("Indexing the vocabulary", 0, 0)
            database.executescript(_INDEXES)
        except sqlite3.IntegrityError:
            raise SsmError(f"{files[_CONCEPTS]} has an id that is repeated, or is no number.") from None
        except sqlite3.OperationalError as error:
            raise SsmError(f"Cannot write the vocabulary: {error}.") from None
        return len(Vocabulary(database))


def _lines(file: Path, columns: tuple[str, ...], progress: Progress) -> Iterator[tuple[str, ...]]:
    """Athena's files have tabs and no quotes, whatever their names say."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            header = lines.readline(10_000).rstrip("\r\n").lower().split("\t")
            if lacking := [column for column in columns if column not in header]:
                raise SsmError(f"{file} is not as Athena wrote it: it needs tabs, and a column {lacking[0]}.")
            chosen, size = itemgetter(*map(header.index, columns)), file.stat().st_size
            done = 0
            for number, line in enumerate(lines, 2):
                done += len(line)
                if number % _LINES_A_REPORT == 0:
                    progress(f"Reading {file.name}", done, size)
                if len(fields := line.rstrip("\r\n").split("\t")) == len(header):
                    yield chosen(fields)
                elif line.strip():
                    raise SsmError(f"Line {number:,} of {file} is cut short or damaged. Unpack it again.")
    except OSError as error:
        raise SsmError(f"Cannot read {file}: {error.strerror}.") from None
