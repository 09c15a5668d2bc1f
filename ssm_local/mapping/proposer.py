"""Proposes the rest of a mapping from its links: cells, units, record groups and roles."""

from collections.abc import Callable, Sequence
from collections.abc import Mapping as Lookup
from dataclasses import dataclass, replace

from ssm_local.cells.units import DATE
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping import roles
from ssm_local.mapping.forms import with_form_read
from ssm_local.mapping.groups import names_each_row, unnumbered, with_groups
from ssm_local.mapping.header_units import unit_in_header
from ssm_local.mapping.held_back import held_back_as, identifying_key
from ssm_local.mapping.joins import with_parts_joined
from ssm_local.mapping.long_rows import with_long_rows
from ssm_local.mapping.mapping import CaseKey, IndexDate, Link, Mapping, NoMatch, Site
from ssm_local.mapping.private_cells import with_private_cells_in_review
from ssm_local.mapping.shaping import shaped
from ssm_local.matching.result import Caution, ColumnMatch
from ssm_local.standards.standard import Quantity, Standard, ValueType, Variable
from ssm_local.standards.table_profile import fits
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.case_keys import key_like, key_rank
from ssm_local.tables.profile.column_profile import ColumnProfile, Kind
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.categories.sites import suggest_site
from ssm_local.values.numbers.doubts import doubt_about, doubt_about_marks
from ssm_local.values.numbers.measures import propose_measure
from ssm_local.values.value_map import ValueMap

# Takes a column's profile, the count of each of its cells, the variable, and the cohort's site.
ProposeValues = Callable[[ColumnProfile, Lookup[str, int], Variable, Site | None], ValueMap]


