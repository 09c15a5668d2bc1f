"""What follows from a histology or site column: further variables, and the cohort's site."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ssm_local.core.errors import SsmError
from ssm_local.values.categories import icdo
from ssm_local.values.categories.value_names import ILL_DEFINED_SITE

_DERIVED = {
    "primary_diagnosis": ("diagnosis.morphology", "case.disease_type"),
    "morphology": ("diagnosis.primary_diagnosis", "case.disease_type"),
    "tissue_or_organ_of_origin": ("case.primary_site",),
    "primary_site": ("diagnosis.tissue_or_organ_of_origin",),
}
_TELL_THE_SITE = (
    "primary_site",
    "tissue_or_organ_of_origin",
    "site_of_resection_or_biopsy",
    "primary_diagnosis",
)
_ILL_DEFINED = (ILL_DEFINED_SITE, "C80")
_LEAST_SHARE = 0.7


def derived_targets(target: str) -> tuple[str, ...]:
    """The `node.name` of each variable that follows from a column which feeds the target."""
    return _DERIVED.get(target.rpartition(".")[2], ())


def site_named(name: str) -> str:
    """The `primary_site` that a person means by `Pancreas`, `lung` or `C25`."""
    codes = {icdo.site_code(name)} - {""} or icdo.sites_of(name, fragments=False)
    if len(codes) != 1:
        raise SsmError(
            f"{name!r} is not one primary site. Name one, such as Pancreas or 'Bronchus and lung'."
        )
    return icdo.primary_sites()[codes.pop()]


def suggest_site(columns: Iterable[tuple[str, Mapping[str, int]]]) -> str | None:
    """The `primary_site` that a table points to, from each mapped column's target and cell counts.

    None when the cohort spans several sites, or nothing tells.
    """
    shares: dict[str, float] = {}
    for target, counts in columns:
        if target.rpartition(".")[2] in _TELL_THE_SITE:
            for code, share in _shares(counts).items():
                shares[code] = shares.get(code, 0) + share
    ranked = sorted(shares, key=lambda code: (-shares[code], code))
    if not ranked or (len(ranked) > 1 and shares[ranked[0]] == shares[ranked[1]]):
        return None
    return icdo.primary_sites()[ranked[0]]


def _shares(counts: Mapping[str, int]) -> dict[str, float]:
    """The sites that most of a column's telling rows could belong to."""
    votes: Counter[str] = Counter()
    rows = 0
    for cell, count in Counter(counts).most_common(200):
        if sites := [site for site in icdo.sites_of(cell) if site not in _ILL_DEFINED]:
            rows += count
            votes.update(dict.fromkeys(sites, count))
    return {site: count / rows for site, count in votes.items() if count >= _LEAST_SHARE * rows}
