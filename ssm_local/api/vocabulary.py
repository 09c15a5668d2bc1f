"""The OMOP vocabulary, from which every concept's id comes."""

from pathlib import Path

from ssm_local.api.resources import load_encoder, load_retriever
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, writing
from ssm_local.core.progress import Progress, silent
from ssm_local.standards import athena
from ssm_local.standards.athena import Concept
from ssm_local.values.concept_ids import search


def add_vocabulary(path: StrPath, *, progress: Progress = silent) -> int:
    """Index a folder of Athena's files, in place of any earlier one. Returns the number of concepts kept."""
    return athena.keep(Path(path), progress)


def search_concepts(text: str, domain: str = "") -> list[Concept]:
    """The standard concepts with this id, name or code, and then those most like it in words and meaning."""
    with athena.opened() as vocabulary:
        if vocabulary is None:
            raise SsmError("No vocabulary is added. Add one with `ssm-local vocabulary add`.")
        found = search(vocabulary, text.strip(), domain.title(), load_encoder(), load_retriever())
    return [concept for concept, _ in found]


def remove_vocabulary() -> None:
    """Delete the vocabulary's index. Athena's own files stay."""
    with writing(athena.vocabulary_file()):
        athena.vocabulary_file().unlink(missing_ok=True)
