"""Builds a mapping from column matches, and changes it one link at a time."""

from collections.abc import Callable, Iterable, Sequence
from collections.abc import Mapping as Lookup
from dataclasses import dataclass, replace

from ssm_local.cells.numbers import TRUTHS
from ssm_local.cells.units import DATE, is_numeric, takes_dates, unit_choices, variable_unit
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import words
from ssm_local.mapping import roles
from ssm_local.mapping.groups import NAMES_OF_TESTS, TEST_VALUE, TREATMENT_TYPE, constants_of, grouped
from ssm_local.mapping.mapping import CASE_ID, FOLLOWS, CaseKey, IndexDate, Link, Mapping, NoMatch, Site
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.public_words import public_among
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey
from ssm_local.values.categories.sites import derived_targets, suggest_site
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.numbers.doubts import held_to_units, rechecked
from ssm_local.values.numbers.measures import propose_measure
from ssm_local.values.value_map import ValueMap

# Takes a column's profile, the count of each of its cells, the variable, and the cohort's site.
ProposeValues = Callable[[ColumnProfile, Lookup[str, int], Variable, Site | None], ValueMap]

SECOND_KEY = "another column is the case key"
CENSORED = "patients with no such event have a time too, so the link needs a condition"
UNNAMED_TEST = "nothing says which test the numbers are of"
DOUBTS = (SECOND_KEY, CENSORED, UNNAMED_TEST)
_CELLS_RECHECKED = 1000
_AGE_AT_DIAGNOSIS = "diagnosis.age_at_diagnosis"
_EVENTS = (".days_to_progression", ".days_to_recurrence", ".days_to_death")
_SURVIVAL = frozenset({"os", "pfs", "dfs", "rfs", "efs", "dss", "pfi", "dfi", "survival", "free"})
_SPECIMEN_NODES = {"sample": "sample", "specimen": "sample", "aliquot": "aliquot", "slide": "slide"}


def held_back_as(link: Link, mapping: Mapping, variable: Variable, cells: EncodedTable) -> str:
    """The identifying data that keeps a link out of every output, or "". Dates may become days or years."""
    if link.column in mapping.keep_sensitive:
        return ""
    sensitive = cells.sampled_profile(link.column).sensitive
    return "" if sensitive == "date" and takes_dates(variable) else sensitive


def links_from(matches: Iterable[ColumnMatch]) -> list[Link | NoMatch]:
    return [
        Link(match.key, match.target, match.status, match.confidence, match.decided_by, reason=match.reason)
        if match.target
        else NoMatch(match.key, match.decided_by)
        for match in matches
    ]


def _doubted(link: Link, *, names_test: bool) -> Link:
    """A model's match may name the right variable, and yet not be safe to write."""
    if (link.status, link.decided_by) != (Status.MATCHED, DecidedBy.MODEL):
        return link
    if link.target == CASE_ID:
        return replace(link, status=Status.REVIEW, reason=SECOND_KEY)
    if link.target.endswith(_EVENTS) and not _SURVIVAL.isdisjoint(words(link.column.header)):
        return replace(link, status=Status.REVIEW, reason=CENSORED)
    if link.target == TEST_VALUE and not names_test:
        return replace(link, status=Status.REVIEW, reason=UNNAMED_TEST)
    return link


def _without_private_cells(values: ValueMap, variable: Variable) -> ValueMap:
    """A column in review may hold anything. Cells that stay unsettled when unlisted need not be listed."""
    public = set(public_among([cell.raw for cell in values.cells]))
    doubted = [cell.raw for cell in values.cells if cell.status == Status.REVIEW and cell.raw not in public]
    unlisted = convert(doubted, replace(values, cells=(), status=Status.MATCHED), variable)
    left_out = {
        raw for raw, result in zip(doubted, unlisted, strict=True) if result.outcome == Conversion.UNSETTLED
    }
    return replace(values, cells=tuple(cell for cell in values.cells if cell.raw not in left_out))


