"""The second stage, with a fake language model."""

import math
from dataclasses import dataclass, field
from unittest.mock import Mock

import pytest

from ssm_local.core.status import Status
from ssm_local.matching.calibration import Calibration, VoteWeight
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.decide import Matcher
from ssm_local.matching.index import Slot
from ssm_local.matching.retrieve import Option, Retrieval, Retriever
from ssm_local.matching.select import MOST_QUESTIONS, LlmMode, Selector, ballot, questions
from ssm_local.tables.table import ColumnKey

SAY = VoteWeight(1, 1, 0)
# The confidence is the share, and nothing is doubted.
MATCHER = Matcher(
    Mock(),
    Retriever(Mock(is_catalogue=True, concept=lambda _: None), None, Calibration({}, {}, {}, [0, 1, 0, 0])),
)
MATCHER.__dict__["doubts"] = lambda *_: ""


@dataclass
class Prefers:
    word: str
    prompts: list = field(default_factory=list)

    def score_continuations(self, prompt, continuations):
        self.prompts.append((prompt, continuations))
        return [0.0 if text.strip() == self.word else -8.0 for text in continuations]

    score_replies = score_continuations


def option(name, share, twin=None):
    slot = Slot(name, "" if name == "NONE" else f"node.{name}", twin or name, description=f"About {name}.")
    return Option(slot, math.log(share), 0.8)


def retrieval(*options, none=0.01, named=None, header="header"):
    slot = next((o.slot for o in options if o.slot.name == named), None)
    return Retrieval(ColumnText(header, ("cell",)), options, option("NONE", none), slot, False)


def select(found, model, k=10, tuned=True, say=SAY, **options):
    selector = Selector("fake", model, tuned, say, **options)
    votes = selector.votes(found.column_text, ballot(found, k))
    return selector.select(MATCHER.decide(ColumnKey("h"), found, 10), found, votes, MATCHER)


CLOSE = retrieval(option("height", 0.5), option("weight", 0.4), option("bmi", 0.09))


def test_the_vote_settles_a_close_call_and_both_stages_show():
    match = select(CLOSE, Prefers("weight"))
    assert (match.target, match.retrieved, match.llm_selected) == (
        "node.weight",
        "node.height",
        "node.weight",
    )
    assert match.status == Status.MATCHED
    assert match.stages == "retrieval: height, LLM: weight"


def test_the_model_can_select_none():
    match = select(CLOSE, Prefers("nothing"))
    assert (match.status, match.llm_asked, match.llm_selected) == (Status.NO_MATCH, True, None)


def test_only_the_top_k_can_win():
    assert select(CLOSE, Prefers("bmi"), k=2).target == "node.height"


def test_a_model_with_no_say_changes_nothing():
    match = select(CLOSE, Prefers("weight"), say=None)
    assert (match.target, match.confidence, match.llm_selected) == ("node.height", 0.5, "node.weight")


def test_a_header_that_names_a_variable_keeps_it_first():
    found = retrieval(option("height", 0.6), option("weight", 0.3), named="weight")
    assert select(found, Prefers("height")).target == "node.weight"


def test_an_untuned_model_reads_the_candidates_then_the_column():
    model = Prefers("weight")
    select(CLOSE, model, tuned=False)
    ((prompt, replies),) = model.prompts
    assert prompt.index("height: About height.") < prompt.index('"name": "header"')
    assert replies == ["height", "weight", "bmi", "none"]


def test_twins_do_not_drain_each_other():
    twins = retrieval(
        option("ajcc_t", 0.5, "t"), option("uicc_t", 0.495, "t"), option("grade", 0.001), none=0.004
    )
    assert MATCHER.decide(ColumnKey("h"), twins, 10).confidence == 0.995
    assert not questions({0: twins}, LlmMode.AUTO)


@pytest.mark.parametrize(("mode", "expected"), [("off", []), ("auto", [[0]]), ("all", [[0], [1]])])
def test_which_columns_are_asked_about(mode, expected):
    clear = retrieval(option("height", 0.99), option("weight", 0.001), none=0.001, header="clear")
    assert questions({0: CLOSE, 1: clear}, LlmMode(mode)) == expected


def test_repeated_headers_and_a_panel_of_look_alikes_take_one_question_each():
    panel = [retrieval(option("test_value", 0.5), none=0.5, header=f"gene {n}") for n in range(200)]
    asked = questions(dict(enumerate([CLOSE, CLOSE, *panel])), LlmMode.AUTO)
    assert sorted(map(len, asked)) == [2, 200]


def test_a_wide_table_gets_a_bounded_number_of_questions_the_closest_first():
    wide = {
        n: retrieval(option(f"v{n}", 0.5 + n / 1000), none=0.5 - n / 1000, header=f"h{n}") for n in range(300)
    }
    assert questions(wide, LlmMode.AUTO) == [[n] for n in range(MOST_QUESTIONS)]


def test_on_another_standard_the_model_judges_each_candidates_own_words():
    class Expects:
        def score_continuations(self, prompt, continuations):
            usual = [-2.0 * len(text) for text in continuations]
            return [
                score + 9 * ("header" in prompt and "weight" in text)
                for score, text in zip(usual, continuations, strict=True)
            ]

    assert select(CLOSE, Expects(), knows_names=False).target == "node.weight"
