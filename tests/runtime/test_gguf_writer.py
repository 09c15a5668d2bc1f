import re

import pytest

from ssm_local.install import parts
from ssm_local.runtime.gguf_generator import GgufGenerator
from ssm_local.runtime.language_model import Request


@pytest.fixture(scope="module")
def writer(installed):
    return GgufGenerator(parts.LANGUAGE_MODEL.folder / parts.GGUF)


def test_each_request_is_continued_from_the_opening_and_its_own_prompt(writer):
    animals = ["cat", "dog", "fox", "owl"] * 5  # More than run at once.
    grammar = 'root ::= " " ("cat" | "dog" | "fox" | "owl")'
    opening = "hen = hen\ncow = cow\nbee = bee\nant = ant\n"
    written = dict(writer.write(opening, [Request(f"{animal} =", grammar) for animal in animals]))
    assert written == {place: f" {animal}" for place, animal in enumerate(animals)}


def test_the_grammar_holds_where_the_model_would_write_otherwise(writer):
    ((_, text),) = writer.write("Once upon", [Request(" a", 'root ::= "~" [0-9]{3} "~"')])
    assert re.fullmatch(r"~\d{3}~", text)


def test_the_model_is_free_again_once_the_reader_stops(writer):
    requests = [Request(" 3,", 'root ::= " " [0-9]')] * 2
    texts = writer.write("1, 2,", requests)
    next(texts)
    texts.close()
    assert len(list(writer.write("1, 2,", requests))) == 2