@dataclass(frozen=True)
class Proposer:
    standard: Standard
    cells: EncodedTable
    propose_values: ProposeValues

    def empty(self) -> Mapping:
        return Mapping(self.standard.name, self.standard.version)

    def extend(
        self,
        mapping: Mapping,
        decided: Sequence[Link | NoMatch],
        *,
        derive: bool = True,
        progress: Progress = silent,
    ) -> Mapping:
        """Add links, each with a proposed value map and record group, and propose what follows from them."""
        links = [self.placed(link) for link in decided if isinstance(link, Link)]
        unmatched = [entry for entry in decided if isinstance(entry, NoMatch)]
        self.cells.load((link.column for link in links), progress)
        mapping = self._with_case_key(replace(mapping, no_match=(*mapping.no_match, *unmatched)), links)
        key = mapping.case_key and mapping.case_key.column
        names_tests = any(link.target in NAMES_OF_TESTS for link in (*mapping.links, *links))
        links = [
            _doubted(link, names_test=names_tests or self._names_test(link))
            for link in links
            if (link.column, link.target) != (key, CASE_ID)
        ]
        mapping = self._with_proposed_site(mapping, links)
        if derive and self.standard.is_gdc:
            links += self._derived(mapping, links)
        typed = any(link.target == TREATMENT_TYPE for link in (*mapping.links, *links))
        for done, link in enumerate(links):
            progress("Mapping values", done, len(links))
            column = self.cells.columns[link.column]
            mapping = grouped(mapping, self.with_values(mapping, link), self.standard, column, typed=typed)
        return self._with_proposed_index_date(mapping)

    def decide(self, mapping: Mapping, column: ColumnKey, target: str | None) -> Mapping:
        """A person's decision on a column, in place of whatever the column fed. None is no match."""
        if target is None:
            return mapping.with_no_match(column)
        target = self.standard.variable(target).id
        if same := next((link for link in mapping.links_of(column) if link.target == target), None):
            return self.refresh(mapping.with_confirmed(same), column)
        if target == CASE_ID:
            mapping = replace(mapping, case_key=None)
        return self.extend(mapping.without_column(column), [Link(column, target)])

    def with_values(self, mapping: Mapping, link: Link) -> Link:
        """The link with a proposal for each cell, and for the unit, that is not settled yet."""
        variable = self.standard.find(link.target)
        if not variable or link.target == CASE_ID or held_back_as(link, mapping, variable, self.cells):
            return link
        profile = self.cells.profile(link.column)
        if link.status != Status.MATCHED and variable.type == ValueType.CATEGORY and not profile.complete:
            return link  # Probably free text, which must not be copied into a mapping file.
        proposed = self._proposed_values(link, profile, variable, mapping.site)
        if link.status != Status.MATCHED:
            proposed = _without_private_cells(proposed, variable)
        old = link.values
        permitted = {None, *(value.value for value in variable.values)}
        kept = [  # What a model settled for another target is proposed again.
            cell
            for cell in old.cells
            if cell.status != Status.REVIEW
            and (cell.decided_by != DecidedBy.MODEL or cell.value in permitted)
        ]
        cells = {cell.raw: cell for cell in (*proposed.cells, *kept)}
        is_set = old.unit in unit_choices(variable)
        is_set |= not (old.unit or variable_unit(variable)) and (old.negate or old.decimal_mark != ".")
        unit = old if is_set and old.status == Status.MATCHED else proposed
        return replace(link, values=replace(unit, cells=tuple(cells.values()), several=old.several))

    def refresh(self, mapping: Mapping, column: ColumnKey | None = None) -> Mapping:
        """Propose again what is unsettled, in one column or in all: after a new extract, say."""
        wanted = [column] if column else self.cells.columns
        links = [self.with_values(mapping, link) if link.column in wanted else link for link in mapping.links]
        return self._with_proposed_index_date(replace(mapping, links=tuple(links)))

    def recheck(self, mapping: Mapping) -> Mapping:
        """The mapping, without the units, orders of day and month and decimal marks that the table belies."""

        def checked(column: ColumnKey, values: ValueMap) -> ValueMap:
            if column not in self.cells.columns:
                return values
            return rechecked(values, self.cells[column].distinct[:_CELLS_RECHECKED].to_pylist())

        def checked_link(link: Link) -> Link:
            variable = self.standard.find(link.target)
            if not (variable and is_numeric(variable) and link.column in self.cells.columns):
                return link
            said = () if link.when else roles.units_beside(link.column, self.cells, variable)
            return replace(link, values=held_to_units(checked(link.column, link.values), said))

        links = list(map(checked_link, mapping.links))
        index = mapping.index_date
        if index and checked(index.column, ValueMap((), DATE, index.date_order)).status == Status.REVIEW:
            index = replace(index, date_order=None)
        return replace(mapping, links=tuple(links), index_date=index)

    def with_index_date(self, mapping: Mapping, column: ColumnKey, *, confirmed: bool = True) -> Mapping:
        if mapping.index_date and mapping.index_date.column == column and mapping.index_date.date_order:
            return replace(mapping, index_date=replace(mapping.index_date, confirmed=confirmed))
        dates = propose_measure(self.cells.profile(column), self.cells.counts(column), roles.DAYS_TO_INDEX)
        order = dates.date_order if dates.status == Status.MATCHED else None
        return replace(mapping, index_date=IndexDate(column, confirmed, order))

    def placed(self, link: Link) -> Link:
        """The link with its target in full, on the node or the twin that its header and cells call for."""
        target = self.standard.variable(link.target).id
        by_model = link.decided_by == DecidedBy.MODEL
        if target == CASE_ID and (by_model or link.target != CASE_ID):
            nodes = [_SPECIMEN_NODES[word] for word in words(link.column.header) if word in _SPECIMEN_NODES]
            target = f"{nodes[-1]}.submitter_id" if nodes else target
        elif target == TREATMENT_TYPE and by_model and self.standard.is_gdc:
            answers = {cell.lower() for cell, _ in self.cells.profile(link.column).frequent}
            target = "treatment.treatment_or_therapy" if answers <= TRUTHS.keys() else target
        return replace(link, target=target if self.standard.find(target) else CASE_ID)

    def _names_test(self, link: Link) -> bool:
        column = self.cells.columns[link.column]
        return link.target == TEST_VALUE and not constants_of(column, link, self.standard).keys().isdisjoint(
            NAMES_OF_TESTS
        )

    def _proposed_values(
        self, link: Link, profile: ColumnProfile, variable: Variable, site: Site | None
    ) -> ValueMap:
        said = roles.units_beside(link.column, self.cells, variable)
        if len(said) == 1:
            labels = (*profile.column.labels, f"in {min(said)}")
            profile = replace(profile, column=replace(profile.column, labels=labels))
        return held_to_units(
            self.propose_values(profile, self.cells.counts(link.column), variable, site), said
        )

    def _with_case_key(self, mapping: Mapping, links: Sequence[Link]) -> Mapping:
        if mapping.case_key:
            return mapping
        claims = [link for link in links if link.target == CASE_ID]
        decided = [link.column for link in claims if link.decided_by != DecidedBy.MODEL]
        ruled_out = {entry.column for entry in mapping.no_match if entry.decided_by != DecidedBy.MODEL}
        claimants = decided or [link.column for link in claims]
        key = roles.likeliest_case_key(self.cells, claimants, ruled_out)
        return mapping.with_case_key(CaseKey(key, confirmed=decided == [key])) if key else mapping

    def _derived(self, mapping: Mapping, links: Sequence[Link]) -> list[Link]:
        fed = {item.target for item in (*mapping.links, *links)} | {c.target for c in mapping.constants}
        derived = []
        for link in sorted(links, key=lambda link: link.status != Status.MATCHED):
            reason = f"{FOLLOWS} {link.target}"
            for target in derived_targets(link.target):
                if target not in fed and self.standard.find(target):
                    fed.add(target)
                    derived.append(replace(link, target=target, decided_by=DecidedBy.MODEL, reason=reason))
            if link.target == "demographic.days_to_birth" and self._gives_exact_age(link, links):
                sure = link.status == Status.MATCHED and self._counts_from_diagnosis(links)
                status = Status.MATCHED if sure else Status.REVIEW
                reason += ", if day 0 is the diagnosis"
                derived.append(
                    Link(link.column, _AGE_AT_DIAGNOSIS, status, None, DecidedBy.MODEL, reason=reason)
                )
        return derived

    def _gives_exact_age(self, birth: Link, links: Sequence[Link]) -> bool:
        numbers = self.cells.profile(birth.column).numbers
        in_years = numbers is not None and max(-numbers.minimum, numbers.maximum) < 150
        return not in_years and all(
            (link.column, link.target) != (birth.column, _AGE_AT_DIAGNOSIS) for link in links
        )

    def _counts_from_diagnosis(self, links: Sequence[Link]) -> bool:
        columns = [link.column for link in links if link.target == "diagnosis.days_to_diagnosis"]
        numbers = [self.cells.profile(column).numbers for column in columns]
        # Dates give an age at diagnosis only once the diagnosis is confirmed as the index date.
        return any(found is None or found.minimum == found.maximum == 0 for found in numbers)

    def _with_proposed_index_date(self, mapping: Mapping) -> Mapping:
        if mapping.index_date or not roles.needs_index_date(mapping, self.standard):
            return mapping
        column = roles.likeliest_index_date(mapping, self.cells)
        return self.with_index_date(mapping, column, confirmed=False) if column else mapping

    def _with_proposed_site(self, mapping: Mapping, links: Sequence[Link]) -> Mapping:
        if mapping.site:
            return mapping
        links = [link for link in links if self.standard.variable(link.target).values]
        site = suggest_site((link.target, self.cells.counts(link.column)) for link in links)
        return replace(mapping, site=Site(site, confirmed=False)) if site else mapping
