"""Holds records to their receiver's rules beyond the schemas. A fix of a given value waits for a person."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ssm_local.cells.missing import absence
from ssm_local.core.remedies import Remedy, Step, correct
from ssm_local.core.text import spreadsheet_safe
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded, RecordSet
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard
from ssm_local.standards.submission_rules import Beside, SubmissionRules, declared_rules
from ssm_local.tables.codes import Mask

SAFE_IDS, PROJECT_CODE, LEADING_SIGNS = "safe_ids", "project_code", "leading_signs"
_HASH_DIGITS = 8


def rules_of(standard: Standard) -> SubmissionRules | None:
    return declared_rules(standard.submission_rules) if standard.submission_rules else None


def acceptable_rules(standard: Standard) -> tuple[str, ...]:
    rules = rules_of(standard)
    return (SAFE_IDS, PROJECT_CODE, LEADING_SIGNS, *rules.required_values) if rules else ()


def held_to_rules(sets: Sequence[RecordSet], cohort: Cohort) -> tuple[list[RecordSet], list[Finding]]:
    """Parents must come before their children."""
    if not (rules := rules_of(cohort.standard)):
        return list(sets), []
    holder = _Holder(cohort, rules, sets)
    held = list(map(holder.held, sets))
    return held, [*holder.findings, *holder.lacking(held)]


def project_failures(project: str, cohorts: Sequence[Cohort]) -> Iterator[Finding]:
    if not (rules := rules_of(cohorts[0].standard)):
        return
    _, separator, code = project.partition(rules.program_separator)
    if not re.fullmatch(f"[{rules.id_characters}]+", project):
        message = "the project's code has a character that no code has"
        yield Finding(Severity.ERROR, Topic.VALIDATION, message, (correct("give the code that was issued"),))
    elif separator and all(PROJECT_CODE not in cohort.mapping.accepted for cohort in cohorts):
        remedies = (
            correct(f"give the project's code alone: {code}"),
            Remedy(Step.ACCEPT, f"if {project} is the code alone, accept it", PROJECT_CODE),
        )
        message = "the project's code seems to begin with its program, which is refused"
        yield Finding(Severity.ERROR, Topic.VALIDATION, message, remedies)


def safe_id(text: str, characters: str) -> str:
    """Each other character becomes `_`, and a hash of the whole keeps two identifiers apart."""
    safe = re.sub(f"^-|[^{characters}]", "_", text)  # A spreadsheet takes a leading `-` for a formula.
    if safe == text:
        return text
    return f"{safe}-{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:_HASH_DIGITS]}"


class _Holder:
    def __init__(self, cohort: Cohort, rules: SubmissionRules, sets: Sequence[RecordSet]) -> None:
        self._cohort, self._rules, self._sets = cohort, rules, sets
        self._renamed: dict[str, dict[str, str]] = defaultdict(dict)  # By node.
        self.findings: list[Finding] = []

    def held(self, records: RecordSet) -> RecordSet:
        for name, rule in self._rules.required_values.items():
            records = self._with_required_value(records, name, rule)
        for rule in self._rules.only_where:
            node, _, name = rule.target.partition(".")
            if node == records.node and name in records.columns:
                message = f"the {self._cohort.standard.name} warns of it unless {rule.where} is {rule.says}"
                which = records.columns[name].of_each(bool, bool) & ~_says(records, rule)
                self._note(records, rule.target, which, message)
        self._note_leading_signs(records)
        return self._with_safe_ids(self._as_the_only(records, self._rules.true_of_the_only))

    def lacking(self, sets: Sequence[RecordSet]) -> Iterator[Finding]:
        case = self._cohort.standard.graph.case
        for node in self._rules.of_every_case:
            parents = {parent for each in sets if each.node == node for parent in each.parent_ids}
            for cases in (each for each in sets if each.node == case):
                if (which := np.array([name not in parents for name in cases.ids])).any():
                    message = f"the {self._cohort.standard.name} warns of a case with no such record"
                    rows = rows_where(cases.rows(which))
                    yield Finding(Severity.NOTE, Topic.VALIDATION, message, target=node, rows=rows)

    def _with_required_value(self, records: RecordSet, check: str, rule: Beside) -> RecordSet:
        node, _, name = rule.target.partition(".")
        if node != records.node:
            return records
        column = records.columns.get(name) or Coded(np.zeros(len(records.ids), np.int64), [()])
        other = _says(records, rule) & column.of_each(lambda values: values != (rule.value,), bool)
        stated = column.of_each(lambda values: bool(values) and not absence(as_text(values)), bool)
        fixed = other & (~stated | (check in self._cohort.mapping.accepted))
        where = f"where {rule.where} is {rule.says}"
        self._note(records, rule.target, fixed, f"submitted as {rule.value}, which it must be {where}")
        fix = Remedy(Step.ACCEPT, f"submit {rule.value} there", check)
        self._note(records, rule.target, other & ~fixed, f"it must be {rule.value} {where}", fix)
        places = np.where(fixed, len(column.values), column.places.astype(np.int64))
        return replace(
            records, columns=records.columns | {name: Coded(places, [*column.values, (rule.value,)])}
        )

    def _as_the_only(self, records: RecordSet, rule: Beside) -> RecordSet:
        """A case's only diagnosis is its primary disease, where the table says nothing else."""
        standard, mapping = self._cohort.standard, self._cohort.mapping
        node, _, name = rule.target.partition(".")
        targets = [link.target for link in mapping.intended_links] + [c.target for c in mapping.constants]
        given, variable = set(map(standard.current_id, targets)), standard.find(rule.target)
        if (
            (node, "") != (records.node, records.group)
            or rule.target in given
            or not (variable and variable.required)
        ):
            return records
        counts = Counter(parent for each in self._sets if each.node == node for parent in each.parent_ids)
        only = np.array([counts[parent] == 1 for parent in records.parent_ids])
        if f"{node}.{rule.where}" in given:
            only &= _says(records, rule)
        self._note(records, rule.target, only, f"submitted as true, since it is the case's only {node}")
        column = {name: Coded(only.astype(np.uint8), [(), (True,)])} if only.any() else {}
        return replace(records, columns=records.columns | column)

    def _note_leading_signs(self, records: RecordSet) -> None:
        """The `'` that keeps a spreadsheet from running a text would be uploaded with it."""
        message = "a spreadsheet would take the text for a formula"
        fix = Remedy(Step.ACCEPT, "if none will open the submission, send it as it is", LEADING_SIGNS)
        is_accepted = LEADING_SIGNS in self._cohort.mapping.accepted
        message += ", and it is submitted as it is" * is_accepted
        for name, column in records.columns.items():
            variable = self._cohort.standard.variable(f"{records.node}.{name}")
            if not (variable.values or variable.is_numeric):
                which = column.of_each(lambda values: spreadsheet_safe(text := as_text(values)) != text, bool)
                self._note(records, variable.id, which, message, None if is_accepted else fix)

    def _with_safe_ids(self, records: RecordSet) -> RecordSet:
        cohort, node, characters = self._cohort, records.node, self._rules.id_characters
        parents = self._renamed[next(iter(cohort.standard.graph.ancestors(node)), "")]
        ids = [
            f"{name}_{node}" if name == parent else name
            for name, parent in zip(records.ids, records.parent_ids, strict=True)
        ]
        if re.search(f"[^{characters}]", "".join(ids)) or any(name.startswith("-") for name in ids):
            ids = [safe_id(name, characters) for name in ids]
        if ids != records.ids:
            changed = np.array([old != new for old, new in zip(records.ids, ids, strict=True)])
            self._renamed[node] |= zip(records.ids, ids, strict=True)
            is_given = node == cohort.standard.graph.case or ID in cohort.kinds.get((node, records.group), {})
            if SAFE_IDS in cohort.mapping.accepted:
                self._note(records, f"{node}.{ID}", changed & is_given, "made safe in the submission")
            else:
                message = f"an identifier may hold only {characters} and must differ from its parent's"
                fix = Remedy(Step.ACCEPT, "have such identifiers made safe", SAFE_IDS)
                self._note(records, f"{node}.{ID}", changed & is_given, message, fix)
        return replace(records, ids=ids, parent_ids=[parents.get(name, name) for name in records.parent_ids])

    def _note(
        self, records: RecordSet, target: str, which: Mask, message: str, fix: Remedy | None = None
    ) -> None:
        """One with a fix is an error."""
        if which.any():
            severity, topic = (Severity.ERROR, Topic.VALIDATION) if fix else (Severity.NOTE, Topic.CHANGE)
            remedies = (correct("correct the table"), fix) if fix else ()
            rows = rows_where(records.rows(which))
            self.findings.append(Finding(severity, topic, message, remedies, (), target, records.group, rows))


def _says(records: RecordSet, rule: Beside) -> Mask:
    if column := records.columns.get(rule.where):
        return column.of_each(lambda values: values == (rule.says,), bool)
    return np.zeros(len(records.ids), bool)
