"""From a finding to its cause, and to the decisions that settle it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ssm_local.core.status import Status
from ssm_local.decisions.decision import YES, Decision, Topic
from ssm_local.harmonize import findings
from ssm_local.harmonize.converting import IN_MAPPING
from ssm_local.harmonize.findings import Finding
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.roles import needs_index_date
from ssm_local.review.question import Choice, choice
from ssm_local.review.questions import Draft, switch
from ssm_local.standards.graph import is_one_per_case
from ssm_local.store.runs import Place

_VITAL_STATUS, _DAYS_TO_DEATH = "demographic.vital_status", "demographic.days_to_death"


def most_pressing_first(found: Iterable[Finding]) -> list[Finding]:
    """What a person must settle first leads, and the notes on routine changes come last."""

    def rank(finding: Finding) -> tuple[int, bool, bool]:
        severity = list(findings.Severity).index(finding.severity)
        return severity, finding.topic != findings.Topic.CASE_KEY, finding.topic == findings.Topic.CHANGE

    return sorted(found, key=rank)


def advice(finding: Finding) -> str:
    """The finding's fix, less what speaks of options and the mapping file: `remedies` stand in for those."""
    steps = [step for step in finding.fix.split("; ") if step and "--" not in step]
    text = "; ".join(steps).replace(f" {IN_MAPPING}", "").rstrip(",")
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def remedies(finding: Finding, draft: Draft) -> list[Choice]:
    """Likeliest first. A finding names its remedies by the command line's options."""
    links = [
        link
        for link in draft.mapping.links
        if link.column in finding.columns and link.target == finding.target
    ]
    by_option = [found for found in _by_option(finding, draft) if found.decisions or found.then]
    causes = list(_causes(finding, draft, links))
    checks = re.findall(r"--accept (\w+)", finding.fix)  # Last, so that enter alone never accepts one.
    accepting = [choice("Accept it as true", Decision(Topic.CHECK, YES, item=check)) for check in checks]
    unsettled = any(
        Status.REVIEW in (link.status, *(cell.status for cell in link.values.cells)) for link in links
    )
    if finding.topic in (findings.Topic.CELLS, findings.Topic.COLUMN) or (
        unsettled and finding.topic == findings.Topic.REQUIRED
    ):
        return [*causes, *by_option, *accepting]
    return [*by_option, *_of_links(finding, draft, links), *causes, *accepting]


def _by_option(finding: Finding, draft: Draft) -> Iterator[Choice]:
    options = dict(re.findall(r"--([a-z-]+)(?= ?(\w*))", finding.fix))
    if "case-key" in options:
        yield Choice("Choose the case key", then=draft.case_key)
    if "index-date" in options:
        yield Choice("Choose the index date", then=draft.index_date)
    if "not-reported" in options:
        yield draft.not_reported()
    if "constant" in options:
        yield Choice("Give it a constant", then=partial(draft.constant, finding.target, finding.group))
    if "create-parents" in options:
        yield choice("Create the parent records", Decision(Topic.CREATE_PARENTS, YES))
    if node := options.get("record-per-row"):
        yield draft.as_record_per_row(node)
    if options.get("accept") == "death_without_time":
        yield from _times_of_death(draft)
    for column in finding.columns if "keep-sensitive" in options else ():
        yield choice(f"Leave {column} out", Decision(Topic.COLUMN, None, column))
        yield choice(
            f"Let {column} through: it may be shared", switch(Decision(Topic.KEEP, column=column), on=True)
        )


def _times_of_death(draft: Draft) -> Iterator[Choice]:
    """A follow-up that ends in a death gives the time of that death. Dates wait for the index date."""
    index = draft.mapping.index_date
    if needs_index_date(draft.mapping, draft.proposer.standard) and not (index and index.confirmed):
        yield Choice("Choose the index date", then=draft.index_date)
    if any(link.target == _DAYS_TO_DEATH for link in draft.mapping.links):
        return
    links = [link for link in draft.mapping.links if draft.targets.get(link.column) == link.target]
    for status in (link for link in links if link.target == _VITAL_STATUS):
        dead = [
            cell.raw for cell in status.values.cells if (cell.value, cell.status) == ("Dead", Status.MATCHED)
        ]
        for time in (
            link
            for link in links
            if dead and link.target.endswith("follow_up") and ".days_to_" in link.target
        ):
            about = Decision(Topic.CONDITION, YES, time.column, _DAYS_TO_DEATH, other=status.column)
            yield choice(
                f"Take the time of death from {time.column}, for the dead",
                draft.feeding(replace(time, target=_DAYS_TO_DEATH), feeds=True),
                *(about._replace(cell=cell) for cell in dead),
            )


def _of_links(finding: Finding, draft: Draft, links: list[Link]) -> Iterator[Choice]:
    if finding.topic not in (findings.Topic.CONFLICT, findings.Topic.VALIDATION):
        return
    repeats = not is_one_per_case(draft.proposer.standard, finding.target.partition(".")[0])
    if "breaks the dictionary" in finding.message and len(links) == 1:
        column = draft.proposer.cells[links[0].column]
        cells = {column.distinct[column.codes[row - 1]].as_py() for row in finding.rows.first} - {""}
        empty = Decision(Topic.CELL, None, links[0].column, finding.target)
        yield choice("Leave such cells empty", *(empty._replace(cell=cell) for cell in sorted(cells)))
    for link in links:
        yield choice(f"Stop {link.column} from feeding it", draft.feeding(link, feeds=False))
    for link in links:
        if repeats and links[1:]:
            yield Choice(f"Put {link.column} in another record", then=partial(draft.group, link))
        yield Choice(f"Use {link.column} in some rows only", then=partial(draft.condition, link))


def _causes(finding: Finding, draft: Draft, links: list[Link]) -> Iterator[Choice]:
    for column in finding.columns:
        if column not in draft.proposer.cells.columns:
            continue
        link = next((link for link in links if link.column == column), None)
        about_match = finding.topic == findings.Topic.COLUMN and link and link.status == Status.MATCHED
        if link and column in draft.targets and not about_match:
            yield Choice(f"Go to the values of {column}", place=Place("values", column, link.target))
        else:
            yield Choice(f"Go to the column {column}", place=Place("columns", column))
    constants = {(constant.target, constant.group) for constant in draft.mapping.constants}
    if not finding.columns and (finding.target, finding.group) in constants:
        yield Choice("Change the constant", then=partial(draft.constant, finding.target, finding.group))
