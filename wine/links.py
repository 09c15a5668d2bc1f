"""A pytest plug-in. Wine makes no symbolic links, and the tests borrow the models' folders through them."""

import os
import shutil
from pathlib import Path

import pytest


def _symlink_to(link, target):
    if Path(target).name == "runtime":
        shutil.copytree(target, link, copy_function=os.link)
    elif Path(target).name != "downloads" and not link.name.endswith("current"):  # The latter is pytest's.
        pytest.skip("Wine makes no symbolic links")


Path.symlink_to = _symlink_to
