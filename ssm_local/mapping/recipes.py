"""Proposes the formulas that a table allows, for the variables that its standard has and nothing feeds."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ssm_local.cells import units
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, words
from ssm_local.formulas import clinical
from ssm_local.formulas.formula import Input
from ssm_local.mapping.mapping import Constant, Link, Mapping
from ssm_local.mapping.names import header_is, variable_is, variables_for
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.roles import likeliest_index_date
from ssm_local.meaning.header_words import roles_in
from ssm_local.standards import table_profile
from ssm_local.standards.public_words import public_among
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.value_map import Several, ValueMap

_MOSTLY, _SOME = 0.7, 0.2  # Shares of a column's rows.
_TNM = re.compile(r"T ?(?:is|[0-4xXa]).{0,12}N ?[0-3xX]")
_MARKERS = {"ER": "ESR1", "PR": "PGR", "HER2": "ERBB2"}  # With their genes.
_SEVERAL_MARKERS = re.compile(r"(?i)(?<![a-z])(ER|PR|PgR|HER-? ?2)\W.*(?<![a-z])(ER|PR|PgR|HER-? ?2)\W")
_TWO_NUMBERS = re.compile(r"^(\d{1,3}) ?(?:/|of) ?(\d{1,3})(?: ?mmHg)?$")
_ICD_10 = re.compile(r"^[CD]\d\d(\.?\d{1,3})?$")
_MOST_TESTS = 100


class Recipe(NamedTuple):
    name: str
    target: str
    formula: str
    reason: str = ""
    values: ValueMap = ValueMap()  # What is known of its unit and its lists.
    constant: Constant | None = None  # It names the record, and gives it a group.


class Recipes:
    """What cells and headers alone tell is kept, since a review asks again after every decision."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer, self._cells, self._standard = proposer, proposer.cells, proposer.standard
        self._variables = cache(partial(variables_for, standard=self._standard))
        self._splits = cache(self._splits_of)
        self._tests = cache(self._tests_of)

    def __call__(self, mapping: Mapping) -> Iterator[Recipe]:
        links = [link for link in mapping.links if link.column in self._cells.columns]
        columns = [key for key in self._cells.columns if key not in mapping.keys]
        self._cells.profile_all()
        targets: dict[ColumnKey, tuple[str, ...]] = defaultdict(tuple)
        for link in links:
            targets[link.column] += (link.target,)
        for column in columns:
            for recipe in self._splits(column, targets[column]):
                if self._is_wanted(recipe, column, links):
                    yield recipe
        # No date is any of these, whatever it was matched to.
        fed = {link.target for link in links if self._cells.profile(link.column).kind != Kind.DATE}
        combining = (*self._combined(links), *self._from_dates(mapping))
        long = (recipe for part in self._cells.parts for recipe in self._tests(part))
        yield from (recipe for recipe in combining if recipe.target not in fed)
        yield from long

    def _for(self, kind: str, name: str, formula: str, reason: str, **values: Any) -> list[Recipe]:
        """A recipe for the standard's variable of that kind, if it has one."""
        return [Recipe(name, v.id, formula, reason, ValueMap(**values)) for v in self._variables(kind)[:1]]

    def _marker(self, name: str, formula: str, reason: str) -> list[Recipe]:
        """Where one variable takes the result of any test, the marker's gene goes beside it."""
        recipes, gene = self._for(name, name, formula, reason), _MARKERS[name]
        if not recipes or not variable_is("any_result", recipes[0].target, self._standard):
            return recipes
        return [
            recipes[0]._replace(constant=Constant(variable.id, gene, gene, decided_by=DecidedBy.MODEL))
            for variable in self._variables("gene")[:1]
        ]

    def _is_wanted(self, recipe: Recipe, column: ColumnKey, links: Sequence[Link]) -> bool:
        """Unless another column feeds its variable. Each test or treatment is a record of its own."""
        roles = self._standard.roles
        repeats = recipe.target in (roles.test_result, *roles.name_a_record)
        return not any(
            link.target == recipe.target and link.column != column and link.status == Status.MATCHED
            for link in links
            if not repeats or (recipe.constant and recipe.constant.group in link.group.split())
        )

    def _splits_of(self, column: ColumnKey, targets: tuple[str, ...]) -> list[Recipe]:
        """One cell into several variables."""
        profile, cell, found = self._cells.profile(column), Input(str(column), False), list[Recipe]()
        if profile.numbers or profile.sensitive or not profile.frequent:
            return found

        def share(fits: Callable[[str], object]) -> float:
            return sum(rows for text, rows in profile.frequent if fits(text)) / sum(
                n for _, n in profile.frequent
            )

        def is_about(header: str, *kinds: str) -> bool:
            linked = (variable_is(kind, target, self._standard) for kind in kinds for target in targets)
            return header_is(header, column, self._standard) or any(linked)

        reason = f"a part of each cell of {column}"
        if share(_TNM.search) >= _MOSTLY:
            said = roles_in(column.header)
            prefix = "p" if "scope.pathologic" in said else "c" if "scope.clinical" in said else ""
            unmarked = f', "{prefix}"' if prefix else ""
            for name in (f"{prefix}{axis}" for prefix in ("p", "c", "") for axis in "TNM"):
                if share(partial(_has_category, name, prefix)):
                    found += self._for(name, name, f'tnm({cell}, "{name}"{unmarked})', reason)
        if share(_SEVERAL_MARKERS.search) >= _MOSTLY:
            for name in (name for name in _MARKERS if share(re.compile(name[:3], re.IGNORECASE).search)):
                found += self._marker(name, f'marker({cell}, "{name}")', reason)
        if share(_TWO_NUMBERS.search) >= _MOSTLY:
            if is_about("blood_pressure", "systolic", "diastolic"):
                found += self._for("systolic", "Systolic pressure", f"part({cell}, 1)", reason)
                found += self._for("diastolic", "Diastolic pressure", f"part({cell}, 2)", reason)
            elif is_about("nodes", "nodes_positive", "nodes_tested"):
                found += self._for("nodes_positive", "Nodes positive", f"part({cell}, 1)", reason)
                found += self._for("nodes_tested", "Nodes examined", f"part({cell}, 2)", reason)
        if share(lambda text: letters(text.partition("+")[0]) in clinical.regimens()) >= _SOME:
            name, reason = f"Agents of {column.header}", "the usual agents of each regimen"
            found += self._for("agent", name, f"agents({cell})", reason, several=Several.SPLIT)
        is_other = "o" in words(column.header) or "topo" in column.header.lower()
        is_other |= "when.death" in roles_in(column.header)
        if share(_ICD_10.search) >= _MOSTLY and is_about("icd_10", "icd_10") and not is_other:
            reason = "the site of a primary malignancy; secondary and benign codes give none"
            found += self._for("origin", "Site of origin", f"icd10_site({cell})", reason)
            found += self._for("primary_site", "Primary site", f"icd10_site({cell})", reason)
            found += self._for(
                "tumor_kind", "Kind of tumor", f"icd10_kind({cell})", "what the ICD-10 code says"
            )
        return found

    def _combined(self, links: Sequence[Link]) -> Iterator[Recipe]:
        """Several columns into one, within one part and one record."""

        def measures(kind: str, unit: str) -> dict[tuple[str, str], str]:
            found = {}
            for link in (
                x for x in links if x.status == Status.MATCHED and variable_is(kind, x.target, self._standard)
            ):
                if factor := units.conversion(self._standard.variable(link.target).unit, unit):
                    value = Input(str(link.column), True)
                    found[link.column.part, link.group] = (
                        f"{value}" if factor.factor == 1 else f"({value} * {factor.factor:g})"
                    )
            return found

        heights = measures("height", "m")
        for (part, group), weight in measures("weight", "kg").items():
            if height := heights.get((part, group)) or next(iter(heights.values()), None):
                formula = f"round({weight} / {height} ** 2, 1)"
                yield from self._for(
                    "bmi", f"BMI {group}".strip(), formula, "the weight over the height squared"
                )
        years = measures("years_smoked", "years")
        for where, cigarettes in measures("cigarettes", "cigarettes").items():
            if where in years:
                formula = f"round({cigarettes} / 20 * {years[where]}, 1)"
                yield from self._for("pack_years", "Pack-years", formula, "packs a day, times the years")

    def _from_dates(self, mapping: Mapping) -> Iterator[Recipe]:
        """A time and a status, from the dates of the patient's own row."""
        dates = [
            k
            for k in self._cells.columns
            if k.part == mapping.main_part and self._cells.profile(k).kind == Kind.DATE
        ]

        def date_of(event: str) -> Input | None:
            found = [
                key
                for key in dates
                if {r for r in roles_in(key.header) if r.startswith(("when", "whose"))} == {event}
            ]
            is_read = found and any(
                link.values.unit == units.DATE
                for link in mapping.links_of(found[0])
                if link.status == Status.MATCHED
            )
            return Input(str(found[0]), bool(is_read)) if len(found) == 1 else None

        death, last, relapse = map(date_of, ("when.death", "when.last", "when.recurrence"))
        if not death:
            return
        alive = f'"Alive" if filled({last}) else None' if last else "None"
        formula = f'"Dead" if filled({death}) else {alive}'
        yield from self._for("vital_status", "Vital status", formula, "if every death has its date")
        index = (
            mapping.index_date.column
            if mapping.index_date
            else likeliest_index_date(mapping, self._cells, self._standard)
        )
        if not (index and last):
            return
        start, reason = Input(str(index), False), f"from {index} to the event, or else to the last contact"
        ends = {"survival_time": ("Survival", f"{death}, {last}")}
        if relapse:
            ends["relapse_free_time"] = "Relapse-free survival", f"{relapse}, {death}, {last}"
            formula = f'"Yes" if filled(first({relapse}, {death})) else "No" if filled({last}) else None'
            yield from self._for(
                "relapse_free_status", "Relapse or death", formula, "if every event has its date"
            )
        for kind, (name, end) in ends.items():
            for variable in [v for v in self._variables(kind) if units.is_time(v.unit)][:1]:
                yield Recipe(name, variable.id, f"days({start}, first({end}))", reason, ValueMap(unit="days"))

    def _tests_of(self, part: str) -> list[Recipe]:
        """Long results. A test that has a variable of its own gets a column of its own."""
        columns = [key for key in self._cells.columns if key.part == part]
        test, value = (
            next((k for k in columns if header_is(kind, k, self._standard)), None)
            for kind in ("test_name", "test_value")
        )
        if not test or not value or test == value or self._cells.profile(test).sensitive:
            return []
        unit, result = (
            next((k for k in columns if letters(k.header).endswith(("unit", "units", "resu"))), None),
            f"[{value}]",
        )
        result = f"first(join({result}, [{unit}]), {result})" if unit else result
        found, names = [], [name for name, _ in self._cells.profile(test).frequent[:_MOST_TESTS]]
        for name in sorted(public_among(names)):
            results = self._cells[value].at(self._cells[test].rows_with([name]))
            variable = self._standard.find(
                self._proposer.match_column(results.profiled_as(Column(ColumnKey(name), 0))) or ""
            )
            is_long = variable and table_profile.fits(variable, self._standard.profile.tables.results)
            if (
                variable
                and not is_long
                and not (variable.node and self._standard.roles.test_value.startswith(f"{variable.node}."))
            ):
                formula = (
                    f"{result if variable.unit else f'[{value}]'} if [{test}] == "
                    f"{json.dumps(name, ensure_ascii=False)} else None"
                )
                found.append(Recipe(name, variable.id, formula, f"the results of one test in {value}"))
        return found


def _has_category(name: str, unmarked: str, cell: str) -> bool:
    try:
        return bool(clinical.tnm(cell, name, unmarked))
    except ValueError:
        return False
