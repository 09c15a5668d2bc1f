from collections import Counter

import pytest

from ssm_local.api.standards import load_target
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.convert import convert
from ssm_local.values.propose import ValueMapper


@pytest.fixture(scope="session")
def propose(gdc):
    """Proposes a value map for cells given as `a|b|c`, with no encoder."""
    mapper = ValueMapper(gdc, load_target().examples, lambda: load_target().matcher.meanings)

    def proposed(header, cells, target, *, site=None, likely_site=None, value_labels=None):
        counts = Counter(cells.split("|"))
        column = Column(ColumnKey(header), 0, value_labels=value_labels or {})
        return mapper.propose(profile_cells(column, counts), counts, gdc.variable(target), site, likely_site)

    return proposed


@pytest.fixture(scope="session")
def written(gdc, propose):
    """What is written for each cell, unreviewed: its value, or else the outcome's name."""

    def values(header, cells, target, **options):
        results = convert(cells.split("|"), propose(header, cells, target, **options), gdc.variable(target))
        return [result.values[0] if result.values else result.outcome.name for result in results]

    return values
