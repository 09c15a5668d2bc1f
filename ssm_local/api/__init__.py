"""The verbs that the command line, the terminal UI and Python programs share. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssm_local.api.bundling import Bundle as Bundle
    from ssm_local.api.bundling import bundle as bundle
    from ssm_local.api.diagnosing import Diagnosis as Diagnosis
    from ssm_local.api.diagnosing import doctor as doctor
    from ssm_local.api.evaluating import Evaluation as Evaluation
    from ssm_local.api.evaluating import evaluate as evaluate
    from ssm_local.api.forgetting import Erasure as Erasure
    from ssm_local.api.forgetting import forget as forget
    from ssm_local.api.harmonizing import Harmonized as Harmonized
    from ssm_local.api.harmonizing import check as check
    from ssm_local.api.harmonizing import harmonize as harmonize
    from ssm_local.api.matching import Run as Run
    from ssm_local.api.matching import match as match
    from ssm_local.api.planning import plan as plan
    from ssm_local.api.resources import setup as setup
    from ssm_local.api.standards import add_standard as add_standard
    from ssm_local.api.standards import list_standards as list_standards
    from ssm_local.api.standards import remove_standard as remove_standard
    from ssm_local.api.standards import update_standard as update_standard
    from ssm_local.api.training import augment as augment
    from ssm_local.api.training import import_corpus as import_corpus
    from ssm_local.api.training import revert_training as revert_training
    from ssm_local.api.training import train as train
    from ssm_local.api.values import MappedValues as MappedValues
    from ssm_local.api.values import map_values as map_values
    from ssm_local.core.errors import SsmError as SsmError
    from ssm_local.core.status import Status as Status
    from ssm_local.outputs.choices import Choices as Choices
    from ssm_local.tables.table import ReadOptions as ReadOptions

_HOMES = {
    "Bundle": "api.bundling",
    "Choices": "outputs.choices",
    "Diagnosis": "api.diagnosing",
    "Erasure": "api.forgetting",
    "Evaluation": "api.evaluating",
    "Harmonized": "api.harmonizing",
    "MappedValues": "api.values",
    "ReadOptions": "tables.table",
    "Run": "api.matching",
    "SsmError": "core.errors",
    "Status": "core.status",
    "add_standard": "api.standards",
    "augment": "api.training",
    "bundle": "api.bundling",
    "check": "api.harmonizing",
    "doctor": "api.diagnosing",
    "evaluate": "api.evaluating",
    "forget": "api.forgetting",
    "harmonize": "api.harmonizing",
    "import_corpus": "api.training",
    "list_standards": "api.standards",
    "map_values": "api.values",
    "match": "api.matching",
    "plan": "api.planning",
    "remove_standard": "api.standards",
    "revert_training": "api.training",
    "setup": "api.resources",
    "train": "api.training",
    "update_standard": "api.standards",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"ssm_local.{_HOMES[name]}"), name)
