"""A GGUF model in llama.cpp, on the CPU. Nothing that it reads is logged, cached or written."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.runtime.encoder import cores
from ssm_local.runtime.language_model import MOST_ANSWERS
from ssm_local.runtime.llama import Jinja2ChatFormatter, llama

Result = TypeVar("Result")
Tokens = tuple[int, ...]
Logits = NDArray[np.float32]

_CONTEXT = 4096
_STEP_WORK = 40 * 10**9  # Tokens times parameters.
_MESSAGE, _REPLY = "@@message@@", "@@reply@@"


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _discard_log(level: int, text: bytes, user_data: ctypes.c_void_p) -> None:
    pass


class BatchRow(NamedTuple):
    token: int
    position: int
    sequences: list[int]  # The answers that it belongs to.
    ends: Tokens | None = None  # The key of its logits, if they are wanted.


def _load_interruptibly(path: Path) -> Any:
    """Load in a thread, so that this one is free to take Ctrl-C and abort it."""
    stop = threading.Event()
    options = llama.llama_model_default_params()
    options.n_gpu_layers = 0
    options.progress_callback = llama.llama_progress_callback(lambda *_: not stop.is_set())
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(llama.llama_model_load_from_file, bytes(path), options).result()
        finally:
            stop.set()


class GgufModel:
    def __init__(self, path: Path, adapter: Path | None = None) -> None:
        self._path = path
        if not path.is_file():
            raise SsmError(
                f"The language model {path} is missing. Set it up again, or turn the language model off."
            )
        llama.llama_log_set(_discard_log, ctypes.c_void_p(0))
        llama.llama_backend_init()
        self._lock = threading.Lock()
        resources = ExitStack()
        weakref.finalize(self, resources.close).atexit = False

        self._model = self._checked(_load_interruptibly(path))
        resources.callback(llama.llama_model_free, self._model)
        self._vocabulary: Any = llama.llama_model_get_vocab(self._model)

        options = llama.llama_context_default_params()
        options.n_ctx = min(_CONTEXT, llama.llama_model_n_ctx_train(self._model))
        # Native code cannot take Ctrl-C, so it is given a fraction of a second's work at a time.
        self._step = max(4, min(128, _STEP_WORK // llama.llama_model_n_params(self._model)))
        options.n_batch = options.n_ubatch = max(self._step, MOST_ANSWERS)
        options.n_threads = options.n_threads_batch = cores()
        options.n_seq_max, options.kv_unified = MOST_ANSWERS, True  # Answers share the prompt's cache.
        self._context = self._checked(llama.llama_init_from_model(self._model, options))
        resources.callback(llama.llama_free, self._context)
        self._batch = llama.llama_batch_init(self._step, 0, MOST_ANSWERS)
        resources.callback(llama.llama_batch_free, self._batch)

        if adapter:
            lora = self._checked(llama.llama_adapter_lora_init(self._model, bytes(adapter)))
            adapters = (llama.llama_adapter_lora_p_ctypes * 1)(lora)
            llama.llama_set_adapters_lora(self._context, adapters, 1, (ctypes.c_float * 1)(1.0))

    def score_continuations(self, prompt: str, continuations: Sequence[str]) -> list[float]:
        return self._score(
            self.tokenize(prompt, opening=True), [self.tokenize(text) for text in continuations]
        )

    def score_replies(self, message: str, replies: Sequence[str]) -> list[float]:
        # Only the template's own text may hold special tokens.
        before, _, after = self._chat([{"role": "user", "content": _MESSAGE}], True).partition(_MESSAGE)
        answered = self._chat(
            [{"role": "user", "content": ""}, {"role": "assistant", "content": _REPLY}], False
        )
        end_of_turn = self.tokenize(answered.partition(_REPLY)[2], special=True)[:1]
        prompt = (
            self.tokenize(before, special=True) + self.tokenize(message) + self.tokenize(after, special=True)
        )
        return self._score(prompt, [self.tokenize(reply) + end_of_turn for reply in replies])

    def tokenize(self, text: str, *, special: bool = False, opening: bool = False) -> Tokens:
        encoded = text.encode(errors="replace")
        room = len(encoded) + 4
        tokens = (llama.llama_token * room)()
        count = llama.llama_tokenize(self._vocabulary, encoded, len(encoded), tokens, room, opening, special)
        return tuple(tokens[:count])

    def _score(self, prompt: Tokens, answers: Sequence[Tokens]) -> list[float]:
        logits = self._evaluate(prompt, [answer[:-1] for answer in answers])
        totals = {prefix: row.max() + np.log(np.exp(row - row.max()).sum()) for prefix, row in logits.items()}
        scores = [
            sum(float(logits[answer[:at]][token] - totals[answer[:at]]) for at, token in enumerate(answer))
            for answer in answers
        ]
        if not np.isfinite(scores).all():
            raise self._damaged()
        return scores

    def _evaluate(self, prompt: Tokens, branches: Sequence[Tokens]) -> dict[Tokens, Logits]:
        """The logits after the prompt and each prefix of each branch. Shared tokens are run once."""
        sharers: dict[Tokens, list[int]] = {}
        for sequence, branch in enumerate(branches):
            for length in range(len(branch) + 1):
                sharers.setdefault(branch[:length], []).append(sequence)
        rows = [BatchRow(token, position, sharers[()]) for position, token in enumerate(prompt[:-1])]
        for prefix, sequences in sharers.items():
            rows.append(BatchRow((prefix or prompt)[-1], len(prompt) - 1 + len(prefix), sequences, prefix))
        if len(rows) > llama.llama_n_ctx(self._context) or len(branches) > MOST_ANSWERS:
            raise SsmError(
                f"That many candidates do not fit the context of {self._path.name}. Lower {option('llm_k')}."
            )
        with self._lock:
            memory: Any = llama.llama_get_memory(self._context)
            llama.llama_memory_clear(memory, False)
            return self._read(rows)

    def _read(self, rows: Sequence[BatchRow]) -> dict[Tokens, Logits]:
        logits: dict[Tokens, Logits] = {}
        for start in range(0, len(rows), self._step):
            logits |= self._decode(rows[start : start + self._step])
        return logits

    def _decode(self, rows: Sequence[BatchRow]) -> dict[Tokens, Logits]:
        batch = self._batch
        batch.n_tokens = len(rows)
        for at, row in enumerate(rows):
            batch.token[at], batch.pos[at], batch.logits[at] = row.token, row.position, row.ends is not None
            batch.n_seq_id[at] = len(row.sequences)
            for place, sequence in enumerate(row.sequences):
                batch.seq_id[at][place] = sequence
        if llama.llama_decode(self._context, batch):
            raise SsmError(
                f"llama.cpp cannot run {self._path}. Use another model, or turn the language model off."
            )
        width = (llama.llama_vocab_n_tokens(self._vocabulary),)
        return {
            row.ends: np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, at), width).copy()
            for at, row in enumerate(rows)
            if row.ends is not None
        }

    def _chat(self, messages: list[Any], awaits_reply: bool) -> str:
        template = llama.llama_model_chat_template(self._model, None)
        if not template:
            raise SsmError(f"{self._path} is not a chat model: it has no chat template.")
        end, start = (
            llama.llama_vocab_get_text(self._vocabulary, token).decode() if token >= 0 else ""
            for token in (llama.llama_vocab_eos(self._vocabulary), llama.llama_vocab_bos(self._vocabulary))
        )
        try:
            formatter = Jinja2ChatFormatter(template.decode(), end, start, awaits_reply)
            return formatter(messages=messages, enable_thinking=False).prompt
        except Exception:  # The template is the model's own program, and may raise anything.
            raise SsmError(f"The chat template of {self._path} does not work.") from None

    def _checked(self, loaded: Result | None) -> Result:
        if not loaded:
            raise self._damaged()
        return loaded

    def _damaged(self) -> SsmError:
        return SsmError(
            f"{self._path} is damaged, or is not a GGUF model. Set it up again, or turn the "
            "language model off."
        )
