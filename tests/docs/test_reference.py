import ast
import inspect

import click
import pytest

from ssm_local import api
from tests.docs.reference import DOCS, FUNCTIONS, PAGES, contexts, options_of, public_names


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


def test_the_functions_mirror_the_commands():
    commands = {
        c.command_path.partition(" ")[2] for c in contexts() if not isinstance(c.command, click.Group)
    }
    assert commands - FUNCTIONS.keys() == set()
    functions = {name for name, found in public_names().items() if inspect.isfunction(found)}
    assert {*" ".join(FUNCTIONS.values()).split()} == functions


def test_type_checkers_see_every_public_name():
    imports = (node for node in ast.walk(ast.parse(inspect.getsource(api))) if isinstance(node, ast.alias))
    assert {node.asname for node in imports if node.asname} == public_names().keys()
