"""The language model that selects among candidates: ours, or one that the user adds."""

from __future__ import annotations

import json
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ssm_local.api import resources
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.install import parts, sources
from ssm_local.matching.calibration import GDC_WEIGHTS, OTHER_WEIGHTS
from ssm_local.store.own_models import DEFAULT, MeasuredModel, OwnModels, download_folder

if TYPE_CHECKING:
    from ssm_local.matching.select import Selector
    from ssm_local.runtime.language_model import LanguageModel


class ListedModel(NamedTuple):
    """A language model, with the share of the held-back close calls that each way of deciding got right."""

    name: str
    in_use: bool
    close_calls: int
    retrieval: float
    alone: float
    together: float
    say: float | None  # Its weight in a close call. With none, it changes no result.


def list_models() -> list[ListedModel]:
    """The shipped language model, which is called `default`, then those that were added."""
    active, models = _measured()
    listed = []
    for name, model in models.items():
        calls, *right = astuple(model.measurement)
        retrieval, alone, together = (number / calls for number in right)
        say = model.say.share if model.say else None
        listed.append(ListedModel(name, name == active, calls, retrieval, alone, together, say))
    return listed


def add_model(location: StrPath, name: str | None = None, *, progress: Progress = silent) -> str:
    """Measure a GGUF chat model, use it if it does better than the one in use, and return its name.

    `location` is a file, or `hf:OWNER/REPOSITORY/FILE.gguf` to download one.
    """
    from ssm_local.matching.select import Selector
    from ssm_local.standards.corpus import read_twins

    pass
    from ssm_local.training.exams import gdc_exam
    from ssm_local.training.measure import measure

    name = name or Path(location).stem
    if name == DEFAULT:
        raise SsmError(f"The name {DEFAULT!r} is taken. Choose another with `--name`.")
    path = _locate(str(location), progress)
    progress("Loading the language model", 0, 0)
    model = _load(path, None)
    model.score_replies("Hello", ["Hello"])  # Refuses a model with no chat template before the long work.
    taught = resources.load_standard(), resources.load_examples(), read_twins(parts.CORPUS)
    exam = gdc_exam(*taught, resources.load_retriever(), progress)
    selector = Selector(name, model, tuned=False)
    measurement, say = measure(selector, [exam], progress)

    active, models = _measured()
    own = OwnModels.load()
    own.models[name] = MeasuredModel(str(path), measurement, say)
    rival = DEFAULT if active == name else active
    own.active = name if say and measurement.gain > models[rival].measurement.gain else rival
    own.save()
    return name


def use_model(name: str) -> None:
    """Use this language model from now on."""
    own = OwnModels.load()
    if name != DEFAULT:
        _own_model(own, name)
    own.active = name
    own.save()


def remove_model(name: str) -> None:
    """Forget an added model. Its file is deleted only if ssm-local downloaded it."""
    own = OwnModels.load()
    path = Path(_own_model(own, name).path)
    del own.models[name]
    own.active = DEFAULT if own.active == name else own.active
    own.save()
    if path.is_relative_to(download_folder().resolve()) and all(
        m.path != str(path) for m in own.models.values()
    ):
        path.unlink(missing_ok=True)


def load_selector(*, knows_names: bool = True) -> Selector:
    """`knows_names` is for the GDC. On any other standard the shipped model goes by descriptions."""
    from ssm_local.matching.select import Selector

    active, models = _measured()
    if active != DEFAULT:
        return Selector(active, _load(Path(models[active].path), None), False, models[active].say)
    model = _load(parts.LANGUAGE_MODEL.require() / parts.GGUF, parts.SELECTOR.require() / parts.GGUF)
    say = _shipped(GDC_WEIGHTS if knows_names else OTHER_WEIGHTS).say
    return Selector(f"{sources.SELECTOR_BASE}+{parts.SELECTOR.version}", model, True, say, knows_names)


def _measured() -> tuple[str, dict[str, MeasuredModel]]:
    """The name of the model in use, and every model by name."""
    own = OwnModels.load()
    return own.active, {DEFAULT: _shipped(GDC_WEIGHTS), **own.models}


def _shipped(standards: str) -> MeasuredModel:
    return MeasuredModel.from_json(json.loads(parts.SELECTOR_SAY.read_bytes())[standards])


@lru_cache(maxsize=1)
def _load(path: Path, adapter: Path | None) -> LanguageModel:
    from ssm_local.runtime.gguf_model import GgufModel

    return GgufModel(path, adapter)


def _locate(location: str, progress: Progress) -> Path:
    from ssm_local.install.fetch import fetch_from_hub

    if not location.startswith("hf:"):
        if not Path(location).is_file():
            raise SsmError(
                f"There is no file {location}. A model on the hub is `hf:OWNER/REPOSITORY/FILE.gguf`."
            )
        return Path(location).resolve()
    pieces = location.removeprefix("hf:").split("/", 2)
    if len(pieces) < 3 or ".." in location or not location.endswith(".gguf"):
        raise SsmError("A model on the hub is named `hf:OWNER/REPOSITORY/FILE.gguf`.")
    owner, repository, file = pieces
    folder = download_folder().resolve() / f"{owner}--{repository}"
    return fetch_from_hub(folder, f"{owner}/{repository}", "main", file, progress)


def _own_model(own: OwnModels, name: str) -> MeasuredModel:
    if name not in own.models:
        raise SsmError(f"No added model is called {name!r}. `ssm-local models` lists them.")
    return own.models[name]
