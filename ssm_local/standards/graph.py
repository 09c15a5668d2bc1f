"""How the nodes of a standard with linked records hang together."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import msgspec

from ssm_local.standards.profile import ID, Graph, Parent

Schema = Mapping[str, Any]


def links(schema: Schema) -> Iterator[Schema]:
    """A node's links to its parents, with groups of links flattened."""
    for link in schema.get("links") or schema.get("subgroup") or ():
        if "subgroup" in link:
            yield from links(link)
        else:
            yield link


class RecordGraph:
    """A standard with no schemas has no case node, and each of its nodes describes every case."""

    def __init__(self, schemas: Mapping[str, msgspec.Raw], declared: Graph) -> None:
        self._nodes, self._declared = list(schemas), declared
        self.case = next((node for node in declared.case if node in schemas), "")
        self.schema: Callable[[str], Schema] = cache(
            lambda node: msgspec.json.decode(schemas[node]) if node in schemas else {}
        )
        self.parent_of = cache(self._parent_of)

    def _parent_of(self, node: str) -> Parent | None:
        """The node's link towards the case. None for the case itself, and for nodes outside its tree."""
        order = self._declared.parents or self._tree
        above = order[: order.index(node)] if node in order else order
        options = [link for link in links(self.schema(node)) if link["target_type"] in above]
        if not options or node == self.case:
            return None
        link = min(options, key=lambda link: (not link.get("required"), order.index(link["target_type"])))
        return Parent(link["target_type"], link["name"], link.get("multiplicity") == "one_to_one")

    @cached_property
    def _tree(self) -> tuple[str, ...]:
        """The case and the nodes that hang from it, the nearest first."""
        found = [self.case] if self.case else []
        for parent in found:
            linked = (
                n for n in self._nodes if any(x["target_type"] == parent for x in links(self.schema(n)))
            )
            found += [node for node in linked if node not in found]
        return tuple(found)

    def link_of(self, node: str) -> tuple[str, str]:
        """The property that points from a record to its parent or its project, and the key that it gives."""
        if parent := self.parent_of(node):
            return parent.link, ID
        link = max(links(self.schema(node)), key=lambda link: bool(link.get("required")), default=None)
        if link and link["target_type"] != "project":
            return link["name"], ID
        return link["name"] if link else "projects", "code"

    def ancestors(self, node: str) -> list[str]:
        found: list[str] = []
        while (parent := self.parent_of(node)) and parent.node not in found:
            found.append(node := parent.node)
        return found

    def is_one_per_case(self, node: str) -> bool:
        parent = self.parent_of(node)
        return parent.node == self.case and parent.one_each if parent else node == self.case != ""

    def describes_every_case(self, node: str) -> bool:
        """Whether constants alone make a record. A treatment needs a cell to show that there was one."""
        return not self.case or node in self._declared.of_every_case or self.is_one_per_case(node)

    def is_nullable(self, node: str, name: str) -> bool:
        definition = self.schema(node).get("properties", {}).get(name, {})
        return any("null" in option.get("type", ()) for option in (definition, *definition.get("oneOf", ())))


def unparsed(schemas: Mapping[str, Schema]) -> dict[str, msgspec.Raw]:
    return {node: msgspec.Raw(json.dumps(schema).encode()) for node, schema in schemas.items()}
