"""Adding a model of one's own."""

import json

import pytest

from ssm_local.api import language_models, match
from ssm_local.core.errors import SsmError
from ssm_local.install import parts
from ssm_local.matching import prompts
from ssm_local.store.own_models import OwnModels
from ssm_local.training import measure


@pytest.fixture(autouse=True)
def short_measurement(exam, monkeypatch):
    monkeypatch.setattr("ssm_local.training.exams.gdc_exam", lambda *_: exam)
    yield
    OwnModels().save()


class Oracle:
    """Knows the exam's answers. With `sign` -1 it avoids them."""

    def __init__(self, exam, sign):
        self.sign = sign
        self.twins = {prompts.chat_answer(slot.name): slot.twin for slot in exam.retriever.index.slots}
        self.answers = {
            self.column(prompts.chat_prompt(column, [])): min(answers)
            for column, answers, _ in exam.questions
        }

    @staticmethod
    def column(message):
        return message.partition("{")[2]

    def score_replies(self, message, replies):
        return [
            5.0 * self.sign * (self.twins.get(r) == self.answers.get(self.column(message))) for r in replies
        ]


@pytest.fixture
def add_fake(exam, monkeypatch, tmp_path):
    def add(name, sign):
        (tmp_path / f"{name}.gguf").touch()
        monkeypatch.setattr(language_models, "_load", lambda *_: Oracle(exam, sign))
        language_models.add_model(str(tmp_path / f"{name}.gguf"))
        models = {model.name: model for model in language_models.list_models()}
        return next(name for name in models if models[name].in_use), models

    return add


def test_a_strong_model_gets_more_say_and_is_put_to_use(add_fake):
    active, models = add_fake("strong", 1)
    assert active == "strong"
    assert models["strong"].say > models["default"].say
    assert models["strong"].together > models["strong"].retrieval


@pytest.mark.parametrize("sign", [-1, 0])
def test_a_weak_model_gets_no_say_and_changes_no_result(add_fake, example, sign):
    active, models = add_fake("weak", sign)
    assert (active, models["weak"].say) == ("default", None)
    language_models.use_model("weak")
    with_it, without = (match(example, llm=llm).columns for llm in ("all", "off"))
    assert [(c.candidates, c.status) for c in with_it] == [(c.candidates, c.status) for c in without]


def test_removing_a_model_keeps_the_users_file(add_fake, tmp_path):
    add_fake("strong", 1)
    language_models.remove_model("strong")
    assert [(model.name, model.in_use) for model in language_models.list_models()] == [("default", True)]
    assert (tmp_path / "strong.gguf").exists()


def test_a_real_chat_model_is_measured_listed_and_used(command, table_file, monkeypatch):
    monkeypatch.setattr(measure, "COLUMNS", 3)
    language_models.add_model(str(parts.LANGUAGE_MODEL.folder / parts.GGUF), "untuned")
    assert "untuned" in command("models", "use", "untuned").stdout
    result = json.loads(
        command("match", table_file(("Sex", ["F"]), ("Age", ["50"])), "--llm", "all", "--json").stdout
    )
    assert result["versions"]["llm"] == "untuned"
    for column in result["columns"]:
        assert column["llm_asked"]
        assert column["llm_selected"] in {None, *(candidate["target"] for candidate in column["candidates"])}


@pytest.mark.parametrize(
    ("location", "message"),
    [("absent.gguf", "no file"), ("hf:owner/name", "is named"), (__file__, "not a GGUF")],
)
def test_a_bad_location_is_named(location, message):
    with pytest.raises(SsmError, match=message):
        language_models.add_model(location)
