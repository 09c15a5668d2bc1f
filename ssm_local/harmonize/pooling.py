"""What it takes for several cohorts to share one table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from collections.abc import Mapping as Lookup
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.core.status import Status
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, about, rows_where
from ssm_local.harmonize.variable_column import Rank
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.renames import under_shared_names
from ssm_local.meaning.origins import ANOTHER_EVENT
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.codes import encode
from ssm_local.values.numbers.doubts import other_unit, typical_of
from ssm_local.values.numbers.unit_of_column import stated_units

POOLING_CHECKS = INDEX_DATES_DIFFER, SHARED_CASE_IDS, SCALES_DIFFER = (
    "index_dates_differ",
    "shared_case_ids",
    "scales_differ",
)
_OF_THE_RECORD = ("submitter_id", "batch_id", "timepoint_category")


def one_variable_per_concept(
    mappings: Lookup[str, Mapping], standard: Standard, twins: Lookup[str, str]
) -> tuple[dict[str, Mapping], list[Finding]]:
    """Move links to the twin that most cohorts use. `twins` gives each variable name's concept."""
    mappings = under_shared_names(mappings, standard)
    users: dict[str, dict[str, list[Link]]] = defaultdict(lambda: defaultdict(list))
    for name, mapping in mappings.items():
        for link in mapping.links:
            if link.status == Status.MATCHED and (variable := standard.find(link.target)):
                users[_concept(variable, twins, standard)][name].append(link)
    moved, findings = dict(mappings), []
    for cohorts in users.values():
        votes = Counter(
            target for links in cohorts.values() for target in dict.fromkeys(x.target for x in links)
        )
        chosen = standard.variable(
            max(votes, key=lambda target: (not standard.variable(target).retired, votes[target]))
        )
        for name, links in cohorts.items():
            if any(link.target == chosen.id for link in links):
                continue
            for link in (link for link in links if link.target == links[0].target):
                if _can_move(link, standard.variable(link.target), chosen):
                    moved[name] = moved[name].with_link(link, replace(link, target=chosen.id))
                    finding = about(
                        link, Severity.NOTE, Topic.POOLING, f"pooled as {chosen.id}, which other cohorts use"
                    )
                else:
                    message = f"other cohorts use {chosen.id}"
                    finding = about(
                        link, Severity.REVIEW, Topic.POOLING, message, edit("map the column to that too")
                    )
                findings.append(replace(finding, table=name))
    return moved, findings


def _concept(variable: Variable, twins: Lookup[str, str], standard: Standard) -> str:
    if variable.name in twins:
        return twins[variable.name]
    shared = variable.node in standard.profile.graph.of_the_patient and variable.name not in _OF_THE_RECORD
    return variable.name if shared else variable.id


def _can_move(link: Link, old: Variable, new: Variable) -> bool:
    if bool(old.values) != bool(new.values) or old.unit != new.unit:
        return False
    permitted = {value.value.casefold() for value in new.values if not value.retired}
    used = {
        cell.value.casefold() for cell in link.values.cells if cell.value and cell.status == Status.MATCHED
    }
    return not new.values or used <= permitted


def on_one_scale(cohorts: Sequence[Cohort]) -> list[Cohort]:
    """Where one cohort's numbers look like another's in a different unit, the later one's are not written."""
    first: dict[tuple[str, str], tuple[str, float]] = {}
    kept = []
    for cohort in cohorts:
        apart, findings = set(), []
        for link, feed in cohort.applied.items():
            values, median = (
                link.values,
                typical_of(cohort.cells.profile(link.column)) if feed.variable.unit else None,
            )
            factor = values.factor(values.unit or "", feed.variable)
            if not (median and factor and values.unit):
                continue
            name, expected = first.setdefault((link.target, link.group), (cohort.name, factor(median)))
            # A header that states its unit is believed.
            is_stated = stated_units(link.column.header, values.unit_choices(feed.variable))
            if not is_stated and (
                other := other_unit(median, factor.inverse()(expected), values.unit, values, feed.variable)
            ):
                severity = _severity(SCALES_DIFFER, cohorts)
                apart |= {link.column} if severity == Severity.REVIEW else set()
                message = (
                    f"{'not written: ' * (severity == Severity.REVIEW)}beside {name}, the "
                    f"numbers look like {other} and not {values.unit}"
                )
                remedies = (
                    Remedy(Step.UNIT, "give this table a mapping with its own unit"),
                    Remedy(Step.ACCEPT, "accept it", SCALES_DIFFER),
                )
                findings.append(
                    replace(about(link, severity, Topic.POOLING, message, *remedies), table=cohort.name)
                )
        feeds = [
            f.emptied(f.row_ranks < Rank.EMPTY, Rank.UNSETTLED)
            if f.variable.unit and apart & {*f.columns}
            else f
            for f in cohort.feeds
        ]
        kept.append(replace(cohort, feeds=feeds, findings=[*cohort.findings, *findings]))
    return kept


def pooling_findings(cohorts: Sequence[Cohort]) -> Iterator[Finding]:
    if len(cohorts) > 1:
        yield from _index_dates(cohorts)
        yield from _shared_ids(cohorts)


def _severity(check: str, cohorts: Sequence[Cohort]) -> Severity:
    return Severity.NOTE if any(check in cohort.mapping.accepted for cohort in cohorts) else Severity.REVIEW


def _index_dates(cohorts: Sequence[Cohort]) -> Iterator[Finding]:
    events = {}
    for cohort in cohorts:
        if any(feed.variable.takes_dates and not feed.variable.is_year for feed in cohort.feeds):
            index = cohort.mapping.index_date
            is_named = cohort.index_event not in ("", ANOTHER_EVENT)
            events[cohort.name] = cohort.index_event if is_named else str(index.column) if index else ""
    if len(set(events.values())) > 1:
        known_to_differ = len(set(events.values()) - {""}) > 1
        listed = "; ".join(f"{name} from {event or 'an unstated date'}" for name, event in events.items())
        yield Finding(
            _severity(INDEX_DATES_DIFFER, cohorts) if known_to_differ else Severity.NOTE,
            Topic.POOLING,
            f"the cohorts count days from different index dates: {listed}",
            (
                Remedy(Step.INDEX_DATE, "give them one index date"),
                Remedy(Step.ACCEPT, "accept it", INDEX_DATES_DIFFER),
            ),
        )


def _shared_ids(cohorts: Sequence[Cohort]) -> Iterator[Finding]:
    keyed = [(cohort, cohort.key) for cohort in cohorts if cohort.key]
    if not keyed:
        return
    places, _ = encode(pa.concat_arrays([key.distinct for _, key in keyed]))
    shared = np.bincount(places)[places] > 1
    start = 0
    for cohort, key in keyed:
        rows = shared[start:][key.codes] & ~cohort.keyless
        start += len(key.distinct)
        if rows.any() and cohort.mapping.case_key:
            yield Finding(
                _severity(SHARED_CASE_IDS, cohorts),
                Topic.POOLING,
                "another cohort has the same case identifiers",
                (
                    correct("make them differ"),
                    Remedy(Step.PREFIX_IDS, "put each cohort's name before them"),
                    Remedy(Step.ACCEPT, "tell cases apart by cohort, and accept it", SHARED_CASE_IDS),
                ),
                (cohort.mapping.case_key.column,),
                rows=rows_where(rows),
                table=cohort.name,
            )
