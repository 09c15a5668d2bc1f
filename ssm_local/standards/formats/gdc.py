"""Reads the GDC's node schemas."""

from collections.abc import Iterator, Mapping

from ssm_local.standards.graph import Schema, links, unparsed
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable

# Which node a shared name is shown on, most likely first.
_NODE_ORDER = (
    "case", "demographic", "diagnosis", "exposure", "treatment", "follow_up", "pathology_detail",
    "other_clinical_attribute", "molecular_test", "family_history", "sample", "slide", "portion",
    "analyte", "aliquot", "read_group", "project", "aligned_reads",
)  # fmt: skip
_TYPES = {"integer": ValueType.INTEGER, "number": ValueType.NUMBER, "boolean": ValueType.BOOLEAN}


def read_gdc(schemas: Mapping[str, Schema], version: str, *, is_snapshot: bool) -> Standard:
    rank = {node: position for position, node in enumerate(_NODE_ORDER)}
    variables = [v for schema in schemas.values() if not _is_legacy(schema) for v in _variables(schema)]
    variables.sort(key=lambda v: (v.retired, rank.get(v.node, len(rank)), v.node, v.name))
    return Standard("GDC", version, tuple(variables), unparsed(schemas), is_snapshot, submission_rules="gdc")


def _is_legacy(schema: Schema) -> bool:
    """A clinical node that cannot be submitted only repeats the names of those that replaced it."""
    return schema.get("category") == "clinical" and not schema.get("submittable", True)


def _variables(schema: Schema) -> Iterator[Variable]:
    not_variables = {"type", *schema.get("systemProperties", ()), *(link["name"] for link in links(schema))}
    for name, definition in schema["properties"].items():
        if name in not_variables:
            continue
        item = definition.get("items", definition)
        typed = next((option for option in item.get("oneOf", ()) if option.get("type") != "null"), item)
        values = _permissible_values({**definition, **item})
        about = {**definition.get("common", {}), **definition}
        yield Variable(
            node=schema["id"],
            name=name,
            description=" ".join(about.get("description", "").split()),
            type=ValueType.CATEGORY if values else _value_type(typed.get("type")),
            values=values,
            is_array="items" in definition,
            minimum=typed.get("minimum", item.get("minimum")),
            maximum=typed.get("maximum", item.get("maximum")),
            cde_id=str((about.get("termDef") or {}).get("cde_id") or ""),
            required=name in (schema.get("required") or ()),
            retired=name in schema.get("deprecated", ()),
            submittable=schema.get("submittable", True),
        )


def _value_type(declared: str | list[str] | None) -> ValueType:
    names = declared if isinstance(declared, list) else [declared or ""]
    return next((_TYPES[name] for name in names if name in _TYPES), ValueType.TEXT)


def _permissible_values(definition: Schema) -> tuple[PermissibleValue, ...]:
    retired = set(definition.get("deprecated_enum", ()))
    meanings = definition.get("enumDef") or {}
    values = []
    for value in definition.get("enum", ()):
        meaning = meanings.get(value) or {}
        term = meaning.get("termDef") or {}
        code = term.get("term_id") if term.get("source") == "NCIt" else ""
        values.append(
            PermissibleValue(str(value), meaning.get("description") or "", code or "", value in retired)
        )
    return tuple(values)
