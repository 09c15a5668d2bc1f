"""Has a GGUF model write several texts at once, each held to a grammar."""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.errors import SsmError
from ssm_local.runtime.gguf_model import BatchRow, GgufModel, Logits, Tokens
from ssm_local.runtime.language_model import Request
from ssm_local.runtime.llama import llama

_PARALLEL = 16
_LONGEST = 192  # Tokens of a request's prompt and text together.
_LIKELIEST = 24  # The grammar is slow, so it sees the other tokens only when it refuses all of these.
_TEMPERATURE = 0.6
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])  # `llama_token_data`.


@dataclass
class _Draft:
    place: int
    grammar: Any
    random: np.random.Generator
    unread: Tokens
    read: int = 0
    text: bytearray = field(default_factory=bytearray)


class GgufGenerator(GgufModel):
    def write(self, opening: str, requests: Sequence[Request]) -> Iterator[tuple[int, str]]:
        shared = self.tokenize(opening, opening=True)
        parallel = min(_PARALLEL, (llama.llama_n_ctx(self._context) - len(shared)) // _LONGEST)
        if parallel < 1:
            raise SsmError(f"The context of {self._path.name} is too short. Use another model.")
        memory: Any = llama.llama_get_memory(self._context)
        waiting = list(enumerate(requests))[::-1]
        drafts: dict[int, _Draft] = {}  # By sequence.
        with self._lock:
            llama.llama_memory_clear(memory, False)
            self._read([BatchRow(token, at, list(range(parallel))) for at, token in enumerate(shared)])
            try:
                while waiting or drafts:
                    for sequence in range(parallel):
                        if waiting and sequence not in drafts:
                            llama.llama_memory_seq_rm(memory, sequence, len(shared), -1)
                            drafts[sequence] = self._begin(*waiting.pop())
                    for (sequence,), logits in self._read(_unread_rows(drafts, len(shared))).items():
                        if self._extend(draft := drafts[sequence], logits):
                            llama.llama_sampler_free(drafts.pop(sequence).grammar)
                            yield draft.place, draft.text.decode(errors="ignore")
            finally:
                for draft in drafts.values():
                    llama.llama_sampler_free(draft.grammar)

    def _begin(self, place: int, request: Request) -> _Draft:
        grammar = llama.llama_sampler_init_grammar(self._vocabulary, request.grammar.encode(), b"root")
        if not grammar:
            raise ValueError("The grammar does not parse.")
        prompt = self.tokenize(request.prompt)[-_LONGEST * 2 // 3 :]
        return _Draft(place, grammar, np.random.default_rng(prompt), prompt)

    def _extend(self, draft: _Draft, logits: Logits) -> bool:
        """Add a token, and say whether the text is at its end."""
        if np.isnan(logits).any():
            raise self._damaged()
        tokens = _allowed(draft.grammar, logits.argpartition(-_LIKELIEST)[-_LIKELIEST:])
        if not len(tokens):
            tokens = _allowed(draft.grammar, np.arange(len(logits)))
        if not len(tokens):
            return True
        token = int(tokens[(logits[tokens] / _TEMPERATURE + draft.random.gumbel(size=len(tokens))).argmax()])
        llama.llama_sampler_accept(draft.grammar, token)
        piece = ctypes.create_string_buffer(256)
        length = llama.llama_token_to_piece(self._vocabulary, token, piece, len(piece), 0, False)
        draft.text += piece.raw[: max(length, 0)]
        draft.unread = (token,)
        end = np.array([llama.llama_vocab_eos(self._vocabulary)])
        return draft.read >= _LONGEST or len(_allowed(draft.grammar, end)) > 0


def _unread_rows(drafts: dict[int, _Draft], start: int) -> list[BatchRow]:
    rows = []
    for sequence, draft in drafts.items():
        rows += [BatchRow(token, at, [sequence]) for at, token in enumerate(draft.unread, start + draft.read)]
        rows[-1] = rows[-1]._replace(ends=(sequence,))
        draft.read += len(draft.unread)
    return rows


def _allowed(grammar: Any, tokens: NDArray[np.intp]) -> NDArray[np.intp]:
    candidates = np.zeros(len(tokens), _CANDIDATE)
    candidates["id"] = tokens
    array = llama.llama_token_data_array(
        candidates.ctypes.data_as(llama.llama_token_data_p), len(tokens), -1, False
    )
    llama.llama_sampler_apply(grammar, ctypes.byref(array))
    return tokens.compress(np.isfinite(candidates["logit"]))
