"""Writes a standard's corpus, a variable at a time, so that an interrupted run can go on."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import cycle
from pathlib import Path
from random import Random

from ssm_local.core.errors import SsmError
from ssm_local.core.files import write_text
from ssm_local.core.progress import Progress
from ssm_local.core.text import letters, words
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.read.decoding import find_encoding, read_blocks
from ssm_local.training.proposals import Proposal
from ssm_local.training.variants import cell_variant, further_samples, header_variants

GENERATED = "generated.txt"
_ENOUGH_LINES = 5
_SAVES = 200  # At most, in one run: each writes the whole file.
_LONGEST_FIELD = 100
_BLOCK = 1 << 20
_SYNTAX = re.compile(r"\||=>|^[#\s]*##")


def lacking(standard: Standard, examples: Sequence[Example], corpus: Path) -> list[Variable]:
    """The variables with few examples, and with no heading in the generated file."""
    lines = Counter(example.variable for example in examples)
    done = set(_headings(_generated(corpus)))
    return [v for key, v in standard.matchable.items() if key not in done and lines[key] < _ENOUGH_LINES]


def write_corpus(
    standard: Standard,
    proposals: Iterable[tuple[Variable, Proposal]],
    total: int,
    corpus: Path,
    progress: Progress,
) -> None:
    """Add the lines of `total` variables to the generated file."""
    unsaved: list[str] = []
    taken = {letters(name) for v in standard.matchable.values() for name in (v.name, v.label)}

    def save() -> None:
        if unsaved:
            write_text(corpus / GENERATED, "\n".join([*_generated(corpus).splitlines(), *unsaved, ""]))
            unsaved.clear()

    try:
        progress("Writing the corpus", 0, total)
        for done, (variable, proposal) in enumerate(proposals, 1):
            unsaved += [f"## {standard.key(variable)}", *corpus_lines(variable, proposal, taken)]
            if done % (total // _SAVES + 1) == 0:
                save()
            progress("Writing the corpus", done, total)
    finally:
        save()


def corpus_lines(variable: Variable, proposal: Proposal, taken: Collection[str] = ()) -> list[str]:
    """No cell gets an arrow: values are mapped by those, and a small model's synonyms are often wrong."""
    random = Random(variable.id)
    headers = [" ".join(words(variable.name)), *proposal.headers, *header_variants(variable, random)]
    distinct = {letters(header): _field(header) for header in headers if len(letters(header)) > 1}
    own = {letters(variable.name), letters(variable.label)}
    kept = [header for plain, header in distinct.items() if plain in own or plain not in taken]
    columns = [(header, cell_variant(variable, proposal.cells, random)) for header in kept]
    columns += zip(cycle(kept), further_samples(variable, random))
    return [" | ".join([header, *filter(None, map(_field, cells))]) for header, cells in columns]


def import_corpus(standard: Standard, source: Path, corpus: Path) -> Path:
    """Check a corpus file, and copy it into the folder. It replaces an earlier import of the same name."""
    text = "".join(read_blocks(source, find_encoding(source), _BLOCK))
    lines = [line for line in text.splitlines() if line.strip()]
    if not (lines and lines[0].startswith("## ")):
        raise SsmError(f"{source.name} is not a corpus: its first line must be `## ` and a variable's name.")
    for place, line in enumerate(lines):
        if line.startswith("## ") and (name := line[3:].strip()) != NONE:
            lines[place] = f"## {standard.key(standard.variable(name))}"
    path = corpus / f"imported-{source.stem}.txt"
    write_text(path, "\n".join([*lines, ""]))
    return path


def _generated(corpus: Path) -> str:
    path = corpus / GENERATED
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""


def _headings(text: str) -> list[str]:
    return [line[3:].strip() for line in text.splitlines() if line.startswith("## ")]


def _field(text: str) -> str:
    """The text with nothing that the corpus's format would read as its own."""
    return " ".join(_SYNTAX.sub(" ", text[:_LONGEST_FIELD]).split())
