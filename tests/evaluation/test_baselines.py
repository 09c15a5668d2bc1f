"""Every baseline on a small standard, with a tiny random RoBERTa in the place of `roberta-base`."""

import pickle
import shutil

import pytest
import torch
from transformers import RobertaConfig, RobertaModel

from ssm_local.api import evaluate, evaluating, resources, training
from ssm_local.api.standards import load_target, remove_standard
from ssm_local.core.errors import SsmError
from ssm_local.evaluation import ablation
from ssm_local.install import sources
from ssm_local.training import encoder

DICTIONARY = """name,description,type,values
pulse_rate,Heart beats in a minute,integer,
eye_colour,The colour of the iris,category,Blue | Brown | Green
blood_group,The ABO group,category,A | B | AB | O
"""
TABLE = "Eye colour,Blood group,Ward\nBlue,A,Canary\nBrown,B,Canary\nGreen,AB,Canary\nBlue,O,Canary\n"
GOLD = "source,target\nEye colour,eye_colour\nBlood group,blood_group\nWard,\n"


@pytest.fixture
def site(installed, tmp_path):
    for path, text in (("tables/ward.csv", TABLE), ("gold/ward.csv", GOLD), ("clinic.csv", DICTIONARY)):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    return tmp_path


@pytest.fixture
def score(site):
    name = load_target(site / "clinic.csv").name
    yield lambda *methods: evaluate(site, methods=methods, standard=name).methods
    remove_standard(name)


@pytest.fixture
def tiny_roberta(tmp_path, monkeypatch):
    torch.manual_seed(0)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    RobertaModel(RobertaConfig(vocab_size=50265, **size)).save_pretrained(tmp_path / "tiny")
    shutil.copy(sources.source(sources.ENCODER_BASE).folder / "tokenizer.json", tmp_path / "tiny")
    monkeypatch.setattr(resources, "downloaded", lambda use: tmp_path / "tiny")


@pytest.mark.parametrize("name", ["coma", "similarity-flooding", "distribution", "jaccard"])
def test_a_classic_matcher_finds_plain_matches(score, name):
    pooled = score(name)[name].pooled
    assert pooled["P@1"].value == 1 and "coverage" not in pooled


def test_the_command_sets_methods_side_by_side(site, score, command):
    done = command("evaluate", site, "--standard", "clinic", "--method", "ssm-local", "--method", "jaccard")
    assert done.returncode == 0, done.stderr
    assert [line.split()[:2] for line in done.stdout.splitlines()[2:4]] == [
        ["ssm-local", "1.000"],
        ["jaccard", "1.000"],
    ]


def test_the_distribution_matcher_writes_no_cell_to_disk(score, monkeypatch):
    written, dump = [], pickle.dump
    monkeypatch.setattr(
        pickle, "dump", lambda content, *rest: (written.append(content), dump(content, *rest))
    )
    score("distribution")
    assert written and "Canary" not in repr(written)


def test_cupid_never_downloads_its_data(score, monkeypatch):
    monkeypatch.setattr("nltk.download", lambda *_, **__: pytest.fail("a download was started"))
    try:
        assert score("cupid")["cupid"].pooled["P@1"].value == 1
    except SsmError as error:
        assert "nltk.downloader" in str(error)


def test_roberta_is_never_downloaded(score, monkeypatch):
    monkeypatch.setattr(sources.Source, "unverified", lambda self: ["model.safetensors"])
    with pytest.raises(SsmError, match="setup --for baselines"):
        score("roberta-base")


def test_starmie_sees_only_each_variable_s_own_rows_and_trains_once(score, tiny_roberta, monkeypatch):
    batches, optimize = [], encoder.optimize
    monkeypatch.setattr(encoder, "optimize", lambda m, b, *rest: (batches.extend(b), optimize(m, b, *rest)))
    assert score("roberta-base", "starmie")["starmie"].pooled["R@3"].value == 1
    texts = {text for batch in batches for lesson in batch for text in lesson.texts}
    assert {text.partition("</s>")[0] for text in texts} == {"pulse rate", "eye colour", "blood group"}
    assert len(texts) > 3
    batches.clear()
    score("starmie")
    assert not batches


def test_in_the_paper_s_method_the_language_model_alone_selects(site, score, tiny_roberta, monkeypatch):
    with pytest.raises(SsmError, match="needs a corpus"):
        score("paper")
    training.augment(site / "clinic.csv", generator="rules")

    class Fixed:
        def votes(self, column_text, slots):
            return {slot.target: slot.name == "blood_group" for slot in slots} | {"": 9.0}

    monkeypatch.setattr(evaluating.language_models, "load_selector", lambda **_: Fixed())
    eyes, blood, _ = score("paper+llm@10")["paper+llm@10"].outcomes
    assert blood.rank == 1 and eyes.rank > 1


def test_an_ablation_fits_and_matches_without_its_evidence(site, exam, monkeypatch):
    (site / "tables" / "ward.csv").write_text("Sex,Race\nF,White\nM,Asian\n")
    (site / "gold" / "ward.csv").write_text("source,target\nSex,gender\nRace,race\n")
    calibrate, fitted = ablation.calibrate, []
    monkeypatch.setattr(evaluating, "gdc_exam", lambda *_: exam)
    monkeypatch.setattr(
        ablation, "calibrate", lambda *a, **k: fitted.append(calibrate(*a, **k)) or fitted[-1]
    )
    found = evaluate(site, methods=["without-shape", "without-naming"])
    assert ["shape" in calibration.weights for calibration in fitted] == [False, True]
    assert list(found.held_back) == ["without-shape"]
    assert found.methods["without-shape"].pooled["R@50"].value == 1
