"""How a standard's tables hang together, from its profile and from its dictionary's keys."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ssm_local.standards.standard import Standard, Variable
from ssm_local.standards.table_profile import Fill, Patterns, fits


class Layout:
    def __init__(self, standard: Standard, keyed: Iterable[Variable], extra: Iterable[Variable] = ()) -> None:
        """`keyed` are the variables that a case key feeds, and `extra` the user's own."""
        self.standard, self.declared = standard, standard.profile.tables
        self.variables: dict[str, list[Variable]] = defaultdict(list)
        for variable in (*standard.variables, *extra):
            self.variables[variable.node].append(variable)
        self.variables = dict(self.variables)
        ids = [v for v in standard.variables if fits(v, self.declared.patient_id)]
        if not self.declared.patient_id and (first := next(iter(keyed), None)):
            is_telling = first.name.lower() != "id"
            ids = [first, *(v for v in standard.variables if v.name == first.name and is_telling)]
        listing = (node for node in self.variables if node.lower() == self.declared.patients)
        keyed_by_patient = (v.node for v in ids if self.key_of(v.node) == v and not v.foreign_table)
        self.patients = next(listing, "") or next(keyed_by_patient, "")
        ids += [v for v in standard.variables if v.foreign_table and v.foreign_table == self.patients]
        self.patient_ids = {variable.node: variable for variable in reversed(ids)}
        for node, variables in self.variables.items() if ids and self.declared.adds_patient_id else ():
            is_linked = node in self.patient_ids or any(variable.foreign_table for variable in variables)
            is_taken = any(variable.name == ids[0].name for variable in variables)
            if not (is_linked or is_taken or self.is_of_the_study(node)):
                self.patient_ids[node] = replace(ids[0], node=node, primary_key=False)
                variables.insert(0, self.patient_ids[node])

    def key_of(self, node: str) -> Variable | None:
        """The table's key, if that is one variable."""
        keys = [variable for variable in self.variables.get(node, ()) if variable.primary_key]
        return keys[0] if len(keys) == 1 else None

    def find(self, node: str, patterns: Patterns) -> Variable | None:
        return next((variable for variable in self.variables[node] if fits(variable, patterns)), None)

    def fill_of(self, variable: Variable) -> Fill | None:
        return next((fill for fill in self.declared.fills if fits(variable, fill.names)), None)

    def is_of_the_study(self, node: str) -> bool:
        return node.lower() in self.declared.of_the_study

    def is_always_written(self, node: str) -> bool:
        return node == self.patients or node.lower() in self.declared.always

    def has_one_for_a_patient(self, node: str) -> bool:
        is_keyed = node in self.patient_ids and self.key_of(node) == self.patient_ids[node]
        return node == self.patients or node.lower() in self.declared.single or is_keyed
