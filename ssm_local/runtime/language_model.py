"""What the rest of the product asks of a language model. Importing this loads no llama.cpp."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import NamedTuple, Protocol

MOST_ANSWERS = 64
HOW_TO_ADD = 'See "On Windows" in docs/installation.md.'


def has_llama() -> bool:
    """Whether llama.cpp is installed. On Windows it is an extra."""
    return find_spec("llama_cpp") is not None


class LanguageModel(Protocol):
    def score_continuations(self, prompt: str, continuations: Sequence[str]) -> list[float]:
        """The log-likelihood of each continuation of a plain prompt."""

    def score_replies(self, message: str, replies: Sequence[str]) -> list[float]:
        """The log-likelihood of each whole reply to a user's message, in the model's chat format."""


class Request(NamedTuple):
    prompt: str
    grammar: str  # In GBNF. The text ends as soon as the grammar lets it.


class TextGenerator(Protocol):
    def write(self, opening: str, requests: Sequence[Request]) -> Iterator[tuple[int, str]]:
        """Each request's place and the text that follows `opening` and its prompt, as each is finished."""
