"""Match clinical tables to a standard and harmonize them, offline. The verbs are in `ssm_local.api`."""

import os

__version__ = "0.1.0"

# These libraries read their switches once, at import.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
)
# On a busy machine, threads that spin while they wait make llama.cpp ten times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
