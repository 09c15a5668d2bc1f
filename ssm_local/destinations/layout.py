"""How a standard's tables hang together, from its profile and from its dictionary's keys."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ssm_local.core.text import words
from ssm_local.standards.standard import Standard, Variable
from ssm_local.standards.table_profile import Fill, Patterns, Source, fits


class Layout:
    def __init__(self, standard: Standard, keyed: Iterable[Variable], extra: Iterable[Variable] = ()) -> None:
        """`keyed` are the variables that a case key feeds, and `extra` the user's own."""
        self.standard, self.declared = standard, standard.profile.tables
        self.variables: dict[str, list[Variable]] = defaultdict(list)
        for variable in (*standard.variables, *extra):
            self.variables[variable.node].append(variable)
        self.variables = dict(self.variables)
        self._keys = {node: key for node, own in self.variables.items() if (key := _key_among(own))}
        ids = [v for v in standard.variables if fits(v, self.declared.patient_id)]
        if not self.declared.patient_id and (first := next(iter(keyed), None)):
            is_telling = first.name.lower() != "id"
            ids = [first, *(v for v in standard.variables if v.name == first.name and is_telling)]
        listing = (node for node in self.variables if node.lower() == self.declared.patients)
        keys = sorted((v for v in ids if self.key_of(v.node) == v), key=lambda v: bool(v.foreign_table))
        self.patients = next(listing, "") or next((key.node for key in keys), "")
        listed = self.key_of(self.patients)
        ids += [v for v in standard.variables if listed and self.parent_of(v) == listed]
        self.patient_ids = {variable.node: variable for variable in reversed(ids)}
        for node, variables in self.variables.items() if ids and self.declared.adds_patient_id else ():
            is_linked = node in self.patient_ids or any(variable.foreign_table for variable in variables)
            is_taken = any(variable.name == ids[0].name for variable in variables)
            if not (is_linked or is_taken or self.is_of_the_study(node)):
                self.patient_ids[node] = replace(ids[0], node=node, primary_key=False)
                variables.insert(0, self.patient_ids[node])

    def key_of(self, node: str) -> Variable | None:
        """What identifies the table's records: its key, or the part of that which is called after it."""
        return self._keys.get(node)

    def parent_of(self, variable: Variable) -> Variable | None:
        """The key that it points to. The dictionary says so, or it is part of a key and has that name."""
        if variable.foreign_table:
            keys = [v for v in self.variables.get(variable.foreign_table, ()) if v.primary_key]
            return next((key for key in keys if key.name == variable.name or len(keys) == 1), None)
        if not variable.primary_key or variable == self.key_of(variable.node):
            return None
        keys = [key for key in self._keys.values() if key.name == variable.name and not key.foreign_table]
        return keys[0] if len(keys) == 1 and _is_called_after_table(keys[0]) else None

    def ancestors_of(self, node: str) -> set[str]:
        """The tables that it points to, and those that they do."""
        reached = [node]
        for each in reached:
            parents = {key.node for key in map(self.parent_of, self.variables[each]) if key}
            reached += parents - {*reached}
        return {*reached[1:]}

    def find(self, node: str, patterns: Patterns) -> Variable | None:
        return next((variable for variable in self.variables[node] if fits(variable, patterns)), None)

    def fill_of(self, variable: Variable) -> Fill | None:
        return next((fill for fill in self.declared.fills if fits(variable, fill.names)), None)

    def is_filled_by_case(self, variable: Variable) -> bool:
        fill = self.fill_of(variable)
        return fill is not None and fill.source == Source.CASE

    def is_of_the_study(self, node: str) -> bool:
        return node.lower() in self.declared.of_the_study

    def is_always_written(self, node: str) -> bool:
        return node == self.patients or node.lower() in self.declared.always

    def has_one_for_a_patient(self, node: str) -> bool:
        is_keyed = node in self.patient_ids and self.key_of(node) == self.patient_ids[node]
        return node == self.patients or node.lower() in self.declared.single or is_keyed


def _key_among(variables: list[Variable]) -> Variable | None:
    keys = [variable for variable in variables if variable.primary_key]
    keys = list(filter(_is_called_after_table, keys)) if keys[1:] else keys
    return keys[0] if len(keys) == 1 else None


def _is_called_after_table(key: Variable) -> bool:
    """As `submitter_treatment_id` is after `treatment`. A `visit_date` identifies no visit."""
    return f" {' '.join(words(key.name))}".endswith(f" {' '.join(words(key.node))} id")
