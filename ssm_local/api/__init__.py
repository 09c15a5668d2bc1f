"""The verbs that the command line, the terminal UI and Python programs share. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssm_local.api.deciding import decide as decide
    from ssm_local.api.dictionaries import PartlyReadError as PartlyReadError
    from ssm_local.api.dictionaries import check_dictionary as check_dictionary
    from ssm_local.api.evaluating import Evaluation as Evaluation
    from ssm_local.api.evaluating import evaluate as evaluate
    from ssm_local.api.harmonized import Harmonized as Harmonized
    from ssm_local.api.harmonized import check as check
    from ssm_local.api.harmonized import export_mapping as export_mapping
    from ssm_local.api.harmonizing import harmonize as harmonize
    from ssm_local.api.language_models import add_model as add_model
    from ssm_local.api.language_models import list_models as list_models
    from ssm_local.api.language_models import remove_model as remove_model
    from ssm_local.api.language_models import use_model as use_model
    from ssm_local.api.matching import match as match
    from ssm_local.api.memory import decision_history as decision_history
    from ssm_local.api.memory import forget_decisions as forget_decisions
    from ssm_local.api.memory import list_decisions as list_decisions
    from ssm_local.api.opening import list_runs as list_runs
    from ssm_local.api.opening import reviewed_plan as reviewed_plan
    from ssm_local.api.planning import plan as plan
    from ssm_local.api.resources import setup as setup
    from ssm_local.api.run import Run as Run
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
    from ssm_local.api.vocabulary import add_vocabulary as add_vocabulary
    from ssm_local.api.vocabulary import remove_vocabulary as remove_vocabulary
    from ssm_local.api.vocabulary import search_concepts as search_concepts
    from ssm_local.core.errors import NotSetUpError as NotSetUpError
    from ssm_local.core.errors import SsmError as SsmError
    from ssm_local.core.status import DecidedBy as DecidedBy
    from ssm_local.core.status import Status as Status
    from ssm_local.decisions.options import Choices as Choices
    from ssm_local.mapping.mapping import Constant as Constant
    from ssm_local.mapping.mapping import Pair as Pair
    from ssm_local.mapping.plan import Plan as Plan
    from ssm_local.tables.read.study import Study as Study
    from ssm_local.tables.table import ReadOptions as ReadOptions
    from ssm_local.upkeep.bundling import Bundle as Bundle
    from ssm_local.upkeep.bundling import bundle as bundle
    from ssm_local.upkeep.doctor import Diagnosis as Diagnosis
    from ssm_local.upkeep.doctor import doctor as doctor
    from ssm_local.upkeep.forget import Erasure as Erasure
    from ssm_local.upkeep.forget import forget as forget
    from ssm_local.values.value_map import Several as Several

_NAMES = {
    "upkeep.bundling": "Bundle bundle",
    "upkeep.doctor": "Diagnosis doctor",
    "api.deciding": "decide",
    "api.dictionaries": "PartlyReadError check_dictionary",
    "api.evaluating": "Evaluation evaluate",
    "upkeep.forget": "Erasure forget",
    "api.harmonized": "Harmonized check export_mapping",
    "api.harmonizing": "harmonize",
    "api.language_models": "add_model list_models remove_model use_model",
    "api.matching": "match",
    "api.run": "Run",
    "api.memory": "decision_history forget_decisions list_decisions",
    "api.opening": "list_runs reviewed_plan",
    "api.planning": "plan",
    "mapping.plan": "Plan",
    "api.resources": "setup",
    "api.standards": "add_standard list_standards remove_standard update_standard",
    "api.training": "augment import_corpus revert_training train",
    "api.values": "MappedValues map_values",
    "api.vocabulary": "add_vocabulary remove_vocabulary search_concepts",
    "core.errors": "NotSetUpError SsmError",
    "core.status": "DecidedBy Status",
    "decisions.options": "Choices",
    "mapping.mapping": "Constant Pair",
    "tables.read.study": "Study",
    "tables.table": "ReadOptions",
    "values.value_map": "Several",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}


def _load(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(f"ssm_local.{_HOMES[name]}"), name)
    return found if isinstance(found, type) else import_module(f"{__name__}.arguments").checked(found)


if not TYPE_CHECKING:  # So that a type checker notices a misspelt name.
    __getattr__, __all__ = _load, list(_HOMES)


def __dir__() -> list[str]:
    return list(_HOMES)
