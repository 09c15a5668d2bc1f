"""Holds a table's records to the dictionary: required variables, types, codes, lengths, keys and links."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from ssm_local.cells.answers import truth
from ssm_local.cells.units import DATE
from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.core.status import Status
from ssm_local.destinations.blocks import Block
from ssm_local.destinations.filling import each
from ssm_local.destinations.layout import Layout
from ssm_local.harmonize.checks import REQUIRED_ABSENT
from ssm_local.harmonize.findings import Finding, Severity, Topic
from ssm_local.standards.athena import NO_CONCEPT, Vocabulary
from ssm_local.standards.standard import Calendar, ValueType, Variable
from ssm_local.standards.table_profile import Source, fits
from ssm_local.tables.codes import Mask

TOO_LONG = "too_long"
_MEND = edit("correct the table, or give the cells or the constant another value")
_PARTIAL = re.compile(r"\d{4}(-(0[1-9]|1[012]))?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def without_incomplete(block: Block, required: Sequence[Variable], layout: Layout) -> list[Finding]:
    """A record that lacks a required value is left out. If all do, or a patient does, that is an error."""
    findings, kept, mapping = [], np.ones(len(block), bool), block.cohort.mapping
    for variable in required:
        lacking, fill = block[variable.name] == "", layout.fill_of(variable)
        code = layout.find(block.node, fill.of) if fill and fill.source == Source.LABEL else None
        if code and code in required:  # Its code's finding is enough.
            lacking &= block[code.name] != ""
        if not lacking.any():
            continue
        is_key = variable == layout.key_of(block.node) or layout.is_of_the_study(block.node)
        tests = [each for each in layout.variables[block.node] if fits(each, layout.declared.tests)]
        is_key |= variable in tests and all((block[test.name][lacking] == "").all() for test in tests)
        # What the groups have in common is asked for once.
        group = block.group * fits(variable, (*layout.declared.tests, *layout.declared.units))
        cause, remedies = _why_lacking(variable, block, group)
        remedies += [Remedy(Step.ACCEPT, "leave it empty, and accept that", REQUIRED_ABSENT)] * (not is_key)
        severity, message = Severity.ERROR, f"the standard requires it, and {cause}"
        if REQUIRED_ABSENT in mapping.accepted and not is_key:
            severity, message, remedies = Severity.NOTE, "required, and left empty by decision", []
        elif not (lacking.all() or block.node == layout.patients):
            severity, message = Severity.REVIEW, f"records are not exported: {message}"
            kept &= ~lacking
        finding = block.finding(severity, Topic.REQUIRED, variable, lacking, message, *remedies)
        findings.append(replace(finding, group=group) if lacking.all() else finding)
    block.keep(kept)
    return findings


def _why_lacking(variable: Variable, block: Block, group: str) -> tuple[str, list[Remedy]]:
    mapping, slots = block.cohort.mapping, {(variable.id, ""), (variable.id, block.group)}
    if variable.name in block.feeds:
        return "no value is written", [edit("settle its cells"), correct("fill them in")]
    if any((link.target, link.group) in slots for link in mapping.intended_links):
        return "its column is not written yet", [edit("settle its link")]
    for constant in mapping.constants:
        if (constant.target, constant.group) in slots and constant.status == Status.REVIEW:
            return "its constant is in review", [giving(variable.id, constant.group, constant.value)]
    other_way = edit("remove the link of its result" if group else "link a column or a formula to it")
    return "no value is given", [giving(variable.id, group), other_way]


def giving(target: str, group: str, proposed: str = "") -> Remedy:
    slot = f"{target}@{group}" if group else target
    action = "if it is right, confirm it" if proposed else "give it a value"
    return Remedy(Step.CONSTANT, action, f"{slot}={proposed or 'VALUE'}")


def faults(block: Block, layout: Layout, vocabulary: Vocabulary | None) -> Iterator[Finding]:
    for variable in (v for v in layout.variables[block.node] if v.name in block.columns):
        is_key = variable == layout.patient_ids.get(block.node)
        if is_key and layout.patients not in ("", block.node) and not variable.max_length:
            continue  # The table of patients has the finding.
        mend = [Remedy(Step.PSEUDONYMIZE, "write pseudonyms")] * is_key
        if variable.calendar and (feeds := block.feeds.get(variable.name)) and feeds[0].columns:
            mend.append(Remedy(Step.UNIT, "have them read as dates", f"{feeds[0].columns[0]}={DATE}"))
        for message, is_wrong, check in _rules(variable, layout, vocabulary):
            wrong = each(block[variable.name], is_wrong, bool) & (block[variable.name] != "")
            if wrong.any():
                severity, remedies = Severity.ERROR, [_MEND, *mend]
                remedies += [Remedy(Step.ACCEPT, "accept it", check)] * bool(check)
                if check in block.cohort.mapping.accepted:
                    severity, message, remedies = Severity.NOTE, f"{message}, accepted by decision", []
                yield block.finding(severity, Topic.VALIDATION, variable, wrong, message, *remedies)


def _rules(
    variable: Variable, layout: Layout, vocabulary: Vocabulary | None
) -> Iterator[tuple[str, Callable[[str], object], str]]:
    """What may be wrong, the test of a text for it, and the name by which a person may accept it."""
    permitted, longest = {value.value for value in variable.values}, variable.max_length
    if permitted and not variable.is_array:
        yield "it is none of the standard's values", lambda text: text not in permitted, ""
    if variable.type == ValueType.TEXT and variable.pattern:
        yield f"it does not have the pattern {variable.pattern}", lambda t: not variable.fits_pattern(t), ""
    if longest and variable.type == ValueType.TEXT:
        yield f"it is longer than the standard's {longest} characters", lambda t: len(t) > longest, TOO_LONG
    if variable.calendar and variable.type == ValueType.TEXT and not variable.date_format:
        partial = layout.declared.partial_dates
        yield "it is no whole date in ISO 8601", lambda text: not _is_iso(text, variable, partial), ""
    if fits(variable, layout.declared.flags):
        yield "it is a yes or a no, and does not say of what", _is_answer, ""
    if vocabulary is not None and (coding := layout.declared.codings.get(variable.name.lower())):
        domain = coding.domain if variable.required else ""

        def is_unknown(text: str) -> bool:
            concept = vocabulary.concept(text)
            return text != NO_CONCEPT and not (concept and domain in ("", concept.domain))

        yield f"the vocabulary has no such standard concept{domain and f' of {domain}'}", is_unknown, ""


def _is_answer(text: str) -> bool:
    return truth(text) is not None and not text.isdigit()


def _is_iso(text: str, variable: Variable, may_be_partial: bool) -> bool:
    if _PARTIAL.fullmatch(text):
        return may_be_partial
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return bool(_DAY.match(text)) and (variable.calendar == Calendar.DATETIME or len(text) == 10)


def broken_keys(tables: dict[str, list[Block]], layout: Layout) -> Iterator[Finding]:
    for node, blocks in tables.items():
        variables = layout.variables[node]
        is_listing = node == layout.patients and node in layout.patient_ids
        if keys := [layout.patient_ids[node]] if is_listing else [v for v in variables if v.primary_key]:
            yield from _repeated(blocks, keys, is_listing or layout.key_of(node) is not None)
        for variable in (v for v in variables if not layout.declared.coding_of(v)):
            if not (key := layout.parent_of(variable)):
                continue
            known = {"", *(text for parent in tables.get(key.node, ()) for text in parent[key.name].tolist())}
            # The receiver may hold a table that is not written here.
            severity = Severity.ERROR if key.node in tables else Severity.NOTE
            for block in blocks:
                if (lost := ~each(block[variable.name], known.__contains__, bool)).any():
                    message = f"it points to no record of {key.node} in the export"
                    yield block.finding(
                        severity, Topic.VALIDATION, variable, lost, message, correct("correct it")
                    )


def _repeated(blocks: Sequence[Block], keys: Sequence[Variable], is_identifier: bool) -> Iterator[Finding]:
    """A key of several variables only says what should tell records apart."""

    def keys_of(block: Block) -> Iterator[tuple[str, ...]]:
        return zip(*(block[key.name].tolist() for key in keys), strict=True)

    uses = Counter(key for block in blocks for key in keys_of(block))
    message = f"another record has the same {', '.join(key.name for key in keys)}"
    remedies = [correct("make them differ") if is_identifier else edit("link what tells them apart")]
    if len({block.cohort for block in blocks}) > 1:
        remedies.append(Remedy(Step.PREFIX_IDS, "put each cohort's name before its identifiers"))
    for block in blocks:
        repeated: Mask = np.fromiter((uses[k] > 1 and any(k) for k in keys_of(block)), bool, len(block))
        for key in (key for key in keys if key.required):  # Its lack has a finding of its own.
            repeated &= block[key.name] != ""
        if repeated.any():
            severity = Severity.ERROR if is_identifier else Severity.REVIEW
            yield block.finding(severity, Topic.VALIDATION, keys[-1], repeated, message, *remedies)
