import json
import os
import subprocess
import sys
from pathlib import Path


def test_a_wheel_runs_outside_the_checkout(command, example, tmp_path):
    site = tmp_path / "site"
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", *install, Path(__file__).parent.parent], check=True)

    def from_wheel(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    models = from_wheel("-c", "from ssm_local.core.folders import SHIPPED_MODELS; print(SHIPPED_MODELS)")
    assert Path(models.strip()) == site / "ssm_local" / "models"
    arguments = ("match", example, "--json")
    installed = json.loads(from_wheel(site / "bin" / "ssm-local", *arguments))
    assert installed["columns"] == json.loads(command(*arguments).stdout)["columns"]
