"""The settings of a whole table, each with its present value and the question that changes it."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import (
    CarryDecision,
    CheckDecision,
    CohortDecision,
    Decision,
    ParentsDecision,
    PoolDecision,
    PrefixDecision,
    ProjectDecision,
    PseudonymDecision,
)
from ssm_local.review.formulas import filter_question
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.questions import Questions


def settings_of(
    questions: Questions, project: str | None, pooled: Collection[int], others: Mapping[int, str]
) -> list[Choice]:
    """`others` has the table's name of each run that could be pooled with this one."""
    mapping = questions.mapping
    key, index, site = mapping.case_key, mapping.index_date, mapping.site
    names = ", ".join(others.get(number, f"run {number}") for number in pooled)
    submits = bool(questions.standard.profile.writer)
    parents = "created if missing" if mapping.create_parents else "never created"
    keys = "in place of the case key" if mapping.pseudonymize else "not used"
    rows = ", ".join(mapping.record_per_row) or "part of a case"
    offered = [
        (submits, Choice("Project", project or "not set", then=partial(project_question, project))),
        (
            True,
            Choice("Case key", _state(key and key.column, key and key.confirmed), then=questions.case_key),
        ),
        (
            key or mapping.pseudonymize,
            _switch("Pseudonyms", keys, PseudonymDecision, "Write them in place of the case key", "Use none"),
        ),
        (
            index or any(variable.takes_dates for variable in questions.standard.variables),
            Choice(
                "Index date",
                _state(index and index.column, index and index.confirmed),
                then=questions.index_date,
            ),
        ),
        (
            submits or site,
            Choice("Site", _state(site and site.name, site and site.confirmed), then=questions.site),
        ),
        (submits, Choice("Each row is", rows, then=questions.record_per_row)),
        (
            submits,
            _switch("Parents", parents, ParentsDecision, "Create those that are missing", "Create none"),
        ),
        (True, Choice("Pooled with", names or "no other run", then=partial(_pooling, pooled, others))),
    ]
    settings = [setting for applies, setting in offered if applies]
    joins = {join.column.part: join for join in mapping.joins}
    for part in (part for part in questions.cells.parts if key and part != mapping.main_part):
        join = joins.get(part)
        state = _state(join and join.column.header, join and join.confirmed)
        settings.append(Choice(f"Key of {part}", state, then=partial(questions.join, part)))
    cohort = f"{mapping.cohort}{', before each id' * mapping.prefix_ids}" if mapping.cohort else "as its file"
    settings += [
        Choice("Cohort", cohort, then=partial(cohort_question, questions)),
        Choice(
            "Rows kept",
            "by a formula" if mapping.keep_rows else "all",
            then=partial(filter_question, questions),
        ),
        Choice(
            "Carried", ", ".join(map(str, mapping.carry)) or "no column", then=partial(_carrying, questions)
        ),
    ]
    for check in mapping.accepted:
        settings.append(
            _switch("Accepted", check, partial(CheckDecision, check), "Accept it", "Check it again")
        )
    fed = {link.target for link in mapping.links}
    for constant in mapping.constants:
        name = constant.target.rpartition(".")[2] + (f" ({constant.group})" if constant.group else "")
        question = partial(questions.constant, constant.target, constant.group)
        sign = "else" if constant.target in fed else "="
        settings.append(Choice(name, f"{sign} {constant.value or 'null'}", then=question))
    return settings


def _switch(name: str, state: str, decision: Callable[[bool], Decision], on: str, off: str) -> Choice:
    question = Question(f"{name}: {state}", [choice(on, decision(True)), choice(off, decision(False))])
    return Choice(name, state, then=lambda: question)


def project_question(project: str | None) -> Question:
    def typed(text: str) -> Choice:
        if not text:
            raise SsmError("Type the project's code.")
        return choice(text, ProjectDecision(text))

    hint = "The code that the receiver gave the project, such as LUAD."
    return Question("What is the project's code?", typed=typed, hint=hint, text=project or "")


def cohort_question(questions: Questions) -> Question:
    def typed(name: str) -> Choice:
        plain = choice("Leave them as they are", CohortDecision(name), PrefixDecision(on=False))
        prefixed = choice(f"Put {name}- before each", CohortDecision(name), PrefixDecision())
        question = Question("And its cases' identifiers?", [plain, prefixed])
        return Choice(name, then=lambda: question) if name else plain._replace(label="Call it after its file")

    return Question("What is the cohort called?", typed=typed, text=questions.mapping.cohort)


def _carrying(questions: Questions) -> Question:
    mapping = questions.mapping
    free = (
        column for column in questions.cells.base.columns if column not in (*questions.targets, *mapping.keys)
    )
    choices = [
        choice(f"No longer {c}" if c in mapping.carry else str(c), CarryDecision(c, c not in mapping.carry))
        for c in dict.fromkeys((*mapping.carry, *free))
    ]
    hint = "It is copied to the harmonized table as it is, unless it may identify people."
    return Question("Carry which column along?", choices, hint=hint)


def _state(value: object, confirmed: object) -> str:
    return "not set" if value is None else str(value) if confirmed else f"proposed: {value}"


def _pooling(pooled: Collection[int], others: Mapping[int, str]) -> Question:
    choices = [
        choice(
            f"{'Stop pooling' if number in pooled else 'Pool'} with {others.get(number, 'a table')}",
            PoolDecision(number, on=number not in pooled),
            detail=f"run {number}",
        )
        for number in dict.fromkeys((*pooled, *others))
    ]
    if not choices:
        raise SsmError("There is no other run to pool with. Open the other table first.")
    hint = "Every export will hold both cohorts, each with its own decisions."
    return Question("Export this run together with another?", choices, hint=hint)
