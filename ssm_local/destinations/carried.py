"""Carried columns, as attributes of the user's own in a standard that allows them."""

import re
from dataclasses import replace

from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import fold
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.variable_column import resolve
from ssm_local.standards.standard import ValueType, Variable

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?|")


def with_carried(cohorts: list[Cohort]) -> tuple[list[Cohort], list[Variable]]:
    """A header is one attribute in every cohort."""
    standard = cohorts[0].standard
    if not (nodes := standard.profile.tables.takes_carried):
        return cohorts, []
    own: dict[str, Variable] = {}
    names = {variable.name.upper() for variable in standard.variables}
    carried = [(cohort, feed) for cohort in cohorts for feed in cohort.carried]
    for header in dict.fromkeys(feed.variable.name for _, feed in carried):
        alike = [(cohort, feed) for cohort, feed in carried if feed.variable.name == header]
        differs = any(
            resolve([f], c.cases, int(c.cases.max(initial=0)) + 1).conflicts.any() for c, f in alike
        )
        is_number = all(_PLAIN_NUMBER.fullmatch(as_text(values)) for _, f in alike for values in f.values)
        label = alike[0][1].columns[0].header
        name = re.sub(r"[^a-z0-9]+", "_", fold(label)).strip("_").upper()
        name = name if name[:1].isalpha() else f"COLUMN_{name}".rstrip("_")
        while name in names:
            name += "_OWN"
        names.add(name)
        kind = ValueType.NUMBER if is_number else ValueType.TEXT
        own[header] = Variable(nodes[-1 if differs else 0], name, label, kind, label=label)

    def extended(cohort: Cohort) -> Cohort:
        feeds = []
        for feed in cohort.carried:
            variable, values = own[feed.variable.name], feed.values
            if variable.is_numeric:
                values = [tuple(parse_number(str(value)) or 0 for value in each) for each in values]
            feeds.append(replace(feed, variable=variable, values=values))
        return replace(cohort, feeds=[*cohort.feeds, *feeds])

    return list(map(extended, cohorts)), list(own.values())