@dataclass(frozen=True)
class Proposer:
    standard: Standard
    cells: EncodedTable
    propose_values: ProposeValues
    implied_by: Callable[[Column, Variable], dict[str, str]]  # The values that a header gives.
    match_column: Callable[[ColumnProfile], str | None] = lambda _: None  # Its variable, if that is sure.
    match_table: Callable[[], Sequence[ColumnMatch]] = lambda: ()  # With their candidates.

    def empty(self) -> Mapping:
        return Mapping(self.standard.name, self.standard.version)

    def extend(
        self,
        mapping: Mapping,
        decided: Sequence[Link | NoMatch],
        *,
        derive: bool,
        progress: Progress = silent,
    ) -> Mapping:
        """Add links, each with a proposed value map and record group, and propose what follows from them."""
        links = [link for link in decided if isinstance(link, Link)]
        unmatched = [entry for entry in decided if isinstance(entry, NoMatch)]
        self.cells.load((link.column for link in links), progress)
        mapping = self._with_case_key(replace(mapping, no_match=(*mapping.no_match, *unmatched)), links)
        case_id = self.standard.roles.case_id
        links = [link for link in links if link.target != case_id or link.column not in mapping.keys]
        mapping = self._with_proposed_site(mapping, links)
        links += self._derived(mapping, links) if derive else []
        return self.with_links(mapping, links, progress)

    def with_links(self, mapping: Mapping, links: Sequence[Link], progress: Progress = silent) -> Mapping:
        """Add links, each with a proposed value map and record group."""
        proposed = []
        for done, link in enumerate(links):
            progress("Mapping values", done, len(links))
            link = self.with_values(mapping, with_form_read(self.with_header_read(link), self.cells))
            column = self.cells.columns[link.column]
            if names_each_row(link, self.standard, self.cells):  # The number of `drug1` only counts.
                column = unnumbered(column)
            proposed.append((link, self.implied_by(column, self.standard.variable(link.target))))
        grouped = with_groups(mapping, proposed, self.standard, self.cells)
        return self._with_proposed_index_date(with_long_rows(grouped, len(mapping.links), self))

    def seeing(self, mapping: Mapping) -> "Proposer":
        """The proposer, with the mapping's joined key and derived columns among its cells."""
        return replace(self, cells=shaped(self.cells, mapping, self.standard))

    def with_header_read(self, link: Link) -> Link:
        """The link with what its header says of its origin and its unit."""
        variable = self.standard.find(link.target)
        if not variable or link.column not in self.cells.columns:
            return link
        units = self.standard.find(variable.unit_in)
        unit = units and unit_in_header(self.cells.columns[link.column], units)
        return replace(
            link,
            origin=link.origin
            or (
                roles.origin_named(self.cells.columns[link.column])
                if variable.quantity == Quantity.INTERVAL
                else ""
            ),
            implies=link.implies or (((units.id, unit),) if units and unit else ()),
        )

    def with_values(self, mapping: Mapping, link: Link) -> Link:
        """The link with a proposal for each cell, and for the unit, that is not settled yet."""
        variable = self.standard.find(link.target)
        if (
            not variable
            or link.target == self.standard.roles.case_id
            or (link.column in mapping.keys and self._names_the_patient(link))
            or held_back_as(link, mapping, variable, self.cells)
        ):
            return link
        profile = self.cells.profile_with_mark(link.column)
        if link.status != Status.MATCHED and variable.type == ValueType.CATEGORY and not profile.complete:
            return link  # Probably free text.
        proposed = self._proposed_values(link, profile, variable, mapping.site)
        proposed = with_private_cells_in_review(proposed, variable, profile.column)
        old = link.values
        permitted = {None, *(value.value for value in variable.values)}
        kept = [  # What a model settled for another target is proposed again.
            cell
            for cell in old.cells
            if cell.status != Status.REVIEW
            and (cell.decided_by != DecidedBy.MODEL or cell.value in permitted)
        ]
        cells = {cell.raw: cell for cell in (*proposed.cells, *kept)}
        is_set = bool(old.unit_column or (old.unit and (old.unit == DATE or old.factor(old.unit, variable))))
        is_set &= old.unit != DATE or DATE in variable.unit_choices
        is_set |= not (old.unit or variable.unit) and (old.negate or old.decimal_mark != ".")
        unit = old if is_set and old.status == Status.MATCHED else proposed
        return replace(
            link,
            values=replace(
                unit,
                cells=tuple(cells.values()),
                several=old.several,
                factors=unit.factors or proposed.factors,
                is_checkbox=old.is_checkbox or proposed.is_checkbox,
            ),
        )

    def refresh(self, mapping: Mapping) -> Mapping:
        """Propose again what is unsettled, as after a new extract."""
        links = [
            self.with_values(mapping, self.with_header_read(link))
            if link.column in self.cells.columns
            else link
            for link in mapping.links
        ]
        return self._with_proposed_index_date(replace(mapping, links=tuple(links)))

    def with_index_date(self, mapping: Mapping, column: ColumnKey, *, confirmed: bool = True) -> Mapping:
        old = mapping.index_date if mapping.index_date and mapping.index_date.column == column else None
        order = old.date_order if old else None
        if not order:
            dates = propose_measure(
                self.cells.profile(column), self.cells.counts(column), roles.DAYS_TO_INDEX
            )
            order = dates.date_order if dates.status == Status.MATCHED else None
        event = (old and old.event) or roles.events_of(mapping, [column], self.standard)[column]
        return replace(mapping, index_date=IndexDate(column, confirmed, order, event))

    def _proposed_values(
        self, link: Link, profile: ColumnProfile, variable: Variable, site: Site | None
    ) -> ValueMap:
        values = self.propose_values(profile, self.cells.counts(link.column), variable, site)
        choices = values.unit_choices(variable) if values.unit != DATE and not link.when else []
        choices = [] if link.column in self.cells.sources else choices
        if not (column := roles.unit_column_of(link.column, self.cells, choices)):
            return values
        doubt = doubt_about_marks(profile, self.cells.counts(link.column), None, variable) or doubt_about(
            profile, self.cells.counts(link.column), replace(values, status=Status.REVIEW), variable
        )
        if doubt:
            return replace(values, unit_column=column, status=Status.REVIEW, reason=doubt)
        return replace(
            values,
            unit=None,
            unit_column=column,
            status=Status.MATCHED,
            reason=f"{str(column)!r} gives each row's unit",
        )

    def _with_case_key(self, mapping: Mapping, links: Sequence[Link]) -> Mapping:
        """The column that was matched to the case's identifier, or else one whose header says that it is."""
        if self.cells.table.parts:
            return with_parts_joined(mapping, links, self.cells, self.standard)
        if mapping.case_key:
            return mapping
        case_id, profile = self.standard.roles.case_id, self.cells.profile
        claims = [
            link
            for link in links
            if self._names_the_patient(link) and Caution.SECOND_KEY not in link.cautions
        ]
        decided = [link for link in claims if link.decided_by != DecidedBy.MODEL]
        ruled_out = {entry.column for entry in mapping.no_match if entry.decided_by != DecidedBy.MODEL}
        named = (key for key in key_like(self.cells.columns) if key not in ruled_out)
        options = [link.column for link in decided or claims] or [
            k for k in named if profile(k).kind == Kind.IDENTIFIER
        ]
        if not options:
            return mapping
        column = min(options, key=lambda key: (bool(identifying_key(key, self.cells)), key_rank(key)))
        is_sure = [link.status for link in decided or claims] == [Status.MATCHED]
        by = decided[0].decided_by if decided and is_sure else DecidedBy.MODEL
        return mapping.with_case_key(CaseKey(column, is_sure, by), case_id)

    def _names_the_patient(self, link: Link) -> bool:
        """A match in review to a table's identifier of patients says less than a header does."""
        variable, names = self.standard.find(link.target), self.standard.profile.tables.patient_id
        is_id = bool(variable and fits(variable, names)) and link.status == Status.MATCHED
        return is_id or link.target == self.standard.roles.case_id

    def _derived(self, mapping: Mapping, links: Sequence[Link]) -> list[Link]:
        fed = {item.target for item in (*mapping.links, *links)} | {c.target for c in mapping.constants}
        derived, named = [], self.standard.roles
        for link in sorted(links, key=lambda link: link.status != Status.MATCHED):
            reason = f"follows from {link.target}"
            besides = replace(
                link, decided_by=DecidedBy.MODEL, reason=reason, follows=link.follows or link.target
            )
            for variable in map(self.standard.find, self.standard.variable(link.target).gives):
                if variable and variable.id not in fed:
                    fed.add(variable.id)
                    derived.append(replace(besides, target=variable.id))
            if link.target == named.days_to_birth and self._gives_exact_age(link, links):
                sure = link.status == Status.MATCHED and self._counts_from_diagnosis(links)
                derived.append(
                    replace(
                        besides,
                        target=named.age_at_diagnosis,
                        status=Status.MATCHED if sure else Status.REVIEW,
                        confidence=None,
                        reason=f"{reason}, if day 0 is the diagnosis",
                    )
                )
        return derived

    def _gives_exact_age(self, birth: Link, links: Sequence[Link]) -> bool:
        numbers = self.cells.profile(birth.column).numbers
        in_years = numbers is not None and max(-numbers.minimum, numbers.maximum) < 150
        age = self.standard.find(self.standard.roles.age_at_diagnosis)
        fed = {link.target for link in links if link.column == birth.column}
        return bool(age and age.takes_dates and age.id not in fed) and not in_years

    def _counts_from_diagnosis(self, links: Sequence[Link]) -> bool:
        columns = [link.column for link in links if link.target == self.standard.roles.days_to_diagnosis]
        numbers = [self.cells.profile(column).numbers for column in columns]
        # Dates give an age at diagnosis only once the diagnosis is confirmed as the index date.
        return any(found is None or found.minimum == found.maximum == 0 for found in numbers)

    def _with_proposed_index_date(self, mapping: Mapping) -> Mapping:
        if mapping.index_date or not roles.needs_index_date(mapping, self.standard):
            return mapping
        column = roles.likeliest_index_date(mapping, self.cells, self.standard)
        return self.with_index_date(mapping, column, confirmed=False) if column else mapping

    def _with_proposed_site(self, mapping: Mapping, links: Sequence[Link]) -> Mapping:
        if mapping.site:
            return mapping
        fed = ((self.standard.variable(link.target), link.column) for link in links)
        site = suggest_site(
            (variable, self.cells.counts(column)) for variable, column in fed if variable.values
        )
        return replace(mapping, site=Site(site, confirmed=False)) if site else mapping
