"""Reads and writes the full mapping as YAML."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.units import Factor, own_factor
from ssm_local.core.parsing import parse_yaml
from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import (
    CaseKey,
    Condition,
    Constant,
    Derived,
    IndexDate,
    Link,
    Mapping,
    NoMatch,
    Site,
)
from ssm_local.mapping.yaml_fields import Block, Fields, dump
from ssm_local.matching.result import Caution
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping, Setting, Several, ValueMap

FORMAT = 2
_PREFACE = """\
# An ssm-local mapping. To accept an item, change `status: review` to `status: confirmed`,
# or `confirmed: false` to `confirmed: true`. Under `cells`, `cell: value` maps a cell
# and `cell: ''` leaves it empty. Unsettled cells that may identify someone are not listed:
# `ssm-local values` shows them.
"""


def is_full_mapping(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_mapping(path: Path, held: bytes = b"") -> Mapping:
    with Fields(parse_yaml(path, strict=True, held=held).document, path.name) as top:
        if (found := top.text("format")) not in ("1", str(FORMAT)):
            raise top.error(f"format {found} is unknown: this release reads formats 1 to {FORMAT}")
        joins = top.parts("joins", _case_key, short="column")
        identified_by = top.parts("identified_by", _column, short="column")
        return Mapping(
            standard=top.text("standard"),
            version=top.text("version", ""),
            case_key=top.part("case_key", _case_key, short="column"),
            pseudonymize=top.flag("pseudonymize", False),
            index_date=top.part("index_date", _index_date, short="column"),
            site=top.part("site", lambda f: Site(f.text("name"), f.flag("confirmed", True)), short="name"),
            links=top.parts("links", _link),
            no_match=top.parts("no_match", lambda f: NoMatch(_column(f), _decider(f)), short="column"),
            keep_sensitive=top.parts("keep_sensitive", _column, short="column"),
            constants=top.parts("constants", _constant),
            record_per_row=top.texts("record_per_row"),
            create_parents=top.flag("create_parents", False),
            accepted=top.texts("accept"),
            made_with=top.named_parts("made_with", lambda name, f: (name, f.text("version")), "version"),
            is_first_format=found == "1",
            joins=joins,
            identified_by=identified_by,
            stable_ids=top.flag("stable_ids", bool(joins or identified_by)),
            derived=top.named_parts(
                "derived", lambda name, f: Derived(ColumnKey(name), f.text("formula")), "formula"
            ),
            keep_rows=top.text("keep_rows", ""),
            carry=top.parts("carry", _column, short="column"),
            cohort=top.text("cohort", ""),
            prefix_ids=top.flag("prefix_ids", False),
        )


def _column(fields: Fields) -> ColumnKey:
    return ColumnKey(fields.text("column"), fields.count("occurrence") or 1)


def _case_key(fields: Fields) -> CaseKey:
    return CaseKey(_column(fields), fields.flag("confirmed", True), _decider(fields))


def _index_date(fields: Fields) -> IndexDate:
    return IndexDate(
        _column(fields),
        fields.flag("confirmed", True),
        fields.choice("date_order", ORDERS),
        fields.text("event", ""),
    )


def _decider(fields: Fields, key: str = "decided_by") -> DecidedBy:
    return DecidedBy(fields.choice(key, DecidedBy) or DecidedBy.PERSON)


def _mark(*proposed: object) -> str:
    """Stands beside what a model settled, and no longer fits once a person edits that."""
    return f"{zlib.crc32(ascii([str(part or '') for part in proposed]).encode()) % 16**5:05x}"


def _unit_mark(values: ValueMap) -> str:
    return _mark(values.unit, values.date_order, values.decimal_mark, values.negate)


def _standing(fields: Fields, mark: str, prefix: str = "") -> tuple[Status, float | None, DecidedBy]:
    """An item's status, confidence and decider. What a file leaves unsaid, a person has decided."""
    status = fields.choice(f"{prefix}status", (*Status, "confirmed")) or Status.MATCHED
    confidence, decided_by = fields.number(f"{prefix}confidence"), _decider(fields, f"{prefix}decided_by")
    is_edited = fields.text(f"{prefix}mark", mark) != mark
    if status == "confirmed" or (is_edited and status != Status.REVIEW):
        return Status.MATCHED, None, DecidedBy.PERSON
    return Status(status), confidence, DecidedBy.MODEL if status == Status.REVIEW else decided_by


