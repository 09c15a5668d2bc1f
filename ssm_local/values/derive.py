"""The further variables that a histology or site column can feed."""

from collections.abc import Iterable, Mapping

_DERIVED = {
    "primary_diagnosis": ("diagnosis.morphology", "case.disease_type"),
    "morphology": ("diagnosis.primary_diagnosis", "case.disease_type"),
    "tissue_or_organ_of_origin": ("case.primary_site",),
    "primary_site": ("diagnosis.tissue_or_organ_of_origin",),
}


def derived_targets(target: str) -> tuple[str, ...]:
    """The `node.name` of each variable that follows from a column which feeds the target."""
    return _DERIVED.get(target.rpartition(".")[2], ())


def suggest_site(columns: Iterable[tuple[str, Mapping[str, int]]]) -> str | None:
    """The `primary_site` that most of a table points to, from each mapped column's target and cell counts."""
    return None
