"""The classic matchers, as the `valentine` package implements them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from valentine import algorithms, valentine_match

from ssm_local.core.errors import SsmError
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method
from ssm_local.tables.cells import parse_number
from ssm_local.tables.profile import Kind, Profile
from ssm_local.tables.table import ColumnKey

Cells = Mapping[str, Sequence[str | float]]  # By header.

# Coma and Cupid would keep only their best few pairs, which leaves nothing to rank.
MATCHERS: dict[str, Callable[[], algorithms.BaseMatcher]] = {
    "coma": lambda: algorithms.Coma(delta=1),
    "similarity-flooding": algorithms.SimilarityFlooding,
    "cupid": lambda: algorithms.Cupid(th_accept=0),
    "distribution": algorithms.DistributionBased,
    "jaccard": algorithms.JaccardDistanceMatcher,
}


def classic_method(name: str) -> Method:
    """A column is its commonest cells, and a variable its permissible values or example cells."""
    if name == "cupid":
        _require_nltk_data()

    def answer(labelled: LabelledTable) -> dict[ColumnKey, Answer]:
        variables = labelled.standard.matchable
        keys = {str(profile.column.key): profile.column.key for profile in labelled.profiles}
        tables: list[Cells] = [
            dict(zip(keys, map(_cells, labelled.profiles), strict=True)),
            {key: [v.value for v in found.values] or found.example_cells for key, found in variables.items()},
        ]
        if name == "distribution":
            tables = _as_ranks(tables)
        scores = valentine_match(map(_frame, tables), MATCHERS[name](), instance_sample_size=None)
        ranked = defaultdict(list)
        for pair in sorted(scores, key=lambda pair: (-scores[pair], pair.target_column)):
            if pair.source_table != pair.target_table:
                ranked[keys[pair.source_column]].append(variables[pair.target_column].id)
        return {key: Answer(targets[:DEPTH]) for key, targets in ranked.items()}

    return answer


def _cells(profile: Profile) -> Sequence[str | float]:
    cells = [cell for cell, _ in profile.frequent]
    if profile.kind not in (Kind.INTEGER, Kind.NUMBER):
        return cells
    numbers = (parse_number(cell, profile.decimal_mark) for cell in cells)
    return [int(n) if profile.kind == Kind.INTEGER else n for n in numbers if n is not None]


def _as_ranks(tables: Sequence[Cells]) -> list[Cells]:
    """This matcher writes every cell to a temporary file, but only their order matters to it."""
    distinct = {cell for table in tables for cells in table.values() for cell in cells}
    ordered = sorted(distinct, key=lambda cell: (isinstance(cell, str), cell))
    ranks = {cell: rank for rank, cell in enumerate(ordered)}
    return [{header: [ranks[cell] for cell in cells] for header, cells in table.items()} for table in tables]


def _frame(table: Cells) -> Iterable[object]:
    from pandas import DataFrame, Series

    frame: Iterable[object] = DataFrame(
        {header: Series(cells).convert_dtypes() for header, cells in table.items()}
    )
    return frame


def _require_nltk_data() -> None:
    """Cupid would download what it lacks, with a table open."""
    from nltk import word_tokenize
    from nltk.corpus import stopwords, wordnet

    try:
        word_tokenize("word"), stopwords.words("english"), wordnet.synsets("word")
    except LookupError:
        raise SsmError(
            "Cupid needs NLTK's data. Run `python -m nltk.downloader punkt_tab stopwords wordnet omw-1.4`."
        ) from None