def _constant(fields: Fields) -> Constant:
    target, value = fields.text("target"), fields.text("value")
    status, _, decided_by = _standing(fields, _mark(target, value))
    return Constant(target, value, fields.text("group", ""), status, decided_by)


def _link(fields: Fields) -> Link:
    several = fields.choice("several", Several)
    cells = fields.named_parts("cells", _cell, short="value")
    if len({cell.raw for cell in cells}) < len(cells):
        raise fields.error("a cell is given twice, with different spaces around it")
    values = ValueMap(
        cells=cells,
        unit=fields.text("unit", "") or None,
        date_order=fields.choice("date_order", ORDERS),
        decimal_mark=fields.choice("decimal_mark", (".", ",")) or ".",
        negate=fields.flag("negate", False),
        several=Several(several) if several else None,
        reason=fields.text("unit_reason", ""),
        is_checkbox=fields.flag("checkbox", False),
        factors=fields.named_parts("factors", _factor, "factor"),
        plausible=fields.part("plausible", _bounds),
        unit_column=fields.part("unit_from", _column),
        typical=fields.number("typical"),
        to_unit=fields.text("to_unit", ""),
        labels=fields.named_parts("codes", lambda code, f: (code, f.text("label")), "label"),
    )
    status, _, decided_by = _standing(fields, _unit_mark(values), "unit_")
    column, target = _column(fields), fields.text("target")
    cautions = fields.parts(
        "cautions", lambda f: f.choice("name", map(str.lower, Caution.__members__)), "name"
    )
    return Link(
        column,
        target,
        *_standing(fields, _mark(column.header, target)),
        values=replace(values, status=status, decided_by=decided_by),
        when=fields.parts("when", _condition),
        needs_any=fields.parts("needs_any", _condition),
        unless=fields.parts("unless", _condition),
        group=fields.text("group", ""),
        reason=fields.text("reason", ""),
        cautions=tuple(Caution[name.upper()] for name in cautions if name),
        follows=fields.text("follows", ""),
        origin=fields.text("origin", ""),
        implies=fields.named_parts("implies", lambda name, f: (name, f.text("value")), "value"),
    )


def _factor(unit: str, fields: Fields) -> tuple[str, Factor]:
    if not (factor := own_factor(fields.text("factor"))):
        raise fields.error("a factor is written as x0.0259, or with an offset as x0.0915+2.15")
    return unit, factor


def _bounds(fields: Fields) -> tuple[float, float]:
    least, most = fields.number("from"), fields.number("to")
    if least is None or most is None:
        raise fields.error("it needs `from` and `to`")
    return least, most


def _conditions(conditions: Iterable[Condition]) -> list[dict[str, object]]:
    return [_about(condition.column) | {"is": list(condition.cells)} for condition in conditions]


def _condition(fields: Fields) -> Condition:
    if not (cells := fields.texts("is")):
        raise fields.error("`is` needs a cell, or [''] for an empty one")
    return Condition(_column(fields), tuple(cell.strip() for cell in cells))


def _cell(raw: str, fields: Fields) -> CellMapping:
    value, reason = fields.text("value", "") or None, fields.text("reason", "")
    status, confidence, decided_by = _standing(fields, _mark(value))
    candidates = fields.named_parts("candidates", lambda name, f: (name, f.number("score") or 0.0), "score")
    waits_for = next(map(Setting, filter(None, [fields.choice("waits_for", Setting)])), None)
    return CellMapping(raw.strip(), value, status, confidence, reason, candidates, decided_by, waits_for)


