"""`augment` and `train` as a user meets them, with the real models on a small dictionary."""

import shutil
import sys

import pytest
from filelock import FileLock

from ssm_local.api import training
from ssm_local.api.opening import open_review
from ssm_local.api.standards import load_target, remove_standard
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.install import parts
from ssm_local.standards.corpus import NONE
from ssm_local.training.own_model import Training

DICTIONARY = """name,description,type,values
pulse_rate,Heart beats in a minute,integer,
eye_colour,The colour of the iris,category,Blue | Brown | Green
shoe_size,The European size of the shoes,number,
"""
CODE_WORDS = {"pulse_rate": "zorp", "eye_colour": "quib", "shoe_size": "flen"}


@pytest.fixture
def ward(installed, tmp_path):
    (tmp_path / "ward.csv").write_text(DICTIONARY)
    name = load_target(tmp_path / "ward.csv").name
    yield name
    remove_standard(name)


@pytest.fixture
def scored(ward, tmp_path, monkeypatch):
    """Trains with the given marks before and after. The encoder is the shipped one, to save building it."""
    lines = [
        line
        for name, word in CODE_WORDS.items()
        for line in (f"## {name}", *(f"{word} {number} | x" for number in range(14)))
    ]
    (tmp_path / "ours.txt").write_text("\n".join(lines))
    training.import_corpus(ward, tmp_path / "ours.txt")
    monkeypatch.setattr("ssm_local.training.encoder.train_encoder", lambda *_, **__: None)
    monkeypatch.setattr(
        "ssm_local.training.own_model.build_encoder",
        lambda base, adapter, folder: shutil.copytree(parts.ENCODER.folder, folder, dirs_exist_ok=True),
    )

    def train(*marks):
        remaining = iter(marks)
        monkeypatch.setattr("ssm_local.training.own_model._marks", lambda *_: (next(remaining), 0))
        return training.train(ward, db=tmp_path / "runs.db")

    return train


def test_augment_writes_lines_for_every_variable_once(ward, command):
    first = command("augment", ward)
    assert first.returncode == 0, first.stderr
    corpus = training.augment(ward)
    assert (corpus.added, str(corpus.folder) in first.stdout) == (0, True)
    lines = load_target(ward).examples
    assert {line.variable for line in lines} == set(CODE_WORDS)
    assert all(cell.isdigit() for line in lines if line.variable == "pulse_rate" for cell in line.cells)


def test_only_a_better_model_is_used_and_the_user_can_go_back(ward, scored):
    assert "not clearly better" in str(scored(5, 5))
    assert not load_target(ward).is_trained
    assert scored(5, 6).is_better
    (mark := load_target(ward).folder / "model" / "mark").touch()
    assert not scored(6, 5).is_better and mark.exists()
    assert scored(6, 7).is_better and not mark.exists()
    assert "trained before" in training.revert_training(ward) and mark.exists()
    assert "shipped" in training.revert_training(ward) and not load_target(ward).is_trained
    with pytest.raises(SsmError, match="no trained model"):
        training.revert_training(ward)


def test_decisions_on_the_standard_are_trained_on(ward, scored, table_file, tmp_path, monkeypatch):
    table = table_file(("Augenfarbe", ["green", "brown"]), ("Zimmer", ["Qorvath", "Zelnix"]))
    review = open_review(table, db=tmp_path / "runs.db", standard=ward)
    eyes, room = (column.key for column in review.columns.machine)
    review.decide([ColumnDecision(eyes, "eye_colour"), ColumnDecision(room, None)])
    seen = []
    monkeypatch.setattr(
        "ssm_local.training.own_model.from_corpus", lambda standard, lines, *_: seen.extend(lines)
    )
    scored(5, 5)
    learnt = {line.header: (line.variable, set(line.cells)) for line in seen}
    assert learnt["Augenfarbe"] == ("eye_colour", {"green", "brown"})
    assert learnt["Zimmer"] == (NONE, set())
    assert not any(line.held_back for line in seen)


def test_a_corpus_too_small_to_test_on_is_refused(ward, tmp_path):
    with pytest.raises(SsmError, match="too small"):
        training.train(ward, generator="rules", db=tmp_path / "runs.db")


def test_training_without_the_extra_says_what_to_install(ward, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SsmError, match=r"pip install .\.\[train\]"):
        training.train(ward)


def test_an_unknown_generator_is_named(ward):
    with pytest.raises(SsmError, match="no generator 'huge'"):
        training.augment(ward, generator="huge")


def test_one_process_at_a_time_works_on_a_standard(ward):
    with FileLock(load_target(ward).folder / ".training.lock"), pytest.raises(SsmError, match="Another"):
        training.augment(ward)


def test_a_gain_that_may_be_luck_is_not_better():
    assert not Training(held_back=225, before=158, after=159).is_better
    assert Training(held_back=225, before=158, after=165).is_better


def test_a_model_that_is_more_often_right_but_matches_less_is_not_better():
    assert not Training(225, before=158, after=190, matched_before=90, matched_after=89).is_better
    assert Training(225, before=158, after=158, matched_before=90, matched_after=120).is_better
