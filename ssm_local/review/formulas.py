"""Asks for a formula, and shows what it gives as it is typed."""

from ssm_local.decisions.decision import CarryDecision, FilterDecision, FormulaDecision
from ssm_local.mapping.derived_cells import BoundFormula, derived_key
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.questions import Questions

_ROWS_TRIED, _SHOWN = 200, 4
_HINT = (
    "[Column] is a cell, and {Column} the value that its link gives. For example: mean([A], [B]), "
    'first([A], [B]), any([A], [B]), days([A], [B]), bins([Age], "young", 65, "old").'
)


def examples(questions: Questions, text: str, count: int = _SHOWN) -> list[tuple[str, str]]:
    """The inputs of some of the first rows, each with its result. Raises `SsmError` on a wrong formula."""
    cells, mapping = questions.cells, questions.mapping
    formula = BoundFormula(text, cells.base, mapping, questions.standard)
    rows = cells.rows_in(formula.part)
    rows &= rows.cumsum() <= _ROWS_TRIED
    results, failed = formula(
        rows, cells[mapping.keys[0]] if mapping.keys and mapping.keys[0] in cells.columns else None
    )
    columns = [cells[key].at(rows) for key in dict.fromkeys(formula.sources) if key.part == formula.part]
    found = {
        ", ".join(column.distinct[column.codes[row]].as_py() or "–" for column in columns): (
            "cannot be worked out" if failed[row] else results.distinct[results.codes[row]].as_py()
        )
        for row in range(len(failed))
    }
    return sorted(found.items(), key=lambda pair: not pair[1])[:count]


def formula_question(questions: Questions, name: str, target: str, text: str = "") -> Question:
    """With no target, the new column is carried along."""

    def typed(formula: str) -> Choice:
        key = derived_key(name, formula, questions.cells.base, questions.mapping, questions.standard)
        key = key._replace(header=f"{key.header} (derived)") if key in questions.cells.base.columns else key
        decisions = [FormulaDecision(key.name, formula, target), *([] if target else [CarryDecision(key)])]
        return choice(formula, *decisions, detail=_preview(questions, formula))

    return Question(
        f"The formula of {name}", typed=typed, hint=_HINT, text=text, shows_cells=True, previews=True
    )


def filter_question(questions: Questions) -> Question:
    def typed(formula: str) -> Choice:
        if not formula:
            return choice("Keep every row", FilterDecision(None))
        return choice(formula, FilterDecision(formula), detail=_preview(questions, formula))

    hint = 'A formula such as [Age] >= 18 and [Consent] == "yes". An empty one keeps every row.'
    return Question(
        "Which rows are kept?",
        typed=typed,
        hint=hint,
        text=questions.mapping.keep_rows,
        shows_cells=True,
        previews=True,
    )


def _preview(questions: Questions, formula: str) -> str:
    return (
        " · ".join(f"{given} → {result or '(empty)'}" for given, result in examples(questions, formula))
        or "No rows"
    )
