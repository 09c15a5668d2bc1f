"""Puts a treatment's or a test's column into the record that its header names."""

from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import Constant, Link, Mapping
from ssm_local.standards.standard import Standard


def grouped(mapping: Mapping, link: Link, standard: Standard, implied: dict[str, str]) -> Mapping:
    """Add the link to its record group, with the constants that its header has `implied`."""
    roles, node = standard.roles, f"{link.target.partition('.')[0]}."
    naming = [target for target in roles.name_a_record if target.startswith(node)]
    if not naming or link.group:
        return replace(mapping, links=(*mapping.links, link))
    given = {t: implied[t] for t in (*naming, *roles.describe_a_record) if t in implied}
    says_what = any(target in given for target in naming)
    if not (says_what or link.target in (roles.treatment_given, roles.test_result)):
        given = {}  # It only describes a record, and does not say which.
    constants = {target: value for target, value in given.items() if target != link.target}
    siblings = [other.group for other in mapping.links_of(link.column) if other.target.startswith(node)]
    is_named = says_what and (constants or link.values.is_checkbox)
    group = siblings[0] if siblings else " ".join(given.values()) if is_named else ""
    claimed = any((other.target, other.group) == (link.target, group) for other in mapping.links)
    if claimed or (constants and not group):
        group = str(link.column)
    known = {constant.target for constant in mapping.constants if constant.group == group}
    new = [
        Constant(t, value, group, Status.MATCHED, DecidedBy.MODEL)
        for t, value in constants.items()
        if t not in known
    ]
    return replace(
        mapping, links=(*mapping.links, replace(link, group=group)), constants=(*mapping.constants, *new)
    )
