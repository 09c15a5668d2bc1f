"""From a finding to its cause, and to the decisions that settle it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ssm_local.core.remedies import Remedy, Step
from ssm_local.core.status import Status
from ssm_local.decisions.decision import (
    Cell,
    CellDecision,
    CheckDecision,
    ConditionDecision,
    GeneratedIdsDecision,
    GroupDecision,
    ParentsDecision,
    PseudonymDecision,
    ShareDecision,
)
from ssm_local.harmonize.findings import Finding, Severity, Topic
from ssm_local.harmonize.receiver_rules import acceptable_rules
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.roles import needs_index_date
from ssm_local.review.question import Choice, choice
from ssm_local.review.questions import Questions
from ssm_local.review.settings import cohort_question
from ssm_local.store.runs import Place


def most_pressing_first(found: Iterable[Finding]) -> list[Finding]:
    """What a person must settle first leads, and the notes on routine changes come last."""

    def rank(finding: Finding) -> tuple[int, bool, bool, bool]:
        severity = list(Severity).index(finding.severity)
        return (
            severity,
            finding.topic != Topic.CASE_KEY,
            finding.topic != Topic.CONFLICT,
            finding.topic == Topic.CHANGE,
        )

    return sorted(found, key=rank)


def advice(finding: Finding) -> str:
    """The remedies that are no options. `remedies` offers those as decisions."""
    text = "; or ".join(remedy.action.rstrip(",") for remedy in finding.remedies if not remedy.is_option)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def remedies(finding: Finding, questions: Questions) -> list[Choice]:
    """The most harmless first. An error always has one."""
    links = [
        link
        for link in questions.mapping.links
        if link.column in finding.columns and link.target == finding.target
    ]
    by_option = [
        found
        for remedy in finding.remedies
        for found in _choices(remedy, finding, questions)
        if found.decisions or found.then
    ]
    causes = list(_causes(finding, questions, links))
    checks = [remedy for remedy in finding.remedies if remedy.step == Step.ACCEPT]  # These go last.
    is_unfed = finding.topic == Topic.REQUIRED and not links and questions.standard.find(finding.target)
    fixes = {
        c.value: c.action[0].upper() + c.action[1:]
        for c in checks
        if c.value in acceptable_rules(questions.standard)
    }
    plainly = "Go without it" if is_unfed else "Accept it as true"
    accepting = [choice(fixes.get(c.value, plainly), CheckDecision(c.value)) for c in checks]
    if is_unfed:
        causes.append(Choice("Find a column that feeds it", place=Place("by variable", None, finding.target)))
    unsettled = any(
        Status.REVIEW in (link.status, *(cell.status for cell in link.values.cells)) for link in links
    )
    if finding.topic in (Topic.CELLS, Topic.COLUMN) or (unsettled and finding.topic == Topic.REQUIRED):
        choices = [*causes, *by_option, *accepting]
    else:
        choices = [*by_option, *_of_links(finding, questions, links), *causes, *accepting]
    if choices or finding.severity != Severity.ERROR:
        return choices
    if fed := next((x for x in questions.mapping.links if finding.target in (x.node, x.target)), None):
        return [Choice(f"Go to the values of {fed.column}", place=Place("values", fed.column, fed.target))]
    return [Choice("Go to the columns", place=Place("columns"))]


def _choices(remedy: Remedy, finding: Finding, questions: Questions) -> Iterator[Choice]:
    match remedy.step:
        case Step.CASE_KEY:
            yield Choice("Choose the case key", then=questions.case_key)
        case Step.PSEUDONYMIZE:
            yield choice("Write pseudonyms in its place", PseudonymDecision())
        case Step.INDEX_DATE:
            yield Choice("Choose the index date", then=questions.index_date)
        case Step.NOT_REPORTED:
            yield questions.not_reported()
        case Step.CONSTANT:
            yield Choice(
                "Give it a constant", then=partial(questions.constant, finding.target, finding.group)
            )
        case Step.CREATE_PARENTS:
            yield choice("Create the parent records", ParentsDecision())
        case Step.RECORD_PER_ROW:
            yield questions.as_record_per_row(remedy.value)
        case Step.JOIN:
            yield Choice(f"Choose the key of {finding.target}", then=partial(questions.join, finding.target))
        case Step.IDENTIFY_BY:
            yield Choice("Say what tells the rows apart", then=questions.labels)
        case Step.GENERATE_IDS:
            yield choice("Number the rows: each is a patient", GeneratedIdsDecision())
        case Step.PREFIX_IDS:
            yield Choice(
                "Name the cohort, and put that before its identifiers",
                then=partial(cohort_question, questions),
            )
        case Step.DERIVE:
            for link in questions.mapping.links_of(finding.columns[0]):
                yield choice(f"Derive {link.column}", questions.feeding(link, feeds=True))
        case Step.TIME_OF_DEATH:
            yield from _times_of_death(questions)
        case Step.EMPTY_CELLS if len(finding.columns) == 1:
            column = questions.cells[key := finding.columns[0]]
            cells = {
                *column.at(np.isin(questions.cells.row_numbers, finding.rows.first)).distinct.to_pylist()
            } - {""}
            emptied = (CellDecision(key, finding.target, Cell(cell), None) for cell in sorted(cells))
            yield choice("Leave such cells empty", *emptied)
        case Step.KEEP_SENSITIVE:
            for key in finding.columns:
                yield choice(f"Leave {key} out", *questions.leaving_out(key))
                yield choice(f"Let {key} through: it may be shared", ShareDecision(key))


def _times_of_death(questions: Questions) -> Iterator[Choice]:
    """A follow-up that ends in a death gives the time of that death. Dates wait for the index date."""
    index, roles = questions.mapping.index_date, questions.standard.roles
    if needs_index_date(questions.mapping, questions.standard) and not (index and index.confirmed):
        yield Choice("Choose the index date", then=questions.index_date)
    if deaths := [link for link in questions.mapping.links if link.target == roles.days_to_death]:
        for link in (link for link in deaths if link.follows and link.status == Status.REVIEW):
            yield choice(
                f"Take the time of death from {link.column}, for the dead",
                questions.feeding(link, feeds=True),
            )
        return
    links = [link for link in questions.mapping.links if questions.targets.get(link.column) == link.target]
    for status in (link for link in links if link.target == roles.vital_status):
        dead = [
            cell.raw for cell in status.values.cells if (cell.value, cell.status) == ("Dead", Status.MATCHED)
        ]
        for time in (link for link in links if dead and link.target in roles.follow_up_times):
            yield choice(
                f"Take the time of death from {time.column}, for the dead",
                questions.feeding(replace(time, target=roles.days_to_death), feeds=True),
                *(
                    ConditionDecision(time.column, roles.days_to_death, status.column, Cell(cell))
                    for cell in dead
                ),
            )


def _of_links(finding: Finding, questions: Questions, links: list[Link]) -> Iterator[Choice]:
    if finding.topic not in (Topic.CONFLICT, Topic.VALIDATION):
        return
    repeats = not questions.standard.graph.is_one_per_case(finding.target.partition(".")[0])
    links = sorted(links, key=lambda link: link.confidence or 1)  # The least sure gives way.
    for link in links if repeats and links[1:] else ():
        if link.group != str(link.column) and not questions.standard.graph.describes_every_case(link.node):
            apart = GroupDecision(link.column, link.target, str(link.column))
            yield choice(f"Give {link.column} a record of its own", apart)
    for link in links:
        yield choice(f"Stop {link.column} from feeding it", questions.feeding(link, feeds=False, once=True))
    for link in links:
        if repeats and links[1:]:
            yield Choice(f"Put {link.column} in another record", then=partial(questions.group, link))
        yield Choice(f"Use {link.column} in some rows only", then=partial(questions.condition, link))


def _causes(finding: Finding, questions: Questions, links: list[Link]) -> Iterator[Choice]:
    for column in finding.columns:
        if column not in questions.cells.columns:
            continue
        link = next((link for link in links if link.column == column), None)
        about_match = finding.topic == Topic.COLUMN and link and link.status == Status.MATCHED
        if link and (
            (column in questions.targets and not about_match) or questions.mapping.is_derived(column)
        ):
            yield Choice(f"Go to the values of {column}", place=Place("values", column, link.target))
        elif column in questions.cells.base.columns:
            yield Choice(f"Go to the column {column}", place=Place("columns", column))
    constants = {(constant.target, constant.group) for constant in questions.mapping.constants}
    if not finding.columns and (finding.target, finding.group) in constants:
        yield Choice("Change the constant", then=partial(questions.constant, finding.target, finding.group))
