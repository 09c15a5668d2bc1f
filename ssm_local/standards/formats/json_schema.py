"""Reads JSON Schemas, and Gen3 dictionaries, whose nodes are JSON Schemas with additions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.parsing import check_depth
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import (
    all_patterns,
    bounds_of,
    declared_calendar,
    declared_type,
    is_yes,
    length,
    pattern_of,
)
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.formats.gdc import read_gdc
from ssm_local.standards.graph import links
from ssm_local.standards.profile import declared_profile
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_NAME = "The schema"
_KEYWORDS = ("properties", "$defs", "definitions", "allOf", "oneOf", "anyOf", "items", "$ref")
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
# Which Gen3 node a shared name is shown on, most likely first.
_PERSON_NODES = declared_profile("gen3").graph.case
_CATEGORIES = ("clinical", "biospecimen", "administrative")


def is_json_schema(document: Entries) -> bool:
    return any(keyword in document for keyword in _KEYWORDS)


def gen3_nodes(files: Mapping[Path, Entries]) -> tuple[list[Entries], str]:
    """The nodes and the stated version, from a file for each node or from one that holds them all."""
    parts = {path.stem: document for path, document in files.items()}
    if len(files) == 1 and not _is_gen3_node(only := next(iter(files.values()))):
        parts = {name.removesuffix(".yaml"): entries(part) for name, part in only.items()}
    nodes = [document for document in files.values() if _is_gen3_node(document)]
    version = one_line(parts.get("_settings", {}).get("_dict_version"))
    return nodes or list(filter(_is_gen3_node, parts.values())), version


def _is_gen3_node(node: Entries) -> bool:
    return "id" in node and "properties" in node and ("links" in node or "systemProperties" in node)


def read_gen3(nodes: list[Entries], documents: Documents, version: str) -> Dictionary:
    dictionary = Dictionary(Format.GEN3, version=version)
    dictionary.variables = (
        variable
        for node in sorted(nodes, key=_rank)
        for variable in _gen3_variables(node, documents, dictionary)
    )
    return dictionary


def read_json_schemas(schemas: Mapping[str, Entries], documents: Documents) -> Dictionary:
    """`schemas` are under their files' names, which become nodes if there are several."""
    roots = {name: _flattened(schema, documents) for name, schema in schemas.items()}
    roots = {name: _element(root, documents) for name, root in roots.items()}
    objects = {name: root for name, root in roots.items() if root.get("properties")}
    dictionary = Dictionary(Format.JSON_SCHEMA)
    if len(roots) == 1:
        (root,) = roots.values()
        dictionary.name, dictionary.version = one_line(root.get("title")), one_line(root.get("version"))
    if len(objects) == 1:
        objects = {"": next(iter(objects.values()))}
    objects = objects or {
        name: _flattened(definition, documents)
        for root in roots.values()
        for name, definition in entries(root.get("$defs") or root.get("definitions")).items()
    }
    dictionary.variables = (
        variable
        for node, schema in objects.items()
        for variable in _variables(one_line(node), schema, documents, dictionary, ())
    )
    return dictionary


def _rank(node: Entries) -> tuple[bool, bool, int, str]:
    name, category = one_line(node["id"]), one_line(node.get("category"))
    is_closed = not is_yes(node.get("submittable", True))
    return name not in _PERSON_NODES, is_closed, (*_CATEGORIES, category).index(category), name


def _gen3_variables(node: Entries, documents: Documents, dictionary: Dictionary) -> Iterator[Variable]:
    schema = _flattened(node, documents)
    others = {"type", *map(one_line, items(node.get("systemProperties"))), *_link_names(node.get("links"))}
    properties = {name: entry for name, entry in schema["properties"].items() if name not in others}
    retired = set(map(one_line, items(node.get("deprecated"))))
    submittable = is_yes(node.get("submittable", True))
    for found in _variables(
        one_line(node["id"]), {**schema, "properties": properties}, documents, dictionary, ()
    ):
        is_retired = found.retired or found.name in retired
        # Its records are checked against the node's schema, patterns included.
        yield replace(found, retired=is_retired, submittable=submittable, pattern="")


def _link_names(links: object) -> Iterator[str]:
    for link in map(entries, items(links)):
        yield one_line(link.get("name"))
        yield from _link_names(link.get("subgroup"))


def _variables(
    node: str, schema: Entries, documents: Documents, dictionary: Dictionary, around: tuple[object, ...]
) -> Iterator[Variable]:
    """An object's properties. One that is an object itself becomes a node, unless it is one of `around`."""
    properties = entries(schema.get("properties"))
    identity = [(name, id(entry)) for name, entry in properties.items()]
    if identity in around:
        return
    check_depth(_NAME, len(around))
    dictionary.node_descriptions[node] = one_line(schema.get("description"))
    required = set(map(one_line, items(schema.get("required"))))
    for name, entry in properties.items():
        whole = _flattened(entry, documents)
        element = _element(whole, documents)
        if element.get("properties"):
            inner = f"{node}.{one_line(name)}" if node else one_line(name)
            yield from _variables(inner, element, documents, dictionary, (*around, identity))
        elif one_line(entry) != "false":
            found = _variable(node, one_line(name), element, documents)
            yield replace(found, required=one_line(name) in required, is_array=element is not whole)


def _element(schema: Entries, documents: Documents) -> Entries:
    """For an array, what each of its items is, under the array's own description."""
    if "items" not in schema and "array" not in items(schema.get("type")):
        return schema
    outer = {key: entry for key, entry in schema.items() if key != "type"}
    return {**_flattened(schema.get("items"), documents), **{k: v for k, v in outer.items() if v}}


