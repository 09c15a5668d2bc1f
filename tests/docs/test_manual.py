"""The manual's commands and Python examples run, and its links lead somewhere.

Each page runs from top to bottom, in a folder that holds only `examples/`, with a data folder of its own.
In a fenced block with no language, a line that starts with `ssm-local` must end with the `exit status N` that
its comment gives, or else with 0. It is only parsed if it has a placeholder, downloads or trains.
"""

import re
import shlex
import shutil
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from ssm_local.cli import cli

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
SHELLS = ("", "sh", "bash", "shell")
PLACEHOLDER = re.compile(r"\b(RUN|FILE|FOLDER|DIR|PATH|STANDARD|NAME|ID|HEADER|ARCHIVE|MODEL)\b")
SLOW = re.compile(r"(setup|bundle|augment|train|evaluate|models (add|use|remove)|standards update)\b")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page):
    for indent, language, code in FENCE.findall(page.read_text("utf-8")):
        yield language, re.sub(rf"(?m)^{indent}", "", code)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def commands(code):
    """Each line that calls `ssm-local`, with the arguments that it gives."""
    for line in code.replace("\\\n", " ").splitlines():
        if "ssm-local" in line.split():
            words = shlex.split(line, comments=True)
            following = words[words.index("ssm-local") + 1 :] if "ssm-local" in words else []
            yield line, list(takewhile(lambda word: not re.match(r"\d?>|[|&;]", word), following))


def parse(arguments):
    """Raises what click would, short of running the command. A placeholder stands for any value."""
    arguments = [PLACEHOLDER.sub("1", argument.strip("[]")) for argument in arguments]
    command = cli
    while arguments and isinstance(command, click.Group) and not arguments[0].startswith("-"):
        _, command, arguments = command.resolve_command(click.Context(command), arguments)
    with suppress(click.exceptions.Exit):
        command.make_context("ssm-local", arguments, help_option_names=["-h", "--help"])


@pytest.fixture
def scratch(installed, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    for shared in ("runtime", "downloads"):
        (tmp_path / "home" / shared).symlink_to(installed / shared)
    shutil.copytree(ROOT / "examples", tmp_path / "work" / "examples")
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")


@each_page
def test_the_examples_run(page, scratch):
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line, arguments in commands(code) if language in SHELLS else ():
            parse(arguments)
            spelt = " ".join(arguments)
            if line.startswith("ssm-local") and not (SLOW.match(spelt) or PLACEHOLDER.search(spelt)):
                result = CliRunner().invoke(cli, arguments, prog_name="ssm-local", catch_exceptions=False)
                stated = re.search(r"#.*exit status (\d)", line, re.IGNORECASE)
                assert result.exit_code == (int(stated[1]) if stated else 0), f"{line}\n{result.output}"


@each_page
def test_commands_in_prose_exist(page):
    for mention in re.findall(r"`ssm-local\s([^`]+)`", prose(page)):
        command = cli
        for word in mention.split():
            if word.startswith("-"):
                known = [name for option in command.params for name in (*option.opts, *option.secondary_opts)]
                assert word.partition("=")[0] in (*known, "-h", "--help"), mention
            elif isinstance(command, click.Group) and word.isalpha() and word.islower():
                command = command.get_command(click.Context(command), word)
                assert command, mention


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", prose(path))
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, target


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize(
    "line", ["mach FILE", "match FILE --no-such", "match FILE --llm maybe", "standards add"]
)
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line.split())
