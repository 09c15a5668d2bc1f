"""The cohort's primary site, as a person names it or as the table's cells point to it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ssm_local.core.errors import SsmError
from ssm_local.standards.standard import Terminology, Variable
from ssm_local.values.categories import icdo
from ssm_local.values.categories.value_names import ILL_DEFINED_SITE

_TELL_THE_SITE = (Terminology.PRIMARY_SITE, Terminology.TUMOR_SITE, Terminology.HISTOLOGY)
_ILL_DEFINED = (ILL_DEFINED_SITE, "C80")
_LEAST_SHARE = 0.7


def site_named(name: str) -> str:
    """The `primary_site` that a person means by `Pancreas`, `lung` or `C25`."""
    codes = {icdo.site_code(name)} - {""} or icdo.sites_of(name, fragments=False)
    if len(codes) != 1:
        raise SsmError(
            f"{name!r} is not one primary site. Name one, such as Pancreas or 'Bronchus and lung'."
        )
    return icdo.primary_sites()[codes.pop()]


def suggest_site(columns: Iterable[tuple[Variable, Mapping[str, int]]]) -> str | None:
    """The `primary_site` that a table points to, from each mapped column's variable and cell counts.

    None when the cohort spans several sites, or nothing tells.
    """
    shares: dict[str, float] = {}
    for variable, counts in columns:
        if variable.vocabulary in _TELL_THE_SITE:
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
