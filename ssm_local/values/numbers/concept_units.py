"""What a concept tells of a numeric variable: its other units, and its possible and usual numbers."""

from typing import NamedTuple

from ssm_local.cells.units import Factor, conversion, unit_named, unit_spelt
from ssm_local.meaning.concepts import Concept
from ssm_local.standards.standard import Variable


class ConceptScale(NamedTuple):
    """All in the variable's unit."""

    factors: tuple[tuple[str, Factor], ...] = ()  # From the units that no arithmetic of units converts.
    plausible: tuple[float, float] | None = None
    usual: tuple[float, ...] = ()


def scale_of_concept(concept: Concept, variable: Variable) -> ConceptScale | None:
    """None if the concept is not measured in the variable's unit."""
    known = {unit_spelt(unit.name) or unit.name: unit for unit in concept.units}
    if not variable.unit:
        # With no unit to go by, the numbers are in the concept's first or, on another standard, in any.
        possible = concept.units[: 1 if concept.route and concept.route.name == variable.name else None]
        bounds = [bound for unit in possible for bound in (unit.low, unit.high)]
        return ConceptScale(plausible=(min(bounds), max(bounds))) if bounds else None
    steps = {
        name: step
        for name in known
        if (
            step := conversion(name, variable.unit)
            or (Factor(1) if unit_named(name, [variable.unit]) else None)
        )
    }
    if not steps:
        return None
    name = min(steps, key=lambda name: steps[name] != Factor(1))
    own, step = known[name], steps[name]
    plausible = float(f"{step(own.low):.4g}"), float(f"{step(own.high):.4g}")
    if own.factor is None:
        return ConceptScale(plausible=plausible)
    from_first = Factor(own.factor, own.offset).inverse().then(step)
    others = {
        name: Factor(u.factor, u.offset).then(from_first)
        for name, u in known.items()
        if u.factor and name not in steps
    }
    factors = tuple(
        (name, Factor(*(float(f"{part:.6g}") for part in factor))) for name, factor in others.items()
    )
    same_kind = tuple(
        (name, step)
        for name, step in steps.items()
        if name not in variable.unit_choices and step != Factor(1)
    )
    return ConceptScale(
        (*factors, *same_kind), plausible, tuple(from_first(bound) for bound in concept.usual)
    )
