import ast
import inspect

import pytest

from tests.docs.reference import DOCS, PAGES, contexts, options_of, public_names


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "Run: python tests/docs/reference.py"


def test_every_command_and_option_has_help():
    commands = {context.command_path: context.command for context in contexts()}
    assert [path for path, command in commands.items() if not command.help] == []
    assert [(path, o.name) for path, c in commands.items() for o in options_of(c) if not o.help] == []


def test_every_public_name_has_a_docstring():
    nodes = [ast.parse(inspect.getsource(found)).body[0] for found in public_names().values()]
    assert [node.name for node in nodes if not ast.get_docstring(node)] == []
