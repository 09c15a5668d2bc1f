"""Follows a child's system calls with strace, and kills it or fails it at a chosen one."""

import re
import subprocess
from collections import Counter
from typing import NamedTuple

import pytest

_TRACED = "/^(open|p?write|f(data)?sync|rename|unlink|mkdir|rmdir|f?chmod|flock|ftruncate)"


class Call(NamedTuple):
    name: str
    number: int  # Among the calls of that name, from 1.
    line: str

    @property
    def paths(self):
        """The file of its descriptor, or the files that it names."""
        if descriptor := re.match(r'\w+\(\d+<(/[^>]*)>(, "([^"]*)")?', self.line):
            return [descriptor[1] + (f"/{descriptor[3]}" if self.name.endswith("at") else "")]
        return re.findall(r'"(/[^"]*)"', self.line)


def traced(child, log, at=None, fault="signal=KILL"):
    """Let the child go. Returns its result and its calls."""
    command = ["strace", "-y", "-s", "80", "-o", log, "-e", f"trace={_TRACED}", "-p", str(child.process.pid)]
    command += ["-e", f"inject={at.name}:{fault}:when={at.number}"] if at else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        if "attached" not in (said := strace.stderr.readline()):
            child.process.kill()
            assert "not permitted" in said, said
            pytest.skip("strace may not attach to a process here")
        result = child.go().result()
    seen, calls = Counter(), []
    for line in log.read_text().splitlines():
        if name := re.match(r"\w+(?=\()", line):
            seen[name[0]] += 1
            calls.append(Call(name[0], seen[name[0]], line))
    return result, calls
