"""What the fork server loads once, so that a child process starts straight into its work."""

import gc
import sys
from importlib import import_module
from pkgutil import walk_packages

import ssm_local
from ssm_local.api import resources

sys.modules["pandas"] = None  # As the command does.
for module in walk_packages(ssm_local.__path__, "ssm_local."):
    if module.name.split(".")[1] in (
        "api",
        "cli",
        "outputs",
        "review",
        "standards",
        "tables",
        "tui",
        "values",
    ):
        import_module(module.name)
for name in ("ssm_local.install.setup", "jinja2", "jsonschema", "pyarrow.parquet", "pytest", "xlsxwriter"):
    import_module(name)
for load in (resources.load_standard, resources.load_index, resources.load_encoder):
    load()
gc.freeze()
