"""The settings of a whole table, each with its present value and the question that changes it."""

from collections.abc import Collection, Mapping
from functools import partial

from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.questions import Draft, switch

_OF_A_SUBMISSION = ("Project", "Each row is", "Parents")


def settings_of(
    draft: Draft, project: str | None, pooled: Collection[int], others: Mapping[int, str]
) -> list[Choice]:
    """`others` has the table's name of each run that could be pooled with this one."""
    mapping = draft.mapping
    key, index, site = mapping.case_key, mapping.index_date, mapping.site
    parents = switch(Decision(Topic.CREATE_PARENTS), on=not mapping.create_parents)
    names = ", ".join(others.get(number, f"run {number}") for number in pooled)
    settings = [
        Choice("Project", project or "not set", then=partial(project_question, project)),
        Choice("Case key", _told(key and key.column, key and key.confirmed), then=draft.case_key),
        Choice("Index date", _told(index and index.column, index and index.confirmed), then=draft.index_date),
        Choice("Site", _told(site and site.name, site and site.confirmed), then=draft.site),
        Choice(
            "Each row is", ", ".join(mapping.record_per_row) or "part of a case", then=draft.record_per_row
        ),
        choice(
            "Parents", parents, detail="created if missing" if mapping.create_parents else "never created"
        ),
        Choice("Pooled with", names or "no other run", then=partial(_pooling, pooled, others)),
    ]
    if not draft.proposer.standard.is_gdc:
        unused = {*_OF_A_SUBMISSION, *(() if site else ("Site",))}
        settings = [setting for setting in settings if setting.label not in unused]
    for check in mapping.accepted:
        settings.append(choice("Accepted", Decision(Topic.CHECK, item=check), detail=check))
    fed = {link.target for link in mapping.links}
    for constant in mapping.constants:
        name = constant.target.rpartition(".")[2] + (f" ({constant.group})" if constant.group else "")
        question = partial(draft.constant, constant.target, constant.group)
        sign = "else" if constant.target in fed else "="
        settings.append(Choice(name, f"{sign} {constant.value or 'null'}", then=question))
    return settings


def project_question(project: str | None) -> Question:
    def typed(text: str) -> Choice:
        if not text:
            raise SsmError("Type the project's code.")
        return choice(text, Decision(Topic.PROJECT, text))

    hint = "The code that the GDC gave the project, such as LUAD."
    return Question("What is the project's code?", typed=typed, hint=hint, text=project or "")


def _told(value: object, confirmed: object) -> str:
    return "not set" if value is None else str(value) if confirmed else f"proposed: {value}"


def _pooling(pooled: Collection[int], others: Mapping[int, str]) -> Question:
    choices = [
        choice(
            f"{'Stop pooling' if number in pooled else 'Pool'} with {others.get(number, 'a table')}",
            switch(Decision(Topic.POOL, item=str(number)), on=number not in pooled),
            detail=f"run {number}",
        )
        for number in dict.fromkeys((*pooled, *others))
    ]
    if not choices:
        raise SsmError("There is no other run to pool with. Open the other table first.")
    hint = "The table, the report and any submission will hold both cohorts, each with its own decisions."
    return Question("Export this run together with another?", choices, hint=hint)
