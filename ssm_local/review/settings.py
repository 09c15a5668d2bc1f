"""The settings of a whole table, each with its present value and the question that changes it."""

from collections.abc import Collection, Mapping
from functools import partial

from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import (
    CheckDecision,
    ParentsDecision,
    PoolDecision,
    ProjectDecision,
    PseudonymDecision,
)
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
            choice("Pseudonyms", PseudonymDecision(not mapping.pseudonymize), detail=keys),
        ),
        (
            True,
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
        (submits, choice("Parents", ParentsDecision(not mapping.create_parents), detail=parents)),
        (True, Choice("Pooled with", names or "no other run", then=partial(_pooling, pooled, others))),
    ]
    settings = [setting for applies, setting in offered if applies]
    for check in mapping.accepted:
        settings.append(choice("Accepted", CheckDecision(check, on=False), detail=check))
    fed = {link.target for link in mapping.links}
    for constant in mapping.constants:
        name = constant.target.rpartition(".")[2] + (f" ({constant.group})" if constant.group else "")
        question = partial(questions.constant, constant.target, constant.group)
        sign = "else" if constant.target in fed else "="
        settings.append(Choice(name, f"{sign} {constant.value or 'null'}", then=question))
    return settings


def project_question(project: str | None) -> Question:
    def typed(text: str) -> Choice:
        if not text:
            raise SsmError("Type the project's code.")
        return choice(text, ProjectDecision(text))

    hint = "The code that the receiver gave the project, such as LUAD."
    return Question("What is the project's code?", typed=typed, hint=hint, text=project or "")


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
    hint = "The table, the report and any submission will hold both cohorts, each with its own decisions."
    return Question("Export this run together with another?", choices, hint=hint)
