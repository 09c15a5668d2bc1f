"""Both trainers, on tiny random models of the real architectures."""

import shutil

import pytest
import torch
from safetensors.numpy import load_file
from transformers import LlamaConfig, LlamaForCausalLM, RobertaConfig, RobertaModel

from ssm_local.core.progress import silent
from ssm_local.install import sources
from ssm_local.install.weights import read_adapter
from ssm_local.matching.column_text import serialize, text_of_example
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, Variable
from ssm_local.training.encoder import TorchEncoder, train_encoder
from ssm_local.training.lessons import from_corpus
from ssm_local.training.selector import naming_lines, train_selector

HEADERS = {"weight": ("mass", "kilos"), "gender": ("sex", "geschlecht"), NONE: ("batch", "plate")}
EXAMPLES = [Example(name, header, ("x",), (None,)) for name, headers in HEADERS.items() for header in headers]
STANDARD = Standard("tiny", "1", (Variable("", "weight", "How heavy"), Variable("", "gender", "Which sex")))
SIZE = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}


def save(model, source, folder):
    model.save_pretrained(folder)
    shutil.copy(sources.source(source).folder / "tokenizer.json", folder)
    return folder


@pytest.fixture(autouse=True)
def seeded(installed):
    torch.manual_seed(0)


@pytest.fixture
def base(tmp_path):
    config = RobertaConfig(vocab_size=50265, num_hidden_layers=1, initializer_range=0.2, **SIZE)
    return save(RobertaModel(config, add_pooling_layer=False), sources.ENCODER_BASE, tmp_path)


def test_the_encoder_draws_a_variables_columns_together_and_repeats_from_its_seed(base, tmp_path):
    for name in ("first", "second"):
        train_encoder(base, from_corpus(STANDARD, EXAMPLES, {}, 80), tmp_path / name, silent)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert {tensor.dtype.name for tensor in load_file(tmp_path / "first").values()} == {"float16"}

    encoder = TorchEncoder(base)
    with torch.no_grad():
        for key, (a, b) in read_adapter(tmp_path / "first").items():
            encoder.model.get_parameter(key).add_(torch.from_numpy(b @ a))
        mass, kilos, sex, *_ = encoder([serialize(text_of_example(example)) for example in EXAMPLES])
    assert mass @ kilos > mass @ sex + 0.2


def test_interrupted_training_goes_on_to_the_same_adapter(base, tmp_path, monkeypatch):
    def stop(step, done, total):
        if done == 4:
            raise KeyboardInterrupt

    def train(name, progress, checkpoint):
        train_encoder(
            base, from_corpus(STANDARD, EXAMPLES, {}, 8), tmp_path / name, progress, checkpoint=checkpoint
        )

    monkeypatch.setattr("ssm_local.training.lora._SECONDS_A_CHECKPOINT", 0)
    train("whole", silent, None)
    (checkpoint := tmp_path / "checkpoint").write_text("damaged")
    with pytest.raises(KeyboardInterrupt):
        train("resumed", stop, checkpoint)
    steps = []
    train("resumed", lambda step, done, total: steps.append(done), checkpoint)
    assert steps == [5, 6, 7, 8]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_training_can_begin_at_an_adapter(base, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train_encoder(base, from_corpus(STANDARD, EXAMPLES, {}, 6), first, silent)
    train_encoder(
        base, from_corpus(STANDARD, EXAMPLES, {}, 1), second, silent, seed=1, learning_rate=0, start=first
    )
    assert second.read_bytes() == first.read_bytes()


def test_the_selector_trains_an_adapter_for_its_upper_layers(tmp_path):
    config = LlamaConfig(vocab_size=49152, num_hidden_layers=7, **SIZE)
    base = save(LlamaForCausalLM(config), sources.SELECTOR_BASE, tmp_path)
    train_selector(base, naming_lines(STANDARD, EXAMPLES), tmp_path / "adapter", silent)
    adapter = read_adapter(tmp_path / "adapter")
    assert {key.split(".")[2] for key in adapter} == {"6"}
    assert all((b @ a).any() for a, b in adapter.values())
