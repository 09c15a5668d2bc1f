"""Keeps a variable that a release has renamed under one of its names, so that it makes one column."""

from collections.abc import Iterable
from collections.abc import Mapping as Lookup
from dataclasses import replace

from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard


class NamesInUse:
    """Gives a target the name under which its variable is among some others."""

    def __init__(self, targets: Iterable[str], standard: Standard) -> None:
        self._standard, self._targets = standard, dict.fromkeys(targets)
        self._names = {standard.current_id(target): target for target in self._targets}

    def __call__(self, target: str) -> str:
        return (
            target if target in self._targets else self._names.get(self._standard.current_id(target), target)
        )


def with_constants_named_as_links(mapping: Mapping, standard: Standard) -> Mapping:
    name = NamesInUse((link.target for link in mapping.links), standard)
    return replace(mapping, constants=tuple(replace(c, target=name(c.target)) for c in mapping.constants))


def under_shared_names(mappings: Lookup[str, Mapping], standard: Standard) -> dict[str, Mapping]:
    """Where some cohorts use a variable's new name, all do."""
    used = {link.target for m in mappings.values() for link in m.links}
    used |= {constant.target for m in mappings.values() for constant in m.constants}
    names = {v.formerly: v.id for v in map(standard.find, used) if v and v.formerly and not v.is_open}
    return {
        cohort: replace(
            mapping,
            links=tuple(replace(x, target=names.get(x.target, x.target)) for x in mapping.links),
            constants=tuple(replace(c, target=names.get(c.target, c.target)) for c in mapping.constants),
        )
        for cohort, mapping in mappings.items()
    }
