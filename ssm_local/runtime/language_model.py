"""What the rest of the product asks of a language model. Importing this loads no llama.cpp."""

from collections.abc import Sequence
from typing import Protocol

MOST_ANSWERS = 64


class LanguageModel(Protocol):
    def score_continuations(self, prompt: str, continuations: Sequence[str]) -> list[float]:
        """The log-likelihood of each continuation of a plain prompt."""

    def score_replies(self, message: str, replies: Sequence[str]) -> list[float]:
        """The log-likelihood of each whole reply to a user's message, in the model's chat format."""
