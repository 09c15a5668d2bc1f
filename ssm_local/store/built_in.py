"""The standards that are shipped beside the GDC. Each has a folder, as an added one has."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ssm_local.core.files import sha256
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from ssm_local.store import own_standards
from ssm_local.store.own_standards import OwnStandard
from ssm_local.tables.table import ReadOptions

_FOLDER = SHIPPED_MODELS / "standards"


@dataclass(frozen=True)
class BuiltIn(OwnStandard):
    def read(self) -> Standard:
        tables: dict[str, Any] = msgspec.toml.decode(Path(self.origin).read_bytes())
        version = tables.pop("version")
        variables = (_variable(node, *each) for node, table in tables.items() for each in table.items())
        standard = Standard(self.name, version, tuple(variables), format="clinical attributes")
        return with_profile(standard, self.name)


def built_in() -> dict[str, BuiltIn]:
    """By name. A standard that was added under that name keeps it."""
    files = (file for file in sorted(_FOLDER.glob("*.toml")) if file.stem not in own_standards.names())
    return {f.stem: BuiltIn(f.stem, f.stem, str(f), ReadOptions(), sha256(f)[:12]) for f in files}


def _variable(node: str, name: str, fields: dict[str, Any]) -> Variable:
    if listed := fields.get("values"):
        values = [
            PermissibleValue(each) if isinstance(each, str) else PermissibleValue(each[0], label=each[1])
            for each in listed
        ]
        fields = fields | {"values": values, "type": ValueType.CATEGORY}
    return msgspec.convert({"node": node, "name": name} | fields, Variable)
