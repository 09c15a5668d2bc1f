"""A user's machine with nothing in its environment, no network, and a record of its system calls."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.tui.terminal import in_terminal

NO_NETWORK = ("unshare", "--map-root-user", "--net")
_CALLS = "%network,?io_uring_setup,execve,?open,openat,write,writev,pwrite64,pwritev"
_STRACE = ("strace", "--seccomp-bpf", "-f", "-qq", "-y", "-s", "65536", "-e", f"trace={_CALLS}")
_CALL = re.compile(r"(\d+) +(\w+)\((.*)")
_WRITE = re.compile(r"\d+<(.*?)>(?:\(deleted\))?, (.*)")
_RESOLVER = re.compile(r'"/etc/(hosts|resolv\.conf|host\.conf|gai\.conf)"')


@cache
def can_trace():
    try:
        return not subprocess.run([*NO_NETWORK, *_STRACE, "true"], capture_output=True).returncode
    except OSError:
        return False


class Call(NamedTuple):
    process: int
    name: str
    arguments: str


class Step(NamedTuple):
    arguments: tuple[str, ...]
    trace: Path
    is_command: bool
    succeeded: bool = True
    stdout: str = ""
    stderr: str = ""

    @property
    def calls(self):
        lines = self.trace.read_text().splitlines()
        return [Call(int(found[1]), found[2], found[3]) for found in map(_CALL.match, lines) if found]

    @property
    def sockets(self):
        """Those of any family but the one that cannot leave the machine."""
        return [c for c in self.calls if c.name == "socket" and not c.arguments.startswith("AF_UNIX")]

    @property
    def traffic(self):
        """Connections, packets and name look-ups. A ring would hide all three from the trace."""
        return [
            call
            for call in self.calls
            if call.name in ("connect", "listen", "io_uring_setup")
            or (call.name.startswith("send") and re.search(r"sa_family=AF_(?!UNIX)", call.arguments))
            or (call.name.startswith("open") and _RESOLVER.search(call.arguments))
        ]

    @property
    def writes(self):
        """Each file that was written to, with the bytes. It may have been deleted since."""
        found = (_WRITE.match(call.arguments) for call in self.calls if "write" in call.name)
        return [(Path(write[1]), write[2].encode()) for write in found if write and write[1].startswith("/")]


class Machine:
    def __init__(self, root, installed):
        self.root, self.steps = root.resolve(), []
        for name in ("home", "data", "tmp", "work", "traces"):
            setattr(self, name, self.root / name)
            (self.root / name).mkdir()
        for shared in ("runtime", "downloads"):
            (self.data / shared).symlink_to((installed / shared).resolve())
        self.environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "LANG": "C.UTF-8",
            "USER": "reviewer",
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "SSM_LOCAL_HOME": str(self.data),
        }
        self.isolation = NO_NETWORK

    def run(self, *arguments, status=(0,), program=("-m", "ssm_local")):
        step, command = self._step(arguments, program)
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode in status, (arguments, done.stderr)
        self.steps.append(
            step._replace(succeeded=done.returncode in (0, 3), stdout=done.stdout, stderr=done.stderr)
        )
        return self.steps[-1]

    @contextmanager
    def terminal(self, *arguments, program=("-m", "ssm_local"), **options):
        step, command = self._step(arguments, program)
        self.steps.append(step)
        with in_terminal(command, self.environment, cwd=self.work, **options) as opened:
            yield opened

    def _step(self, arguments, program):
        step = Step(
            tuple(map(str, arguments)), self.traces / str(len(self.steps)), program[0] in ("-m", "-c")
        )
        tracer = (*self.isolation, *_STRACE, "-o", step.trace) if can_trace() else ()
        return step, [*tracer, sys.executable, *program, *step.arguments]