def mapping_text(mapping: Mapping) -> str:
    key, index, site = mapping.case_key, mapping.index_date, mapping.site
    document = _given(
        format=FORMAT,
        standard=mapping.standard,
        version=mapping.version,
        made_with=dict(mapping.made_with),
        cohort=mapping.cohort,
        prefix_ids=mapping.prefix_ids or None,
        case_key=key and _key_entry(key),
        joins=list(map(_key_entry, mapping.joins)),
        keep_rows=mapping.keep_rows,
        pseudonymize=mapping.pseudonymize or None,
        index_date=index
        and _about(index.column, confirmed=index.confirmed, date_order=index.date_order, event=index.event),
        site=site and _given(name=site.name, confirmed=site.confirmed),
        create_parents=mapping.create_parents,
        record_per_row=list(mapping.record_per_row),
        identified_by=[_about(column) for column in mapping.identified_by],
        stable_ids=mapping.stable_ids or None,
        carry=[_about(column) for column in mapping.carry],
        derived=Block({each.column.name: each.formula for each in mapping.derived}),
        accept=list(mapping.accepted),
        keep_sensitive=[_about(column) for column in mapping.keep_sensitive],
        constants=[
            {"target": c.target, "value": c.value}
            | _given(group=c.group)
            | _standing_entries(c.status, None, c.decided_by, _mark(c.target, c.value))
            for c in mapping.constants
        ],
        links=[Block(_link_entry(link)) for link in mapping.links],
        no_match=[_about(n.column, decided_by=_unless_person(n.decided_by)) for n in mapping.no_match],
    )
    return _PREFACE + dump(document)


def _given(**entries: object) -> dict[str, object]:
    return {key: value for key, value in entries.items() if value not in (None, "", [], {})}


def _about(column: ColumnKey, **entries: object) -> dict[str, object]:
    occurrence = column.occurrence if column.occurrence > 1 else None
    return {"column": column.name} | _given(occurrence=occurrence, **entries)


def _key_entry(key: CaseKey) -> dict[str, object]:
    decided_by = _unless_person(key.decided_by) if key.confirmed else None
    return _about(key.column, confirmed=key.confirmed, decided_by=decided_by)


def _unless_person(by: DecidedBy) -> str | None:
    return None if by == DecidedBy.PERSON else by.value


def _standing_entries(
    status: Status, confidence: float | None, by: DecidedBy, mark: str
) -> dict[str, object]:
    if (status, confidence, by) == (Status.MATCHED, None, DecidedBy.PERSON):
        return {}
    rounded = None if confidence is None else round(float(confidence), 3)
    is_settled = status != Status.REVIEW and by != DecidedBy.PERSON
    return _given(
        status=status.value, confidence=rounded, decided_by=by.value, mark=mark if is_settled else None
    )


def _link_entry(link: Link) -> dict[str, object]:
    values = link.values
    unit_standing = _standing_entries(values.status, None, values.decided_by, _unit_mark(values))
    has_unit = values.unit or values.unit_column or values.date_order or values.status != Status.MATCHED
    return _about(
        link.column,
        target=link.target,
        **_standing_entries(
            link.status, link.confidence, link.decided_by, _mark(link.column.name, link.target)
        ),
        reason=link.reason,
        cautions=[caution.name.lower() for caution in link.cautions],
        follows=link.follows,
        origin=link.origin,
        implies=dict(link.implies),
        checkbox=values.is_checkbox or None,
        when=_conditions(link.when),
        needs_any=_conditions(link.needs_any),
        unless=_conditions(link.unless),
        group=link.group,
        unit=values.unit,
        date_order=values.date_order,
        **{f"unit_{key}": value for key, value in unit_standing.items() if has_unit},
        unit_reason=values.reason,
        unit_from=values.unit_column and _about(values.unit_column),
        to_unit=values.to_unit,
        factors={
            unit: f"x{factor}{f'{offset:+}' if offset else ''}" for unit, (factor, offset) in values.factors
        },
        plausible=values.plausible and dict(zip(("from", "to"), values.plausible, strict=True)),
        typical=values.typical,
        codes=dict(values.labels),
        decimal_mark=None if values.decimal_mark == "." else values.decimal_mark,
        negate=values.negate or None,
        several=values.several and values.several.value,
        cells={cell.raw: _cell_entry(cell) for cell in values.cells},
    )


def _cell_entry(cell: CellMapping) -> object:
    standing = _standing_entries(cell.status, cell.confidence, cell.decided_by, _mark(cell.value))
    if not standing:
        return cell.value or ""
    if cell.status == Status.REVIEW:
        candidates = {value: round(float(score), 3) for value, score in cell.candidates}
        standing |= _given(
            reason=cell.reason, candidates=candidates, waits_for=cell.waits_for and cell.waits_for.value
        )
    return {"value": cell.value or ""} | standing
