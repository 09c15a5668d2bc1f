"""Match clinical tables to a standard and harmonize them, offline. Each verb loads on first use."""

import os
import sys

__version__ = "0.1.0"

# These libraries read their switches once, at import.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
)
# On a busy machine, threads that spin while they wait make llama.cpp ten times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

TYPE_CHECKING = False  # As in `typing`, which takes longer to import than all of this.
if TYPE_CHECKING:
    from ssm_local.api import *  # noqa: F403
else:

    class _Package(type(sys)):
        """It has the names of `ssm_local.api`."""

        def __getattr__(self, name):
            if name == "__all__" or not name.startswith("_"):
                from importlib import import_module

                api = import_module("ssm_local.api")
                if name in ("api", "__all__", *api.__all__):
                    return api if name == "api" else getattr(api, name)
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

        def __setattr__(self, name, value):
            if name != "harmonize" or not isinstance(value, type(sys)):  # The verb, and not the folder.
                super().__setattr__(name, value)

        def __dir__(self):
            return [*self.__all__, "__version__", "api"]

    sys.modules[__name__].__class__ = _Package
