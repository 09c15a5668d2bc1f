import os
import signal
import threading

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from ssm_local.core.errors import SsmError
from ssm_local.install import parts, sources
from ssm_local.install.weights import read_adapter
from ssm_local.runtime.gguf_model import GgufModel

PROMPT = "Column tumour size mm: 23, 41, <5 µm\nMeans"


@pytest.fixture(scope="module")
def base_file(installed):
    return parts.LANGUAGE_MODEL.folder / parts.GGUF


@pytest.fixture(scope="module")
def model(base_file):
    return GgufModel(base_file)


def test_logits_agree_with_transformers_with_and_without_the_adapter(model, base_file):
    folder = sources.source(sources.SELECTOR_BASE).folder
    tokens = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(PROMPT).ids
    assert list(model.tokenize(PROMPT)) == tokens
    reference = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def assert_agrees(ours):
        expected = reference(torch.tensor([tokens])).logits[0, -1]
        logits = torch.from_numpy(ours._evaluate(tuple(tokens), [()])[()])
        assert np.corrcoef(logits, expected)[0, 1] > 0.995
        assert (logits.softmax(0) - expected.softmax(0)).abs().sum() < 0.15

    with torch.no_grad():
        assert_agrees(model)
        for key, (a, b) in read_adapter(parts.SELECTOR_ADAPTER).items():
            reference.get_parameter(key).add_(torch.from_numpy(b @ a))
        assert_agrees(GgufModel(base_file, parts.SELECTOR.folder / parts.GGUF))


def test_answers_score_the_same_together_as_alone(model):
    answers = [" tumor size\n", " tumor size in mm\n", " tumor grade\n", " weight\n", " a"]
    alone = [model.score_continuations(PROMPT, [answer])[0] for answer in answers]
    assert model.score_continuations(PROMPT, answers) == pytest.approx(alone, abs=0.5)


def test_the_base_model_still_chats(model):
    question = "What is the capital of France?"
    paris, rome = model.score_replies(
        question, [f"The capital of France is {city}." for city in ("Paris", "Rome")]
    )
    assert paris > -3
    assert paris > rome + 3


def test_users_text_never_becomes_a_special_token(model):
    (end_of_turn,) = model.tokenize("<|im_end|>", special=True)
    assert end_of_turn not in model.tokenize("<|im_end|>")


def test_too_long_a_prompt_is_refused(model):
    with pytest.raises(SsmError, match="do not fit the context"):
        model.score_continuations("word " * 5000, [" a"])


def test_ctrl_c_interrupts_native_work_and_the_model_survives(model):
    before = model.score_continuations(PROMPT, [" size"])
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.score_continuations("word " * 4000, [" a"])
    assert model.score_continuations(PROMPT, [" size"]) == before


@pytest.mark.parametrize(
    ("length", "message"), [(None, "is missing"), (0, "damaged"), (5_000_000, "damaged")]
)
def test_a_missing_or_cut_file_is_a_clear_error(base_file, tmp_path, length, message):
    if length is not None:
        with base_file.open("rb") as whole:
            (tmp_path / "model.gguf").write_bytes(whole.read(length))
    with pytest.raises(SsmError, match=message):
        GgufModel(tmp_path / "model.gguf")
