import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import click
import grimp
import pytest

from ssm_local.cli import cli
from tests.privacy.canaries import CANARY, COLUMNS, ROWS, write_csv

pytestmark = pytest.mark.usefixtures("tracing")

# `models add` and `standards update` download too when they are told to, and are traced where they are not.
DOWNLOADING = {("setup",), ("bundle",)}
_LOOPBACK = """
import fcntl, socket, struct
with socket.socket() as probe:
    fcntl.ioctl(probe, 0x8914, struct.pack("16sH22x", b"lo", 1))  # Bring this namespace's loopback up.
server = socket.create_server(("127.0.0.1", 0))
receiver = socket.socket(type=socket.SOCK_DGRAM)
receiver.bind(("127.0.0.1", 0))
"""


def commands(command=cli, path=()):
    if not isinstance(command, click.Group):
        return {path}
    names = command.list_commands(None)
    below = {found for name in names for found in commands(command.get_command(None, name), (*path, name))}
    return below | ({path} if command.invoke_without_command else set())


def command_of(arguments, command=cli):
    below = isinstance(command, click.Group) and arguments and command.get_command(None, arguments[0])
    return (arguments[0], *command_of(arguments[1:], below)) if below else ()


def test_every_command_but_the_downloads_is_traced(used):
    traced = {command_of(step.arguments) for step in used.steps if step.succeeded and step.is_command}
    assert commands() - traced == DOWNLOADING


def test_nothing_connects_sends_or_looks_a_name_up(used):
    assert all(any(call.name == "execve" for call in step.calls) for step in used.steps)
    assert [(step.arguments, call) for step in used.steps for call in step.traffic] == []


def test_outside_training_no_internet_socket_is_even_made(used):
    steps = [step for step in used.steps if step.arguments[0] != "train"]
    assert [(step.arguments, call) for step in steps for call in step.sockets] == []


@pytest.mark.parametrize(
    ("command", "opened"), [("match", "encoder.onnx"), ("match", "model.gguf"), ("train", "libtorch")]
)
def test_the_traces_are_of_the_real_models(used, command, opened):
    assert any(opened in step.trace.read_text() for step in used.steps if step.arguments[0] == command)


@pytest.mark.parametrize(
    ("act", "call", "sign"),
    [
        ("socket.socket().connect(server.getsockname())", "connect", "127.0.0.1"),
        ("receiver.sendto(b'x', receiver.getsockname())", "sendto", "127.0.0.1"),
        ("socket.getaddrinfo('localhost', None)", "openat", "/etc/hosts"),
    ],
    ids=["connection", "packet", "look-up"],
)
def test_the_trace_would_notice(machine, act, call, sign):
    program = f"{_LOOPBACK}import threading\nthreading.Thread(target=lambda: {act}).start()"
    step = machine.run(program=("-c", program))
    assert step.sockets
    assert any(found.name == call and sign in found.arguments for found in step.traffic)


def test_the_download_module_is_only_ever_run_as_a_process():
    graph = grimp.build_graph("ssm_local", cache_dir=None)
    assert graph.find_modules_that_directly_import("ssm_local.install.download") == set()


def test_downloads_from_the_tui_run_apart_from_the_table_and_the_database(machine):
    table, requests, held = write_csv(machine.work / "cohort.csv", [COLUMNS, *ROWS]), [], []

    def downloaders():
        calls = machine.steps[0].calls
        return [
            c.process for c in calls if c.name == "execve" and "ssm_local.install.download" in c.arguments
        ]

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.requestline}\n{self.headers}")
            held.extend(str(link.resolve()) for link in Path(f"/proc/{downloaders()[-1]}/fd").iterdir())
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server, table.open() as inheritable:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        machine.isolation = ()
        machine.environment |= {"SSM_LOCAL_GDC_API": address, "HF_ENDPOINT": address}
        with machine.terminal("match", table, "--llm", "off", pass_fds=[inheritable.fileno()]) as (_, until):
            until("Candidates")
            until("Open a table", "H")
            until("Untrain", "t")
            until("Download the current release", "u")
            until("Cannot download", "\r")
            until("Untrain", "\r")
            until("Open a table", "\x1b")
            until("retrieval", "m")
            until("Which model?", "a")
            until("Cannot download", "hf:owner/repository/model.gguf\r")
        server.shutdown()

    step, private = machine.steps[0], re.compile(r"cohort\.csv|runs\.db")
    assert len(downloaders()) == 2 and len(requests) >= 2 and held
    assert {call.process for call in step.sockets} <= {*downloaders()}
    assert not [name for name in held if private.search(name)]
    assert not [c for c in step.calls if c.process in downloaders() and private.search(c.arguments)]
    assert not any(
        CANARY.search(request.encode()) or "authorization" in request.lower() for request in requests
    )
