import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from ssm_local.core.progress import silent
from ssm_local.install.bundle.wheels import portable_llama


@pytest.mark.skipif(sys.platform != "linux", reason="borrows the bundle's build of llama.cpp")
def test_a_wheel_runs_outside_the_checkout_with_the_newest_dependencies(command, example, tmp_path):
    """The extras hold some packages back, so the tests' own environment is not what users get."""
    fresh = tmp_path / "fresh"
    venv.create(fresh, symlinks=True)
    install = ["pip", "--python", fresh, "install", "--quiet", "--no-compile", portable_llama(silent)]
    subprocess.run([sys.executable, "-m", *install, Path(__file__).parent.parent], check=True)

    def from_wheel(program, *arguments):
        return subprocess.check_output([fresh / "bin" / program, *arguments], cwd=tmp_path, text=True)

    models = from_wheel("python", "-c", "from ssm_local.core.folders import *; print(SHIPPED_MODELS)")
    assert Path(models.strip()).is_relative_to(fresh)
    arguments = ("match", example, "--json", "--llm", "off")
    installed = json.loads(from_wheel("ssm-local", *arguments))
    assert installed["columns"] == json.loads(command(*arguments).stdout)["columns"]
    assert json.loads(from_wheel("ssm-local", "doctor", "--json"))["sound"]
    shutil.rmtree(fresh)
