"""A shipped standard other than the GDC, as a target."""

from functools import cached_property
from typing import Any

from ssm_local.api.target import Target
from ssm_local.core.errors import SsmError
from ssm_local.store.built_in import built_in


class BuiltInTarget(Target):
    @cached_property
    def versions(self) -> dict[str, str]:
        """A release that changes the dictionary has the index built again."""
        assert self.own
        versions = Target(self.own).versions
        return versions | {"index": f"{versions['index']}-{self.own.content}"}

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"origin": "built in"}


def refuse_built_in(name: str) -> None:
    if name.lower() in built_in():
        raise SsmError(f"{name} is built in, and changes only with ssm-local itself.")