def _flattened(schema: object, documents: Documents, depth: int = 0) -> Entries:
    """The schema with its references followed, and its `allOf`, `anyOf` and `oneOf` merged into it."""
    check_depth(_NAME, depth)
    merged = dict(documents.resolve(schema))
    merged["properties"] = dict(documents.resolve(merged.get("properties")))
    for key in ("required", "type", "enum"):
        merged[key] = list(items(merged.get(key)))
    if "const" in merged:
        merged["enum"] = [merged["const"]]
    for keyword in ("allOf", "anyOf", "oneOf"):
        patterns = []
        for option in items(merged.pop(keyword, None)):
            part = dict(_flattened(option, documents, depth + 1))
            for name, entry in part.pop("properties").items():
                merged["properties"].setdefault(name, entry)
            required, types, values = part.pop("required"), part.pop("type"), part.pop("enum")
            if (pattern := pattern_of(part.pop("pattern", ""))) or (not values and "string" in types):
                patterns.append(pattern)
            if keyword == "allOf":
                merged["required"] += required
                allowed = set(map(one_line, values))
                shared = [value for value in merged["enum"] if one_line(value) in allowed]
                merged["enum"] = shared or merged["enum"] or values
            else:
                if len(values) == 1 and not isinstance(values[0], PermissibleValue):
                    meaning, label = one_line(part.pop("description", "")), one_line(part.pop("title", ""))
                    values = [PermissibleValue(one_line(values[0]), meaning, label=label)]
                merged["enum"] += values
                if not values and (open_type := _type(types)):
                    merged.setdefault("openType", open_type)
            merged["type"] += types
            part.pop("const", None)
            for key, entry in part.items():
                merged.setdefault(key, entry)
        if keyword != "allOf":  # An option that takes any text leaves nothing to check.
            patterns = ["|".join(f"(?:{p})" for p in patterns)] if patterns and all(patterns) else []
        if any(patterns):
            merged["pattern"] = all_patterns([pattern_of(merged.get("pattern")), *patterns])
            documents.count(size_of(merged["pattern"]))
    documents.count(sum(len(merged[key]) for key in ("properties", "required", "type", "enum")))
    return merged


def _type(declared: object) -> ValueType | None:
    found = {declared_type(name) for name in items(declared)}
    order = (ValueType.NUMBER, ValueType.INTEGER, ValueType.BOOLEAN, ValueType.TEXT)
    return next((kind for kind in order if kind in found), None)


def _variable(node: str, name: str, schema: Entries, documents: Documents) -> Variable:
    about: dict[str, object] = {}
    for term in (*items(schema.get("term"))[:1], schema.get("common")):
        about |= documents.resolve(term)
    about |= schema
    values = tuple(_values(schema, documents))
    is_open = bool(schema.get("openType"))  # Any number, say, or else one of a few words.
    unit = one_line(schema.get("unit") or schema.get("units"))
    return Variable(
        node,
        name,
        one_line(about.get("description")),
        _type(schema.get("type")) or (ValueType.NUMBER if unit else ValueType.TEXT),
        () if is_open else values,
        cde_id=_cde_id(about.get("termDef")),
        retired=is_yes(schema.get("deprecated")),
        label=one_line(schema.get("title")),
        special_values=values if is_open else (),
        unit=unit,
        pattern=pattern_of(schema.get("pattern")),
        max_length=length(schema.get("maxLength")),
        calendar=declared_calendar(one_line(schema.get("format"))),
        **bounds_of(*map(schema.get, _LIMITS))._asdict(),
    )


def _cde_id(definitions: object) -> str:
    ids = (one_line(entries(definition).get("cde_id")) for definition in items(definitions))
    return next(filter(str.isdecimal, ids), "")


def _values(schema: Entries, documents: Documents) -> Iterator[PermissibleValue]:
    retired = set(map(one_line, items(schema.get("deprecated_enum"))))
    meanings = documents.resolve(schema.get("enumDef"))
    labels = dict(enumerate(items(schema.get("enumNames"))))
    for place, value in enumerate(items(schema.get("enum"))):
        if isinstance(value, PermissibleValue):
            yield value
            continue
        meaning = documents.resolve(meanings[one_line(value)]) if one_line(value) in meanings else {}
        term = entries(meaning.get("termDef"))
        yield PermissibleValue(
            one_line(value),
            one_line(meaning.get("description")),
            one_line(term.get("term_id")) if term.get("source") == "NCIt" else "",
            one_line(value) in retired,
            one_line(labels.get(place)),
        )


def gen3_schemas(paths: Sequence[Path], folder: Path) -> tuple[dict[str, Entries], str]:
    """Each node's schema with its types kept and no reference left, and the stated version."""
    documents = Documents(folder, typed=True)
    nodes, version = gen3_nodes({path: entries(documents.load(path)) for path in paths})
    schemas = {one_line(node["id"]): documents.expand(node) for node in nodes}
    for name, schema in schemas.items():
        if not _is_sound(schema):
            raise SsmError(f"The node {name[:100]!r} is not in the form of the GDC's and Gen3's.")
    return schemas, version


def _is_sound(schema: Entries) -> bool:
    try:
        read_gdc({"": schema}, "", is_snapshot=False).graph.schema("")
        return all(isinstance(link[part], str) for link in links(schema) for part in ("name", "target_type"))
    except (KeyError, TypeError, AttributeError, ValueError):
        return False
