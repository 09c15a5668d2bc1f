export PATH := justfile_directory() / ".venv/bin:" + env("PATH")

# List the recipes
default:
    @just --list --unsorted

# Set everything up and match a synthetic table
demo: setup
    ssm-local match examples/cohort.csv

# Install ssm-local, then download and build the models
setup: (install "")
    ssm-local setup

# Set everything up and run the tests
[positional-arguments]
test *arguments: (install "[dev]") setup
    pytest "$@"

# Run the tests that take about a minute, for daily work
[positional-arguments]
quick *arguments: (install "[dev]") setup
    pytest --numprocesses 2 tests/core tests/harmonize tests/matching tests/review tests/store tests/values "$@"

# Set up, match, review and export with Windows' Python under Wine, then run wine/tests.txt
[positional-arguments]
windows *arguments:
    bash wine/check.sh "$@"

# Run ruff, strict mypy and the import contracts
lint: (install "[dev]")
    ruff check .
    ruff format --check .
    mypy
    lint-imports

# Export, retrain and calibrate everything in models/, from a fixed seed
train: export (install "[train]")
    python -m ssm_local.training encoder projection selector
    python -m ssm_local.training calibration
    python -m ssm_local.training say

# Retrain and calibrate the encoder alone
train-encoder: export (install "[train]")
    python -m ssm_local.training encoder projection
    python -m ssm_local.training calibration
    python -m ssm_local.training say

# Retrain the language model's adapter alone
train-selector: (install "[train]")
    python -m ssm_local.training selector say

# Export a base model's weight-free ONNX graph to models/graphs/
export base="all-distilroberta-v1": (install "")
    [ -d export/.venv ] || python3 -m venv export/.venv
    export/.venv/bin/pip install --quiet --requirement export/requirements.txt
    export/.venv/bin/python export/export_graph.py \
        "$(python -c 'import sys; from ssm_local.install.fetch import fetch; print(fetch(sys.argv[1], lambda *_: None))' {{base}})" \
        models/graphs/{{base}}.onnx

# Draw docs/screenshot.svg from the synthetic example
screenshot: setup
    python benchmarks/screenshot.py

# Write docs/commands.md and docs/api.md from the code
reference: (install "[dev]")
    python tests/docs/reference.py

# Time every feature; `--help` lists the choices
[positional-arguments]
bench *arguments: (install "[dev]") setup
    python -m benchmarks.speed "$@"

# Score the matching of MIMIC-III to OMOP
bench-other shared="../shared": setup
    python benchmarks/mimic_omop.py {{shared}}/standards/mimic_omop

# The first install compiles llama.cpp, which takes a few minutes.
[private]
install extras:
    @[ ".venv/installed{{extras}}" -nt pyproject.toml ] || { echo "Installing ssm-local{{extras}}. The first time takes a few minutes."; pip install --quiet --editable ".{{extras}}" && touch ".venv/installed{{extras}}"; }
