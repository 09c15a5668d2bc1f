"""Child processes, forked from one that has the product loaded, and the command line within them."""

import functools
import gc
import multiprocessing
import os
import sys
import tempfile
import traceback
from importlib import import_module
from multiprocessing import forkserver
from pathlib import Path

import pytest

_PATIENCE = 300  # Seconds.
_parent = None


def start_server():
    multiprocessing.set_forkserver_preload(["tests.durability.warm"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        forkserver.ensure_running()


class Child:
    """It waits for `go`, and then calls the function."""

    def __init__(self, function, *arguments):
        self._pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("forkserver")
        self.process = context.Process(target=_serve, args=(theirs, function, arguments), daemon=True)
        self.process.start()
        theirs.close()
        self._pipe.recv()
        self.acknowledged = []

    def go(self):
        self._pipe.send("go")
        return self

    def result(self):
        """What the function returned, or None if the child was killed."""
        try:
            while self._pipe.poll(_PATIENCE):
                kind, content = self._pipe.recv()
                if kind == "failed":
                    pytest.fail(content, pytrace=False)
                if kind == "returned":
                    return content
                self.acknowledged.append(content)
            pytest.fail("The child process hangs.")
        except EOFError:
            return None
        finally:
            self.process.join(5)
            self.process.kill()
            self.process.join()
            self._pipe.close()


def acknowledge(what):
    """In a child: tell the parent what the user has been told is done."""
    _parent.send(("acknowledged", what))


def in_child(function, *arguments):
    child = Child(function, *arguments)
    result = child.go().result()
    assert child.process.exitcode == 0
    return result


def apart(test):
    """Run the test in a child, where it may change its namespaces and limits."""

    @functools.wraps(test)
    def run(**fixtures):
        in_child(_call_test, test.__module__, test.__name__, fixtures)

    return run


def ssm_local(*arguments, stdout=None):
    """In a child: the command's exit status, and all that it wrote to standard error."""
    from ssm_local.cli import main

    sys.argv = ["ssm-local", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said, Path(stdout or os.devnull).open("w") as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(said.fileno(), 2)
        try:
            main()
        except SystemExit as end:
            status = end.code
        gc.collect()  # An abandoned file complains only now.
        sys.stdout.flush()
        sys.stderr.flush()
        said.seek(0)
        return status, said.read()


def refusal(*arguments, **options):
    """In a child: the one line with which the command fails."""
    status, said = ssm_local(*arguments, **options)
    assert status == 1 and said.startswith("Error: ") and said.count("\n") == 1, (status, said)
    return said


def succeeds(*arguments):
    status, said = ssm_local(*arguments)
    assert status == 0, (status, said)


def _call_test(module, name, fixtures):
    getattr(import_module(module), name).__wrapped__(**fixtures)


def _serve(pipe, function, arguments):
    global _parent
    _parent = pipe
    pipe.send("ready")
    pipe.recv()
    try:
        pipe.send(("returned", function(*arguments)))
    except KeyboardInterrupt:
        pipe.send(("returned", None))
    except BaseException:
        pipe.send(("failed", traceback.format_exc()))
